// Answers "are clients waiting or being refused, and why?" in a headline, a few sentences and advice.

import { applicationName, count, duration, plural, poolName, rate, scopeName } from "./format.js";

const SLOW_WAIT_US = 1e6;
const REFUSAL_MEMORY_S = 10;
const CHECK_SERVER = "Check that PostgreSQL is up and lets this user in. pgring keeps trying.";

export const CAUSES = {
  paused: { label: "paused", why: (pool) => `${poolName(pool)} is ${pool.servers > 0 ? "pausing" : "paused"}.` },
  server_down: { label: "server down", why: (pool) => `${poolName(pool)} cannot open a server: ${pool.failure}.` },
  pinned: {
    label: "pinned",
    why: (pool) => `Pinned clients hold ${count(pool.clients_pinned)} of the ${plural(pool.servers, "server")} of ${poolName(pool)}.`,
  },
  pool_full: {
    label: "pool full",
    why: (pool) =>
      `${poolName(pool)} has all ${plural(pool.servers, "server")} in use` +
      (pool.xact_p95_us == null ? ", and no transaction ended in the last second." : `, and its slower transactions take ${duration(pool.xact_p95_us)}.`),
  },
  connecting: { label: "connecting", why: (pool) => `${poolName(pool)} is opening servers.` },
  other_limit: {
    label: "other limit",
    why: (pool) => `${poolName(pool)} is below its pool size, so a database, user, route or replica limit may be holding it back.`,
  },
};

/** These are the caller's own fault. Any other reason turns good clients away. */
const CLIENT_FAULTS = { authentication: "authentication failed", no_such_database: "no such database", timeout: "client too slow", other: "bad request" };
const REFUSALS = { ...CLIENT_FAULTS, disabled: "database disabled", shutting_down: "shutting down", server_down: "server down" };

const REMEDIES = {
  authentication: () => "Recent disconnects and the log say who fails to log in.",
  no_such_database: () => "Recent disconnects has the names that clients ask for. Add them to [databases], or correct the clients.",
  disabled: ({ disabled }) => `Run ENABLE in the console${disabled.length > 0 ? ` for ${disabled.join(", ")}` : ""}.`,
  shutting_down: () => "Send new clients to another instance.",
  server_down: () => CHECK_SERVER,
  max_client_conn: ({ totals, max_client_conn: limit }) =>
    `${count(totals.clients - totals.clients_active - totals.clients_waiting)} of the ${plural(totals.clients, "client")} are idle. Raise max_client_conn above ${count(limit)}, or shrink the applications' own pools.`,
};
const remedy = (reason, sample) => REMEDIES[reason]?.(sample) ?? "Recent disconnects says who was refused, and by which limit.";

function mostShed({ routes }) {
  const [route] = routes.toSorted((a, b) => b.shed - a.shed);
  return route?.shed > 0 && `${applicationName(route)} has been shed most, ${plural(route.shed, "time")}. Slow it down, or raise its queue's limit.`;
}

/** Each reason's total when the page opened, and at each sample since. A second is too short for a banner to be read. */
let seen = [];

function recentRefusals({ time_ms: now, interval_s: seconds, refusals }) {
  const totals = (of) => Object.fromEntries(refusals.map((row) => [row.reason, of(row)]));
  seen = seen.filter(({ at }) => at <= now && now - at <= REFUSAL_MEMORY_S * 1000);
  if (seen.length === 0) seen.push({ at: now - seconds * 1000, totals: totals((row) => row.total - Math.round(row.per_s * seconds)) });
  seen.push({ at: now, totals: totals((row) => row.total) });
  const grown = refusals.map(({ reason, total }) => ({ reason, logins: total - (seen[0].totals[reason] ?? 0) }));
  return grown.filter(({ logins }) => logins > 0).sort((a, b) => b.logins - a.logins);
}

const others = (pools, verb) => (pools > 1 ? ` ${verb} ${plural(pools - 1, "other pool")}.` : "");

/** What is amiss, most telling first. The first with a headline gives it. */
function findings(sample) {
  const { totals, waiting, failing, pauses, disabled, state } = sample;
  const refused = recentRefusals(sample);
  const logins = plural(refused.reduce((sum, row) => sum + row.logins, 0), "login");
  return [
    state === "draining" && { tone: "warn", text: "pgring is shutting down." },
    waiting.worst && {
      tone: waiting.worst.maxwait_us >= SLOW_WAIT_US || waiting.worst.cause === "server_down" ? "bad" : "warn",
      headline: `${plural(totals.clients_waiting, "client")} waiting, the longest for ${duration(totals.maxwait_us)}`,
      text: CAUSES[waiting.worst.cause].why(waiting.worst) + others(waiting.pools, "Clients also wait in"),
      advice: sample.advice,
    },
    refused.length > 0 && {
      tone: refused.every(({ reason }) => reason in CLIENT_FAULTS) ? "warn" : "bad",
      headline: `${logins} refused`,
      text: `Refused in the last ${REFUSAL_MEMORY_S} s: ${refused.map((row) => `${count(row.logins)} for ${REFUSALS[row.reason] ?? row.reason}`).join(", ")}.`,
      advice: remedy(refused[0].reason, sample),
    },
    failing.worst && waiting.worst?.cause !== "server_down" && {
      tone: "bad",
      headline: `${plural(failing.pools, "pool")} cannot open a server`,
      text: CAUSES.server_down.why(failing.worst),
      advice: CHECK_SERVER,
    },
    totals.shed_per_s > 0 && { tone: "warn", text: `Shedding ${rate(totals.shed_per_s)} queries a second.`, advice: mostShed(sample) },
    totals.clients >= sample.max_client_conn && { tone: "warn", text: `All ${count(sample.max_client_conn)} places of max_client_conn are taken.`, advice: remedy("max_client_conn", sample) },
    pauses.length > 0 && waiting.worst?.cause !== "paused" && { tone: "warn", text: `A pause holds ${scopeName(pauses[0])}${pauses.length > 1 ? " and more" : ""}.`, advice: "Resume it below when the maintenance is done." },
    disabled.length > 0 && { tone: "warn", text: `New clients are turned away from ${plural(disabled.length, "database")}.`, advice: remedy("disabled", sample) },
  ].filter(Boolean);
}

export function verdict(sample) {
  const found = findings(sample);
  const headline = found.find((finding) => finding.headline)?.headline ?? "No client is waiting";
  if (found.length > 0) {
    const tone = found.some((finding) => finding.tone === "bad") ? "bad" : "warn";
    const advice = [...new Set(found.flatMap((finding) => finding.advice || []))];
    return { tone, headline, explanation: found.map((finding) => finding.text).join(" "), advice };
  }
  const { servers_active: active, servers, clients } = sample.totals;
  return { tone: "good", headline, explanation: `${count(active)} of ${plural(servers, "open server")} in use, for ${plural(clients, "client")}.` };
}
