// The tiles and tables, and which figure goes where.

import { bytes, count, duration, percent, rate, words } from "./format.js";
import { button, chip, element, meter, number, setText, table, text } from "./table.js";
import { CAUSES, poolName } from "./verdict.js";

const BUSY_SHARD = 0.85;
const toneIf = (condition, tone) => (condition ? tone : "");

const TILES = [
  ["Transactions / s", (t) => [rate(t.xact_per_s), `${rate(t.query_per_s)} queries / s`]],
  ["Clients", (t) => [count(t.clients), `${count(t.clients_active)} active · ${count(t.clients_pinned)} pinned`]],
  ["Servers in use", (t) => [count(t.servers_active), `of ${count(t.servers)} open`]],
  ["Wait p99", (t) => [duration(t.wait_p99_us), `median ${duration(t.wait_p50_us)}`, toneIf(t.clients_waiting, "warn")]],
  ["Query p99", (t) => [duration(t.query_p99_us), `median ${duration(t.query_p50_us)}`]],
  ["Errors / s", (t) => [rate(t.errors_per_s), `${rate(t.shed_per_s)} shed / s`, toneIf(t.errors_per_s, "bad")]],
  ["Traffic / s", (t) => [bytes(t.sent_per_s), `${bytes(t.received_per_s)} from clients`]],
];

function tile([title, read]) {
  const card = element("div", document.getElementById("tiles"), "card");
  element("dt", card).textContent = title;
  const value = element("dd", card, "value");
  const note = element("dd", card, "note");
  return (totals) => {
    const [figure, detail, tone = ""] = read(totals);
    setText(value, figure);
    setText(note, detail);
    value.dataset.tone = tone;
  };
}

function poolStatus(pool) {
  if (pool.paused) return ["paused", "warn"];
  if (pool.failure) return ["server down", "bad"];
  if (pool.cause) return [CAUSES[pool.cause].label, "warn"];
  return pool.servers_active > 0 || pool.query_per_s > 0 ? ["serving", "good"] : ["idle", "none"];
}

function saturation(pool) {
  const whole = Math.max(pool.pool_size, pool.servers, 1);
  const pinned = Math.min(pool.clients_pinned, pool.servers_active);
  return {
    pinned: pinned / whole,
    busy: (pool.servers_active - pinned) / whole,
    idle: (pool.servers - pool.servers_active) / whole,
    label: `${pool.servers_active} / ${pool.pool_size || "∞"}`,
    tone: toneIf(pool.clients_waiting, "warn"),
  };
}

/** Returns the function that shows a sample. The argument describes a pool's pause or resume button. */
export function panels(poolAction) {
  const tiles = TILES.map(tile);
  const tables = {
    pools: table("pools", "No pool yet. The first client makes one.", (p) => [p.database, p.user], [
      text("Database / user", poolName),
      text("Mode", (p) => p.pool_mode),
      chip("Status", poolStatus),
      meter("Servers in use", saturation),
      number("Clients", (p) => count(p.clients)),
      number("Waiting", (p) => count(p.clients_waiting), (p) => toneIf(p.clients_waiting, "warn")),
      number("Pinned", (p) => count(p.clients_pinned)),
      number("Xacts / s", (p) => rate(p.xact_per_s)),
      number("Wait p99", (p) => duration(p.wait_p99_us)),
      number("Query p99", (p) => duration(p.query_p99_us)),
      number("Shed / s", (p) => rate(p.shed_per_s), (p) => toneIf(p.shed_per_s, "bad")),
      button("Action", poolAction),
    ]),
    held: table("held", "No client is pinned or in a long transaction.", (c) => c.id, [
      text("Application", (c) => c.application_name || "(unnamed)"),
      text("Database / user", poolName),
      chip("Why", (c) => (c.pinned_by ? [words(c.pinned_by).replaceAll(",", ", "), "none"] : ["long transaction", "warn"])),
      number("Held for", (c) => duration(c.held_us)),
      number("Client id", (c) => String(c.id)),
    ]),
    routes: table("routes", "No application is running, waiting or being shed.", (r) => [r.database, r.user, r.application_name], [
      text("Application", (r) => r.application_name || "(unnamed)"),
      text("Database / user", poolName),
      number("In flight", (r) => count(r.in_flight)),
      number("Waiting", (r) => count(r.waiting), (r) => toneIf(r.waiting, "warn")),
      number("Longest", (r) => duration(r.maxwait_us)),
      number("Shed", (r) => count(r.shed), (r) => toneIf(r.shed, "bad")),
    ]),
    shards: table("shards", "", (s) => s.shard, [
      text("Shard", (s) => String(s.shard)),
      meter("Loop busy", (s) => ({ busy: s.utilization, label: percent(s.utilization), tone: toneIf(s.utilization > BUSY_SHARD, "warn") })),
      number("Clients", (s) => count(s.clients)),
      number("Servers", (s) => count(s.servers)),
      number("Spill", (s) => bytes(s.spill_bytes)),
      number("Hand-overs", (s) => count(s.client_hand_overs + s.server_hand_overs)),
    ]),
    replicas: table("replicas", "", (r) => [r.database, r.host, r.port], [
      text("Replica", (r) => `${r.host}:${r.port}`),
      text("Database", (r) => r.database),
      chip("State", (r) => [words(r.state), r.state === "healthy" ? "good" : "bad"]),
      number("Lag", (r) => duration(r.lag_us)),
      number("Servers in use", (r) => count(r.sv_active)),
    ]),
    decisions: table("decisions", "Nothing was routed in the last second.", (d) => [d.target, d.reason], [
      text("Routed to", (d) => d.target),
      text("Because", (d) => words(d.reason)),
      meter("Share", (d) => ({ busy: d.share, label: percent(d.share) })),
      number("Xacts / s", (d) => rate(d.per_s)),
    ]),
  };

  return (sample) => {
    tiles.forEach((show) => show(sample.totals));
    Object.entries(tables).forEach(([name, show]) => show(sample[name]));
    document.getElementById("replica-card").hidden = sample.replicas.length === 0;
    const cut = sample.pool_count > sample.pools.length;
    setText(document.getElementById("pool-note"), cut ? `the busiest ${sample.pools.length} of ${count(sample.pool_count)}` : "");
  };
}
