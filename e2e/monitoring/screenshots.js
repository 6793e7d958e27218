// Saves the dashboard in both themes, after a minute of traffic that rises until one pool is full.

import { setTimeout as sleep } from "node:timers/promises";
import { launchBrowser, Rig } from "./rig.js";

const rig = new Rig();
const browser = await launchBrowser();
try {
  await rig.start({ shop: "pool_size=20 replicas={replica}", orders: "pool_size=5", reports: "pool_size=4" }, "shard_placement = spread");
  const script = (name, sql) => `--file=${rig.write(name, sql)}`;
  const order = script("order.sql", "begin;\nselect pg_sleep(0.004 + random() * 0.008);\ncommit;");
  rig.pgbench("shop", "storefront", "--select-only", "--protocol=prepared", "--client=500", "--rate=700");
  rig.pgbench("orders", "checkout", order, "--client=40", "--rate=100");
  await rig.session("reports", "nightly-export", "begin; select count(*) from pgbench_accounts");
  await rig.session("reports", "migrations", "select pg_advisory_lock(1)");
  await sleep(10_000);

  const page = await browser.newPage({ viewport: { width: 1440, height: 800 } });
  await page.goto(rig.link);
  await sleep(15_000);
  rig.pgbench("shop", "mobile-api", "--select-only", "--protocol=prepared", "--client=200", "--rate=400");
  await sleep(15_000);
  rig.pgbench("orders", "bulk-import", order, "--client=24");
  await sleep(15_000);
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    await sleep(1500);
    await page.screenshot({ path: `${process.argv[2]}/${colorScheme}.png`, fullPage: true });
  }
} finally {
  await browser.close();
  await rig.stop();
}
