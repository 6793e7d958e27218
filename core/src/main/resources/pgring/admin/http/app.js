// Joins the stream, the panels and the buttons.

import { follow, post, useToken } from "./api.js";
import * as charts from "./charts.js";
import { clock, duration } from "./format.js";
import { panels } from "./panels.js";
import { setText } from "./table.js";
import { poolName, verdict } from "./verdict.js";

const PAUSE_TIMEOUT_S = 30;
const TOAST_MS = 8000;

const $ = (id) => document.getElementById(id);
const darkPreferred = matchMedia("(prefers-color-scheme: dark)");
const showPanels = panels(poolAction);
let latest = null;
let toastTimer;

const canAct = () => document.body.dataset.stream === "live" && !latest.read_only && latest.state !== "draining";

function toast(message, tone) {
  clearTimeout(toastTimer);
  $("toast").textContent = message;
  $("toast").dataset.tone = tone;
  toastTimer = setTimeout(() => ($("toast").textContent = ""), TOAST_MS);
}

async function run(path, parameters, done) {
  try {
    await post(path, parameters);
    toast(done, "good");
  } catch (error) {
    toast(error.message, "bad");
  }
}

function pause(scope, name) {
  $("question").textContent = `Pause ${name}?`;
  $("confirm").returnValue = "";
  $("confirm").onclose = () => {
    if ($("confirm").returnValue !== "yes") return;
    toast(`Pausing ${name}: waiting for transactions to end…`, "warn");
    run("pause", { ...scope, timeout: PAUSE_TIMEOUT_S }, `Paused ${name}.`);
  };
  $("confirm").showModal();
}

function describe({ db, user }) {
  if (db != null && user != null) return poolName({ database: db, user });
  if (db != null) return `database ${db}`;
  return user != null ? `user ${user}` : "all pools";
}

/** Resumes the pause that is given, or else offers to pause the scope. */
function toggle(inForce, scope) {
  const label = inForce ? "Resume" : "Pause";
  const name = describe(inForce ?? scope);
  const act = inForce ? () => run("resume", inForce, `Resumed ${name}.`) : () => pause(scope, name);
  return { label, name: `${label} ${name}`, enabled: canAct(), run: act };
}

function poolAction({ database, user }) {
  const covering = latest.pauses.find((scope) => (scope.db ?? database) === database && (scope.user ?? user) === user);
  return toggle(covering, { db: database, user });
}

function showVerdict({ tone, headline, explanation }) {
  $("verdict").dataset.tone = tone;
  setText($("headline"), headline);
  setText($("explanation"), explanation);
}

function showStream(state, label, tone) {
  document.body.dataset.stream = state;
  setText($("stream"), label);
  $("stream").dataset.tone = tone;
  if (!latest) return;
  const all = toggle(latest.state === "paused" ? {} : null, {});
  setText($("pause"), `${all.label} all`);
  $("pause").onclick = all.run;
  $("pause").disabled = $("reload").disabled = !canAct();
  showPanels(latest);
}

function onSample(sample) {
  latest = sample;
  const facts = [sample.version.replace("pgring ", ""), sample.engine, `up ${duration(sample.uptime_s * 1e6)}`];
  setText($("about"), [...facts, sample.read_only && "read-only"].filter(Boolean).join(" · "));
  showStream("live", "Live", "good");
  showVerdict(verdict(sample));
  charts.add(sample);
}

function onLost(error) {
  const locked = error.status === 401;
  const age = latest ? ` The figures below are from ${clock(latest.time_ms)}.` : "";
  showStream("lost", locked ? "Locked" : "Disconnected", "bad");
  showVerdict({
    tone: "unknown",
    headline: locked ? "A token is needed" : "No data from pgring",
    explanation: `${error.message}.${age}${locked ? "" : " Retrying."}`,
  });
  $("login").hidden = !locked;
  if (locked) $("token").focus();
}

const theme = () => localStorage.getItem("pgring-theme") ?? (darkPreferred.matches ? "dark" : "light");
const otherTheme = () => (theme() === "dark" ? "light" : "dark");

function showTheme() {
  document.documentElement.dataset.theme = theme();
  setText($("theme"), theme() === "dark" ? "Light theme" : "Dark theme");
  charts.rebuild();
}

$("theme").onclick = () => {
  localStorage.setItem("pgring-theme", otherTheme());
  showTheme();
};
$("reload").onclick = () => run("reload", {}, "Reloaded the configuration.");
$("login").onsubmit = (event) => {
  event.preventDefault();
  useToken($("token").value);
  $("login").reset();
  $("login").hidden = true;
  follow(onSample, onLost);
};
darkPreferred.onchange = showTheme;

const linked = new URLSearchParams(location.hash.slice(1)).get("token");
if (linked) useToken(linked);
history.replaceState(null, "", location.pathname);
showTheme();
new ResizeObserver(charts.rebuild).observe($("tiles"));
follow(onSample, onLost);
