// The dashboard in a real browser, while pgbench runs.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, before, describe, test } from "node:test";
import { eventually, launchBrowser, PATIENCE_MS, Rig } from "./rig.js";

const TOKEN = "0123456789abcdef0123456789abcdef";
const MARKUP = '<img src=x onerror="alert(1)">';

describe("the dashboard", () => {
  const rig = new Rig();
  const complaints = [];
  const origins = new Set();
  let browser, page, load;

  const shows = (selector, pattern) => eventually(async () => assert.match(await page.innerText(selector), pattern));
  const focus = () => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
  const state = async () => (await (await fetch(`${rig.origin}/stats`)).json()).state;

  async function tabTo(name) {
    for (let presses = 0; (await focus()) !== name; presses++) {
      assert(presses < 30, `Tab does not reach ${name}`);
      await page.keyboard.press("Tab");
    }
  }

  before(async () => {
    await rig.start({ shop: "pool_size=10 replicas={replica}", small: "pool_size=1" });
    load = rig.pgbench("shop", "storefront", "--select-only", "--client=4", "--rate=300");
    browser = await launchBrowser();
    page = await browser.newPage({ viewport: { width: 1440, height: 900 }, colorScheme: "light" });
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
    assert.deepEqual([...origins], [rig.origin]);
    assert.deepEqual(complaints, []);
  });

  test("says why clients wait and who is to blame, whose name stays text", async () => {
    const holder = await rig.session("small", MARKUP, "select pg_advisory_lock(1)");
    const waiters = rig.pgbench("small", "waiter", `--file=${rig.write("one.sql", "select 1")}`, "--client=3");
    await shows("#headline", /3 clients waiting/);
    await shows("#explanation", /Pinned clients hold 1 of the 1 server of small \/ app/);
    await shows("#held", /advisory lock/);
    assert((await page.innerText("#held")).includes(MARKUP));
    assert.equal(await page.locator("main img").count(), 0);
    await waiters.stop();
    await holder.stop();
    await shows("#headline", /No client is waiting/);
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

  test("follows the system's theme until one is chosen, and fits a phone", async () => {
    const red = () => page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]));
    assert((await red()) > 200);
    await page.emulateMedia({ colorScheme: "dark" });
    await eventually(async () => assert((await red()) < 50));
    await page.click("#theme");
    await page.reload();
    await shows("#stream", /Live/);
    assert((await red()) > 200);

    await page.setViewportSize({ width: 390, height: 800 });
    await eventually(async () => assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390));
    assert.deepEqual(complaints, []);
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

  test("asks for the token, and offers no action when read-only", async () => {
    await rig.admin(`SET admin_token = '${TOKEN}'`);
    await rig.admin("SET admin_read_only = 1");
    await page.reload();
    for (const [token, outcome] of [["wrong", /not admin_token/], [TOKEN, /waiting/]]) {
      await page.fill("#token", token);
      await page.keyboard.press("Enter");
      await shows("#verdict", outcome);
    }
    await shows("#about", /read-only/);
    assert.equal(await page.locator("#pause:enabled, #reload:enabled, #pools button:enabled").count(), 0);
  });
});
