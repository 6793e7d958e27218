// Answers "are clients waiting, and why?" in two sentences.

import { count, duration, plural, rate } from "./format.js";

const SLOW_WAIT_US = 1e6;

export const poolName = (pool) => `${pool.database} / ${pool.user}`;

export const CAUSES = {
  paused: { label: "paused", why: (pool) => `${poolName(pool)} is paused.` },
  server_down: { label: "server down", why: (pool) => `${poolName(pool)} cannot open a server: ${pool.failure}` },
  pinned: {
    label: "pinned",
    why: (pool) => `Pinned clients hold ${count(pool.clients_pinned)} of the ${plural(pool.servers, "server")} of ${poolName(pool)}.`,
  },
  pool_full: {
    label: "pool full",
    why: (pool) =>
      `${poolName(pool)} has all ${plural(pool.servers, "server")} in use` +
      (pool.xact_p50_us == null ? ", and no transaction ended in the last second." : `, for about ${duration(pool.xact_p50_us)} a transaction.`),
  },
  connecting: { label: "connecting", why: (pool) => `${poolName(pool)} is opening servers.` },
  other_limit: {
    label: "other limit",
    why: (pool) => `${poolName(pool)} is below its pool size, so a database, user, route or replica limit may be holding it back.`,
  },
};

function shedding(totals) {
  return totals.shed_per_s > 0 ? ` Shedding ${rate(totals.shed_per_s)} queries a second.` : "";
}

export function verdict({ totals, pools, state }) {
  const waiting = pools.filter((pool) => pool.cause).sort((a, b) => b.maxwait_us - a.maxwait_us);
  const stateNote = { draining: "pgring is shutting down. ", paused: "All pools are paused. " }[state] ?? "";
  if (waiting.length > 0) {
    const [worst] = waiting;
    const others = waiting.length > 1 ? ` Clients also wait in ${plural(waiting.length - 1, "other pool")}.` : "";
    return {
      tone: worst.maxwait_us >= SLOW_WAIT_US || worst.cause === "server_down" ? "bad" : "warn",
      headline: `${plural(totals.clients_waiting, "client")} waiting, the longest for ${duration(totals.maxwait_us)}`,
      explanation: (stateNote || CAUSES[worst.cause].why(worst) + others) + shedding(totals),
    };
  }
  const headline = "No client is waiting";
  const failing = pools.find((pool) => pool.failure);
  if (failing) return { tone: "bad", headline, explanation: CAUSES.server_down.why(failing) + shedding(totals) };
  const paused = pools.find((pool) => pool.paused);
  const note = (stateNote || (paused ? CAUSES.paused.why(paused) : "")) + shedding(totals);
  if (note) return { tone: "warn", headline, explanation: note };
  const use = `${count(totals.servers_active)} of ${plural(totals.servers, "open server")} in use`;
  return { tone: "good", headline, explanation: `${use}, for ${plural(totals.clients, "client")}.` };
}
