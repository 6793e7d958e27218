// main.js DRIVER SCENARIO...: runs the scenarios in order, up to the first that fails.

import assert from "node:assert/strict";
import type { Driver } from "./client.js";
import { run } from "./scenarios.js";

// Imported on demand, so that no driver pays for loading the others.
const drivers: Record<string, () => Promise<{ driver: Driver }>> = {
  "node-postgres": () => import("./node-postgres.js"),
  "postgres-js": () => import("./postgres-js.js"),
  prisma: () => import("./prisma.js"),
};

const [name = "", ...scenarios] = process.argv.slice(2);
const load = drivers[name] ?? assert.fail(`no driver is called ${name}`);
const { driver } = await load();
for (const scenario of scenarios) {
  await run(scenario, driver);
  console.log("passed", scenario);
}
