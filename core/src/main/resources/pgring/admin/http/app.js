// Joins the samples, the panels and the header.

import { pause, reload, resume } from "./actions.js";
import { follow, hasToken, refresh, useToken } from "./api.js";
import * as charts from "./charts.js";
import { clock, count, duration } from "./format.js";
import { panels } from "./panels.js";
import { $, element, setText } from "./table.js";
import { verdict } from "./verdict.js";

const PAGE = 25;

const darkPreferred = matchMedia("(prefers-color-scheme: dark)");
const query = { search: "", sort: "attention", offset: 0, limit: PAGE };
const showPanels = panels((sort) => list({ sort: sort === query.sort ? "attention" : sort, offset: 0 }));
let latest = null;
let unlocking = false;

function list(change) {
  Object.assign(query, change);
  refresh();
}

function showVerdict({ tone, headline, explanation, advice = [] }) {
  $("verdict").dataset.tone = tone;
  setText($("headline"), headline);
  setText($("explanation"), explanation);
  const lines = $("advice").children;
  while (lines.length > advice.length) $("advice").lastChild.remove();
  for (const [index, sentence] of advice.entries()) setText(lines[index] ?? element("li", $("advice")), sentence);
}

function showLogin(wanted) {
  const appears = wanted && $("login").hidden;
  $("login").hidden = !wanted;
  setText($("prompt"), hasToken() ? "That is not pgring's present token." : "This needs a token.");
  if (appears) $("token").focus();
}

function showPaging({ pool_matches: matches, pools }) {
  if (query.offset > 0 && pools.length === 0) list({ offset: 0 });
  setText($("pool-note"), matches > PAGE ? `${count(query.offset + 1)} to ${count(query.offset + pools.length)} of ${count(matches)}` : "");
  $("previous").hidden = $("next").hidden = matches <= PAGE;
  $("previous").disabled = query.offset === 0;
  $("next").disabled = query.offset + PAGE >= matches;
}

function showStream(state, label, tone) {
  document.body.dataset.stream = state;
  setText($("stream"), label);
  $("stream").dataset.tone = tone;
  if (!latest) return;
  const canAct = state === "live" && latest.authorized && !latest.read_only && latest.state !== "draining";
  const all = latest.state === "paused" ? resume({}) : pause({});
  setText($("pause"), `${all.label} all`);
  $("pause").onclick = all.run;
  $("pause").disabled = $("reload").disabled = !canAct;
  $("unlock").hidden = latest.authorized;
  showPanels(latest, canAct, query.sort);
}

function onSample(sample) {
  latest = sample;
  const facts = [sample.version.replace("pgring ", ""), sample.engine, `up ${duration(sample.uptime_s * 1e6)}`];
  setText($("about"), [...facts, sample.read_only && "read-only"].filter(Boolean).join(" · "));
  showStream("live", "Live", "good");
  showLogin(!sample.authorized && (unlocking || hasToken()));
  showVerdict(verdict(sample));
  showPaging(sample);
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
  showLogin(locked);
}

/** A link can bring the token after a #. It is taken out of the address at once. */
function takeLinkedToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) useToken(token);
  history.replaceState(null, "", location.pathname);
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
$("reload").onclick = reload().run;
$("unlock").onclick = () => {
  unlocking = true;
  showLogin(true);
};
$("login").onsubmit = (event) => {
  event.preventDefault();
  useToken($("token").value);
  $("login").reset();
};
$("search").oninput = () => list({ search: $("search").value.trim(), offset: 0 });
$("previous").onclick = () => list({ offset: Math.max(0, query.offset - PAGE) });
$("next").onclick = () => list({ offset: query.offset + PAGE });
darkPreferred.onchange = showTheme;
window.onhashchange = takeLinkedToken;

takeLinkedToken();
showTheme();
new ResizeObserver(charts.rebuild).observe($("tiles"));
follow(query, onSample, onLost);
