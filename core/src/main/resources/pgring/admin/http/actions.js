// What the buttons do. Each function describes one button: its label, a fuller name for screen readers, and what to run.

import { post } from "./api.js";
import { applicationName, poolName, scopeName } from "./format.js";
import { $ } from "./table.js";

const PAUSE_TIMEOUT_S = 30;
const TOAST_MS = 8000;

let toastTimer;

/** Only good news goes away by itself. */
function toast(message, tone) {
  clearTimeout(toastTimer);
  $("toast").hidden = false;
  $("toast").dataset.tone = tone;
  $("outcome").textContent = message;
  if (tone === "good") toastTimer = setTimeout(() => ($("toast").hidden = true), TOAST_MS);
}

async function run(path, parameters, report) {
  try {
    toast(...report(await post(path, parameters)));
  } catch (error) {
    toast(error.message, "bad");
  }
}

const done = (message) => () => [message, "good"];

function action(label, subject, act, consequence) {
  const name = `${label} ${subject}`;
  const confirm = () => {
    $("question").textContent = `${name}?`;
    $("consequence").textContent = consequence;
    $("yes").textContent = label;
    $("confirm").returnValue = "";
    $("confirm").onclose = () => $("confirm").returnValue === "yes" && act();
    $("confirm").showModal();
  };
  return { label, name, run: consequence ? confirm : act };
}

export function pause({ db, user }) {
  const name = scopeName({ db, user });
  const act = () => {
    toast(`Pausing ${name}: waiting for transactions to end…`, "warn");
    run("pause", { db, user, timeout: PAUSE_TIMEOUT_S }, done(`Paused ${name}.`));
  };
  const consequence = `New transactions queue until you resume. If running ones take over ${PAUSE_TIMEOUT_S} seconds to end, the pause is undone.`;
  return action("Pause", name, act, consequence);
}

export function resume({ db, user }) {
  const name = scopeName({ db, user });
  return action("Resume", name, () => run("resume", { db, user }, done(`Lifted the pause of ${name}.`)));
}

/** A row's button touches that pool alone. Under a wider pause it does nothing, and names that pause. */
export function togglePool({ database, user }, pauses) {
  const covering = pauses.filter((scope) => (scope.db ?? database) === database && (scope.user ?? user) === user);
  const own = covering.find((scope) => scope.db != null && scope.user != null);
  if (own) return resume(own);
  if (covering.length === 0) return pause({ db: database, user });
  return { label: "Resume", name: `${poolName({ database, user })} is paused with ${scopeName(covering[0])}` };
}

const clientName = (client) => `client ${client.id}, ${applicationName(client)}`;

export function cancel(client) {
  const act = () => run("cancel", { id: client.id }, done(`Sent a cancel request for ${clientName(client)}.`));
  return action("Cancel", `the query of ${clientName(client)}`, act, "A running query fails. An idle transaction or a pin stays as it is.");
}

export function disconnect(client) {
  const act = () => run("disconnect", { id: client.id }, done(`Disconnected ${clientName(client)}.`));
  return action("Disconnect", clientName(client), act, "Its open transaction is rolled back, and its locks and temporary tables are lost.");
}

export function reload() {
  const report = ({ need_restart: keys }) =>
    keys.length > 0 ? [`Not all of it took effect. A restart is needed for ${keys.join(", ")}.`, "warn"] : ["Reloaded the configuration.", "good"];
  return action("Reload", "the configuration", () => run("reload", {}, report));
}

$("dismiss").onclick = () => ($("toast").hidden = true);
