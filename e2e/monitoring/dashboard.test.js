// The dashboard in a real browser, while pgbench runs.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, before, describe, test } from "node:test";
import { eventually, launchBrowser, PATIENCE_MS, Rig } from "./rig.js";

const TOKEN = "“clé”-0123456789abcdef0123456789abcdef";
const DESKTOP = { width: 1440, height: 900 };
const MARKUP = '<img src=x onerror="alert(1)">';

describe("the dashboard", () => {
  const rig = new Rig();
  const complaints = [];
  const origins = new Set();
  let browser, page, load;

  const shows = (selector, pattern) => eventually(async () => assert.match(await page.innerText(selector), pattern));
  const focus = () => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
  const state = async () => (await (await fetch(`${rig.origin}/stats`)).json()).state;
  const lacks = (selector, pattern) => eventually(async () => assert.doesNotMatch(await page.innerText(selector), pattern));
  const press = (name, within = "body") => page.locator(within).getByRole("button", { name }).click();

  async function confirm(name) {
    await press(name);
    await page.click("#yes");
  }

  async function tabTo(name) {
    for (let presses = 0; (await focus()) !== name; presses++) {
      assert(presses < 60, `Tab does not reach ${name}`);
      await page.keyboard.press("Tab");
    }
  }

  before(async () => {
    const databases = { shop: "pool_size=10 replicas={replica}", small: "pool_size=1", legacy: "pool_mode=session", flaky: "port={relay}", "*": "" };
    await rig.start(databases, "auto_reload = 0\nserver_down_timeout = 0.2\nserver_login_retry = 1");
    load = rig.pgbench("shop", "storefront", "--select-only", "--client=4", "--rate=300");
    browser = await launchBrowser();
    page = await (await browser.newContext({ viewport: DESKTOP, colorScheme: "light" })).newPage();
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (line) => line.type() === "error" && complaints.push(line.text()));
    page.on("request", (request) => request.url() === rig.link || origins.add(new URL(request.url()).origin));
    await page.goto(rig.link);
  });

  after(async () => {
    await browser?.close();
    await rig.stop();
  });

  test("shows the traffic, with nothing from elsewhere", async () => {
    await shows("#headline", /No client is waiting/);
    await shows("#tiles", /Transactions \/ s\s+[1-9]/);
    await shows("#pools", /shop \/ app\s+transaction\s+serving/);
    await shows("#query-chart", /p99\s*[\d.]+ (µs|ms)/);
    await shows("#replicas", /healthy/);
    await shows("#decisions", /replica/);
    assert.equal(await page.locator("#shards tbody tr").count(), 2);
    assert.equal(page.url(), `${rig.origin}/`);
    assert.deepEqual([...origins], [rig.origin]);
    assert.deepEqual(complaints, []);
  });

  test("says why clients wait and who is to blame, whose name stays text", async () => {
    const sessions = await Promise.all(Array.from({ length: 10 }, () => rig.visit("legacy", "select 1")));
    const holder = await rig.session("small", MARKUP, "select pg_advisory_lock(1)");
    const waiters = rig.pgbench("small", "waiter", `--file=${rig.write("one.sql", "select 1")}`, "--client=3");
    await shows("#headline", /3 clients waiting/);
    await shows("#explanation", /Pinned clients hold 1 of the 1 server of small \/ app/);
    await shows("#held", /select pg_advisory_lock\(\?\)\s+pinned: advisory lock/);
    await shows("#advice", /1 client holds 100% of the pool: <img.*pinned by advisory lock.*give up what pins it/);
    assert((await page.innerText("#held")).includes(MARKUP));
    assert.equal(await page.locator("main img").count(), 0);
    assert.doesNotMatch(await page.innerText("#held"), /legacy/, "idle sessions that keep nobody waiting are not to blame");
    await Promise.all([waiters, holder, ...sessions].map((client) => client.stop()));
    await shows("#headline", /No client is waiting/);
  });

  test("ranks statements without their values, and advises a size for a pool that one of them fills", async () => {
    await shows("#queries", /select abalance from pgbench_accounts where aid = \?\s+shop \/ app\s+\d+%/);
    const script = rig.write("nap.sql", `select pg_sleep(0.03), 'private' as "<img src=x>"`);
    const crowd = rig.pgbench("small", "napper", `--file=${script}`, "--client=5");
    await shows("#queries tbody tr:first-child", /^select pg_sleep\(\?\), \? as "<img src=x>"\s+small \/ app/);
    await shows("#advice", /One statement takes \d+% .*pg_sleep[^]*A pool_size of about [2-5] would have kept the wait under 10 ms/);
    assert.doesNotMatch(await page.innerText("main"), /private/);
    assert.equal(await page.locator("main img").count(), 0);
    await crowd.stop();
    await shows("#headline", /No client is waiting/);
    assert.equal(await page.locator("#advice li").count(), 0);
  });

  test("pauses, resumes and reloads by keyboard, at no cost to clients", async () => {
    await tabTo("Pause shop / app");
    await page.keyboard.press("Enter");
    await tabTo("Pause");
    await page.keyboard.press("Enter");
    await shows("#verdict", /4 clients waiting[^]*shop \/ app is paused/);
    assert.equal(await focus(), "Resume shop / app");
    await page.keyboard.press("Enter");
    await shows("#pools", /shop \/ app\s+transaction\s+serving/);

    await tabTo("Reload");
    await page.keyboard.press("Enter");
    await rig.pgring.says(/configuration reloaded/);
    await shows("#toast", /Reloaded/);
    assert.doesNotMatch(load.output(), /error/);
  });

  test("cancels a holder's query, and disconnects it", async () => {
    const psql = rig.spawn("psql", ["-X", rig.url("small", "export")]);
    psql.process.stdin.write("begin; select pg_sleep(300);\n");
    await shows("#held", /export\s+small \/ app\s+127.0.0.1:\d+\s+\d+\s+select pg_sleep\(\?\)\s+running/);
    await confirm(/^Cancel the query of client \d+, export/);
    await psql.says(/canceling statement due to user request/);
    await shows("#held", /idle in failed transaction/);
    await confirm(/^Disconnect client \d+, export/);
    await shows("#disconnects", /export\s+terminating connection due to administrator command\s+select pg_sleep/);
    await lacks("#held", /export/);
    psql.process.stdin.write("select 1;\n");
    await psql.says(/administrator command|closed the connection/);
  });

  test("tells pausing from paused, and a row resumes only itself", async () => {
    const holder = await rig.session("small", "slowpoke", "begin; select 1");
    await confirm("Pause small / app");
    await shows("#pools", /small \/ app\s+transaction\s+pausing/);
    await shows("#notices", /pausing\s+small \/ app, waiting for 1 server/);
    assert.equal((await rig.admin("SHOW PAUSES")).stdout, "small|app|pausing|1\n");
    await holder.stop();
    await shows("#toast", /Paused small/);

    await confirm("Pause all");
    await shows("#notices", /paused\s+all pools/);
    assert(await page.getByRole("button", { name: "shop / app is paused with all pools" }).isDisabled());
    await press("Resume small / app", "#pools");
    await lacks("#notices", /small/);
    assert.equal(await state(), "paused");
    await press("Resume all", "nav");
    await shows("#headline", /No client is waiting/);
  });

  test("keeps saying what a reload left undone", async () => {
    rig.write("pgring.ini", `${rig.ini}\nlisten_backlog = 77`);
    await press("Reload");
    await shows("#toast", /A restart is needed for listen_backlog/);
    rig.write("pgring.ini", `${rig.ini}\npool_mode = sometimes`);
    await press("Reload");
    await shows("#toast", /pool_mode/);
    await page.reload();
    await shows("#notices", /reload failed[^]*pgring.ini:\d+.*pool_mode[^]*restart needed\s+for listen_backlog/);
    rig.write("pgring.ini", rig.ini);
    await press("Reload");
    await page.waitForSelector("#notices", { state: "hidden" });
  });

  test("is not green while logins are refused, and sees an outage end with no query", async () => {
    const refusedUntil = (database, pattern) =>
      eventually(async () => {
        assert(!(await rig.visit(database)).admitted);
        assert.match(await page.innerText("#verdict"), pattern);
        assert.equal(await page.getAttribute("#verdict", "data-tone"), "bad");
        assert.match(await page.innerText("#tiles"), /Errors \/ s\s+[1-9]/);
      });
    await rig.admin("DISABLE small");
    await refusedUntil("small", /logins? refused[^]*for database disabled/);
    await shows("#advice", /Run ENABLE in the console for small/);
    await rig.admin("ENABLE small");
    await rig.admin("SET max_client_conn = 1");
    await refusedUntil("small", /for max_client_conn/);
    await rig.admin("SET max_client_conn = 2000");

    rig.relay.stop();
    await refusedUntil("flaky", /for server down/);
    await shows("#pools", /flaky \/ app\s+transaction\s+server down/);
    await rig.relay.open();
    await shows("#pools", /flaky \/ app\s+transaction\s+idle/);
    const metrics = await (await fetch(`${rig.origin}/metrics`)).text();
    assert.match(metrics, /^pgring_pool_failing\{database="flaky",user="app"\} 0/m);
  });

  test("shows a name as the client gave it, and fits long ones on any screen", async () => {
    const database = `customer_${"x".repeat(50)}`;
    const holder = await rig.session(database, `résumé-数据-${"w".repeat(40)}`, "begin; select 1");
    await shows("#held", /résumé-数据-w/);
    await shows("#routes", /résumé-数据-w/);
    const overflowing = () => [...document.querySelectorAll("html, .table")].filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.id);
    for (const width of [390, 800, 1200, DESKTOP.width]) {
      await page.setViewportSize({ ...DESKTOP, width });
      await eventually(async () => assert.deepEqual(await page.evaluate(overflowing), [], `at ${width} pixels`));
      await shows("#pools", /shop \/ app\s+(transaction\s+)?serving/);
      await shows("#held", /select \?\s+idle in transaction/);
    }
    await holder.stop();
  });

  test("reaches every pool by paging, sorting and searching, and lists first those that matter", async () => {
    const tenants = await Promise.all(Array.from({ length: 30 }, (_, index) => rig.visit(`a${index + 10}`)));
    await rig.admin("PAUSE small app");
    await shows("#pool-note", /1 to 25 of 3\d/);
    await shows("#pools", /shop \/ app\s+transaction\s+serving[^]*small \/ app\s+transaction\s+paused/);
    await press("Next");
    await shows("#pools", /a39 \/ app/);
    await press("Clients", "#pools");
    await shows("#pools tbody tr:first-child", /^shop/);
    await page.fill("#search", "A27");
    await shows("#pools tbody", /^a27 \/ app[^/]*\/ 20[^/]*$/);
    await page.fill("#search", "");
    await rig.admin("RESUME small app");
    tenants.forEach((tenant) => tenant.stop());
  });

  test("acts with more tabs open than a browser has connections", async (context) => {
    const tabs = await Promise.all(Array.from({ length: 6 }, () => page.context().newPage()));
    context.after(() => Promise.all(tabs.map((tab) => tab.close())));
    await Promise.all(tabs.map((tab) => tab.goto(rig.origin).then(() => tab.waitForSelector("#unlock"))));
    assert(await tabs[0].isDisabled("#reload"), "a tab without the token can only look");
    assert.equal(await tabs[0].innerText("#queries"), "SQL is shown only with the token.");
    assert.doesNotMatch(await tabs[0].innerText("main"), /pg_sleep|pgbench_accounts/);
    await page.bringToFront();
    await page.reload();
    await press("Reload");
    await shows("#toast", /Reloaded/);
  });

  test("follows the system's theme until one is chosen", async () => {
    const red = () => page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]));
    assert((await red()) > 200);
    await page.emulateMedia({ colorScheme: "dark" });
    await eventually(async () => assert((await red()) < 50));
    await page.click("#theme");
    await page.reload();
    await shows("#stream", /Live/);
    assert((await red()) > 200);
    assert.deepEqual(complaints.filter((line) => !line.includes("status of 422")), []);
  });

  test("cannot be read or acted on by a page of another origin", async (context) => {
    const elsewhere = createServer((_, response) => response.end("another site")).listen(0, "127.0.0.1");
    await once(elsewhere, "listening");
    const visitor = await browser.newPage();
    context.after(() => visitor.close().then(() => elsewhere.close()));
    await visitor.goto(`http://127.0.0.1:${elsewhere.address().port}/`);

    const attempt = (path, options) =>
      visitor.evaluate(([url, init]) => fetch(url, init).then((answer) => answer.text(), () => ""), [rig.origin + path, options]);
    assert.equal(await attempt("/stats", {}), "");
    await attempt("/pause", { method: "POST", mode: "no-cors" });
    assert.equal(await state(), "active");
  });

  test("says so while pgring is silent, and recovers", async () => {
    rig.pgring.process.kill("SIGSTOP");
    await shows("#verdict", /No data from pgring[^]*The figures below are from/);
    assert(await page.isDisabled("#pause"));
    rig.pgring.process.kill("SIGCONT");
    await shows("#stream", /Live/);
    assert(await page.isEnabled("#pause"));
  });

  test("asks for a changed token, takes any text as one, and offers no action when read-only", async () => {
    await rig.admin(`SET admin_token = '${TOKEN}'`);
    await rig.admin("SET admin_read_only = 1");
    await shows("#verdict", /not admin_token/);
    await page.fill("#token", "“wrong”");
    await page.keyboard.press("Enter");
    await page.reload();
    await shows("#verdict", /not admin_token/);
    await page.fill("#token", TOKEN);
    await page.keyboard.press("Enter");
    await page.waitForSelector("#login", { state: "hidden" });
    await shows("#about", /read-only/);
    assert.equal(await page.locator("#pause:enabled, #reload:enabled, #pools tbody button:enabled").count(), 0);
  });

  test("is alive at the demo's link, with something to find and the right to act", async () => {
    await load.stop();
    const [link] = await rig.java("pgring.demo.Demo").says(/Dashboard +(file:\S+) /);
    await page.goto(link);
    await shows("#tiles", /Transactions \/ s\s+[1-9]/);
    await shows("#held", /forgotten-report.*select count\(\*\) from accounts\s+idle in transaction/s);
    await shows("#queries", /select balance from accounts where id = \?/);
    await confirm(/^Disconnect client \d+, migration/);
    await shows("#toast", /Disconnected client/);
  });
});
