// Saves the dashboard in both themes and on a phone, after a minute of traffic that rises until one pool is full.

import { setTimeout as sleep } from "node:timers/promises";
import { launchBrowser, Rig } from "./rig.js";

const rig = new Rig();
const browser = await launchBrowser();
try {
  await rig.start({ shop: "pool_size=20 replicas={replica}", orders: "pool_size=6", reports: "pool_size=4" }, "shard_placement = spread");
  const script = (name, sql) => `--file=${rig.write(name, sql)}`;
  const order = script("order.sql", [
    "\\set account random(1, 100000)",
    "begin;",
    "update pgbench_accounts set abalance = abalance - 25 where aid = :account;",
    "select reserve_stock(:account, 'EU-2');",
    "insert into pgbench_history (aid, delta, mtime) values (:account, -25, now());",
    "commit;",
  ].join("\n"));
  const reserve = "create function reserve_stock(int, text) returns void language sql as 'select pg_sleep(0.006 + random() * 0.012)'";
  await (await rig.session("orders", "cleanup", `${reserve}; begin; delete from pgbench_history where mtime < '2020-01-01'`)).stop();
  rig.pgbench("shop", "storefront", "--select-only", "--protocol=prepared", "--client=300", "--rate=300");
  rig.pgbench("orders", "checkout", order, "--client=8", "--rate=20");
  await rig.session("orders", "nightly-export", "begin; select bid, sum(abalance) from pgbench_accounts where abalance > 100 group by bid");
  await rig.session("reports", "migrations", "select pg_advisory_lock(1)");
  await sleep(10_000);

  const page = await browser.newPage({ viewport: { width: 1440, height: 800 } });
  await page.goto(rig.link);
  await sleep(15_000);
  rig.pgbench("shop", "mobile-api", "--select-only", "--protocol=prepared", "--client=100", "--rate=200");
  await sleep(15_000);
  rig.pgbench("orders", "bulk-import", order, "--client=14");
  await sleep(15_000);
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    await sleep(1500);
    await page.screenshot({ path: `${process.argv[2]}/${colorScheme}.png`, fullPage: true });
  }
  await page.setViewportSize({ width: 390, height: 800 });
  await sleep(500);
  await page.screenshot({ path: `${process.argv[2]}/phone.png`, fullPage: true });
} finally {
  await browser.close();
  await rig.stop();
}
