// The tiles and tables, and which figure goes where.

import { cancel, disconnect, resume, togglePool } from "./actions.js";
import { address, applicationName, bytes, clock, count, duration, percent, plural, poolName, rate, scopeName, words } from "./format.js";
import { $, button, chip, element, from, meter, name, number, setText, sorted, sql, table, text } from "./table.js";
import { CAUSES } from "./verdict.js";

const BUSY_SHARD = 0.85;
const MAX_PAUSES = 5;
const MAX_REPLICAS = 20;
const toneIf = (condition, tone) => (condition ? tone : "");

const errors = (all, t) => [rate(all), `${rate(t.shed_per_s)} shed · ${rate(t.refused_per_s)} at login`, toneIf(all, "bad")];

const TILES = [
  ["Transactions / s", (t) => [rate(t.xact_per_s), `${rate(t.query_per_s)} queries / s`]],
  ["Clients", (t) => [count(t.clients), `${count(t.clients_active)} active · ${count(t.clients_pinned)} pinned`]],
  ["Servers in use", (t) => [count(t.servers_active), `of ${count(t.servers)} open`]],
  ["Wait p99", (t) => [duration(t.wait_p99_us), `median ${duration(t.wait_p50_us)}`, toneIf(t.clients_waiting, "warn")]],
  ["Query p99", (t) => [duration(t.query_p99_us), `median ${duration(t.query_p50_us)}`]],
  ["Errors / s", (t) => errors(t.errors_per_s + t.refused_per_s, t)],
  ["Traffic / s", (t) => [bytes(t.sent_per_s), `${bytes(t.received_per_s)} from clients`]],
];

