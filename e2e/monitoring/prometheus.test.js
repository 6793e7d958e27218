// The metrics, the alert rules and the Grafana dashboard's queries, as a real Prometheus sees them.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { after, before, describe, test } from "node:test";
import { eventually, Rig, ROOT, run } from "./rig.js";

const RULES = `${ROOT}/dist/monitoring/alerts.yml`;
const GRAFANA = JSON.parse(readFileSync(`${ROOT}/dist/monitoring/grafana-dashboard.json`));

describe("Prometheus", () => {
  const rig = new Rig();
  let address;

  async function api(path) {
    const answer = await (await fetch(`http://${address}/api/v1/${path}`)).json();
    assert.equal(answer.status, "success", answer.error);
    return answer.data;
  }

  // Some of everything, so that each family of metrics has a series.
  before(async () => {
    await rig.start({ shop: "", full: "pool_size=1 max_route_waiters=1", split: `replicas={replica},${rig.directory}` });
    rig.pgbench("shop", "storefront", "--select-only", "--protocol=prepared", "--client=4", "--rate=300");
    await rig.session("split", "reader", "begin read only; select 1; commit");
    await rig.session("full", "holder", "select pg_advisory_lock(1)");
    const queued = ['a "b"\\', 'a "b"\\'].map((name) => rig.spawn("psql", ["-X", rig.url("full", name), "-c", "select 1"]));
    await eventually(() => assert.match(queued.map((psql) => psql.output()).join(), /ERROR/));
    rig.write("pgring.ini", `${rig.ini}\npool_mode = sometimes`);
    await assert.rejects(rig.admin("RELOAD"));
    await rig.admin("DISABLE split");

    const config = {
      global: { scrape_interval: "1s", evaluation_interval: "1s" },
      rule_files: [RULES],
      scrape_configs: [{ job_name: "pgring", static_configs: [{ targets: [new URL(rig.origin).host] }] }],
    };
    const prometheus = rig.spawn("prometheus", [
      `--config.file=${rig.write("prometheus.yml", JSON.stringify(config))}`,
      `--storage.tsdb.path=${rig.directory}/data`,
      "--web.listen-address=127.0.0.1:0",
    ]);
    [address] = await prometheus.says(/Listening on" address=(\S+)/);
  });

  after(() => rig.stop());

  test("promtool finds no fault in the metrics or the rules", async () => {
    const input = await (await fetch(`${rig.origin}/metrics`)).text();
    assert.match(input, /^pgring_transactions_total\{database="shop",user="app"\} /m);
    execFileSync("promtool", ["check", "metrics"], { input });
    await run("promtool", ["check", "rules", RULES]);
    await run("promtool", ["test", "rules", `${ROOT}/e2e/monitoring/alerts.test.yml`]);
  });

  test("every query of the Grafana dashboard has data", async () => {
    const queries = GRAFANA.panels.flatMap((panel) => panel.targets.map((target) => target.expr));
    assert(queries.length > 10);
    for (const template of queries) {
      const query = template.replaceAll(/\$(instance|database)/g, ".*").replaceAll("$__rate_interval", "1m");
      await eventually(async () => assert((await api(`query?${new URLSearchParams({ query })}`)).result.length > 0, query));
    }
  });

  test("every rule evaluates, and those for this trouble notice it", () =>
    eventually(async () => {
      await rig.visit("split");
      const [{ rules }] = (await api("rules")).groups;
      assert.deepEqual(rules.filter((rule) => rule.health !== "ok"), []);
      for (const name of ["PgringClientsStuckWaiting", "PgringPoolMostlyPinned", "PgringReplicaUnusable", "PgringRefusingLogins", "PgringReloadFailed"]) {
        assert.notEqual(rules.find((rule) => rule.name === name).state, "inactive", name);
      }
    }));
});