function tile([title, read]) {
  const card = element("div", $("tiles"), "card");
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
  if (pool.paused) return [pool.servers > 0 ? "pausing" : "paused", "warn"];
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

function holding(client) {
  const doing = client.activity !== "idle" && client.activity;
  const kept = client.why === "pinned" ? `pinned: ${client.pinned_by.replaceAll(",", ", ")}` : !doing && client.why;
  const tone = client.activity?.startsWith("idle_in") ? "bad" : toneIf(doing, "warn") || "none";
  return [words([doing, kept].filter(Boolean).join(", ")), tone];
}

const NO_QUERIES = {
  on: "No statement has ended lately.",
  off: "max_tracked_queries is 0, so statements are not counted.",
  locked: "SQL is shown only with the token.",
};

/** What stays so until an operator changes it. */
function notices({ reload, pauses, disabled }) {
  const held = (scope) => ({
    key: ["pause", scope.db, scope.user],
    state: [scope.state, "warn"],
    text: scopeName(scope) + (scope.servers > 0 ? `, waiting for ${plural(scope.servers, "server")} to become free` : ""),
    action: resume(scope),
  });
  return [
    reload.failure && { key: "failure", state: ["reload failed", "bad"], text: reload.failure },
    reload.need_restart.length > 0 && { key: "restart", state: ["restart needed", "warn"], text: `for ${reload.need_restart.join(", ")} to take effect` },
    ...pauses.slice(0, MAX_PAUSES).map(held),
    pauses.length > MAX_PAUSES && { key: "more", state: ["paused", "warn"], text: `${count(pauses.length - MAX_PAUSES)} more, which SHOW PAUSES lists` },
    disabled.length > 0 && { key: "disabled", state: ["disabled", "warn"], text: `${disabled.join(", ")}, until ENABLE in the console` },
  ].filter(Boolean);
}

/** Returns the function that shows a sample. The argument is called with a column's key to sort the pools by it. */
export function panels(onSort) {
  let pauses = [];
  let queries = {};
  const tiles = TILES.map(tile);
  const poolColumns = [
    sorted("name", name("Database / user", poolName)),
    from("desktop", text("Mode", (p) => p.pool_mode)),
    chip("Status", poolStatus),
    sorted("servers", from("tablet", meter("Servers in use", saturation))),
    sorted("clients", from("tablet", number("Clients", (p) => count(p.clients)))),
    sorted("waiting", from("tablet", number("Waiting", (p) => count(p.clients_waiting), (p) => toneIf(p.clients_waiting, "warn")))),
    sorted("pinned", from("desktop", number("Pinned", (p) => count(p.clients_pinned)))),
    sorted("xact", from("tablet", number("Xacts / s", (p) => rate(p.xact_per_s)))),
    sorted("wait", from("desktop", number("Wait p99", (p) => duration(p.wait_p99_us)))),
    sorted("query", from("desktop", number("Query p99", (p) => duration(p.query_p99_us)))),
    sorted("shed", from("desktop", number("Shed / s", (p) => rate(p.shed_per_s), (p) => toneIf(p.shed_per_s, "bad")))),
    button("Action", (p) => togglePool(p, pauses)),
  ];
  const tables = {
    notices: table("notices", "", (n) => n.key, [chip("State", (n) => n.state), text("Of", (n) => n.text), button("Action", (n) => n.action)]),
    pools: table("pools", "No pool to show. A client's first login makes one.", (p) => [p.database, p.user], poolColumns, onSort),
    held: table("held", "No client is pinned or in a long transaction.", (c) => c.id, [
      name("Application", applicationName),
      from("desktop", name("Database / user", poolName)),
      from("desktop", text("Address", address)),
      from("desktop", text("Backend", (c) => String(c.backend_pid ?? "–"))),
      sql("Latest statement", (c) => c.query ?? (queries.state === "locked" ? "(needs the token)" : "–")),
      chip("State", holding),
      from("desktop", number("For", (c) => duration(c.activity_us))),
      number("Held", (c) => duration(c.held_us)),
      button("Query", cancel),
      button("Client", disconnect),
    ]),
    queries: table("queries", () => NO_QUERIES[queries.state], (q) => [q.database, q.user, q.fingerprint], [
      sql("Statement", (q) => q.query),
      from("desktop", name("Database / user", poolName)),
      meter("Server time", (q) => ({ busy: q.share, label: percent(q.share) })),
      from("tablet", number("Calls / s", (q) => rate(q.calls / queries.interval_s))),
      from("tablet", number("Errors", (q) => count(q.errors), (q) => toneIf(q.errors, "bad"))),
      from("desktop", number("Rows / call", (q) => rate(q.rows / q.calls))),
      from("tablet", number("Wait p99", (q) => duration(q.wait_p99_us))),
      from("desktop", number("Run p50", (q) => duration(q.server_p50_us))),
      from("tablet", number("Run p99", (q) => duration(q.server_p99_us))),
    ]),
    disconnects: table("disconnects", "No connection has ended otherwise.", (d) => [d.type, d.database, d.user, d.application_name, d.reason], [
      name("Connection", (d) => (d.type === "S" ? "(server)" : applicationName(d))),
      name("Reason", (d) => d.reason),
      from("tablet", sql("Latest statement", (d) => d.query ?? "–")),
      from("desktop", name("Database / user", (d) => (d.database == null ? "–" : poolName(d)))),
      from("desktop", text("Address", address)),
      from("tablet", number("Times", (d) => count(d.count))),
      number("Last at", (d) => clock(d.time_ms)),
    ]),
    routes: table("routes", "No application is running, waiting or being shed.", (r) => [r.database, r.user, r.application_name], [
      name("Application", applicationName),
      from("tablet", name("Database / user", poolName)),
      number("In flight", (r) => count(r.in_flight)),
      number("Waiting", (r) => count(r.waiting), (r) => toneIf(r.waiting, "warn")),
      from("tablet", number("Longest", (r) => duration(r.maxwait_us))),
      number("Shed", (r) => count(r.shed), (r) => toneIf(r.shed, "bad")),
    ]),
    shards: table("shards", "", (s) => s.shard, [
      text("Shard", (s) => String(s.shard)),
      meter("Loop busy", (s) => ({ busy: s.utilization, label: percent(s.utilization), tone: toneIf(s.utilization > BUSY_SHARD, "warn") })),
      number("Clients", (s) => count(s.clients)),
      number("Servers", (s) => count(s.servers)),
      from("tablet", number("Spill", (s) => bytes(s.spill_bytes))),
      from("tablet", number("Hand-overs", (s) => count(s.client_hand_overs + s.server_hand_overs))),
    ]),
    replicas: table("replicas", "", (r) => [r.database, r.host, r.port], [
      name("Replica", (r) => `${r.host}:${r.port}`),
      name("Database", (r) => r.database),
      chip("State", (r) => [words(r.state), r.state === "healthy" ? "good" : "bad"]),
      number("Lag", (r) => duration(r.lag_us)),
      from("tablet", number("Servers in use", (r) => count(r.sv_active))),
    ]),
    decisions: table("decisions", "Nothing was routed in the last second.", (d) => [d.target, d.reason], [
      text("Routed to", (d) => d.target),
      name("Because", (d) => words(d.reason)),
      from("tablet", meter("Share", (d) => ({ busy: d.share, label: percent(d.share) }))),
      number("Xacts / s", (d) => rate(d.per_s)),
    ]),
  };

  return (sample, canAct, sort) => {
    pauses = sample.pauses;
    queries = sample.queries;
    const healthy = (replica) => Number(replica.state === "healthy");
    const replicas = sample.replicas.toSorted((a, b) => healthy(a) - healthy(b)).slice(0, MAX_REPLICAS);
    const rows = { ...sample, replicas, queries: queries.items, notices: notices(sample) };
    tiles.forEach((show) => show(sample.totals));
    Object.entries(tables).forEach(([id, show]) => show(rows[id], canAct, sort));
    setText($("query-note"), queries.state === "on" ? `the costliest of the last ${duration(Math.ceil(queries.interval_s) * 1e6)}` : "");
    $("notices").hidden = rows.notices.length === 0;
    $("replica-card").hidden = replicas.length === 0;
    setText($("replica-note"), replicas.length < sample.replicas.length ? `${replicas.length} of ${count(sample.replicas.length)}, unusable first` : "");
  };
}
