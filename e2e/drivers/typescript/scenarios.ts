// The scenarios for Node's drivers. docs/drivers.md says what each one shows.

import assert from "node:assert/strict";
import { bystander, expectError, inParallel, onAnotherServer, until } from "./checks.js";
import {
  asText,
  type Client,
  type Driver,
  plain,
  poolSize,
  query,
  transactionMode,
  trusted,
  untrusted,
  type Value,
} from "./client.js";

const AWKWARD = 'Zoë\'s "quoted" \\ ; -- 雪';
const INSERT_ITEM = "insert into items (id, name) values ($1, $2)";
const ADD = "update accounts set balance = balance + $1 where id = $2";
const WORKERS = 200;
const ROUNDS = 3;
const LISTENERS = 8;
const SESSIONS = 12;

function range(length: number, first = 0): number[] {
  return Array.from({ length }, (_, index) => first + index);
}

async function crud(client: Client): Promise<void> {
  assert.equal(await client.execute("insert into items values ($1, $2, $3)", 1, AWKWARD, null), 1);
  assert.equal(await query(client, "select * from items where id = $1", 1), `1|${AWKWARD}|null`);
  const items = range(99, 2).map((id) => [id, `item ${id}`]);
  await client.executeMany(INSERT_ITEM, items);
  assert.equal(await client.execute("update items set note = $1 where id > $2", "high", 90), 10);
  assert.equal(await client.execute("delete from items where id between $1 and $2", 2, 98), 97);
  await expectError("23505", client.execute(INSERT_ITEM, 1, "again"));
  const clashing = [200, 1, 201].map((id) => [id, "more"]);
  const batch = client.transaction((tx) => tx.executeMany(INSERT_ITEM, clashing));
  await expectError("23505", batch);
  const left = await query(client, "select * from items where id > $1 order by id", 1);
  assert.equal(left, "99|item 99|high\n100|item 100|high");
  await client.crudThroughModels?.();
}

async function transactions(client: Client, other: Client): Promise<void> {
  await client.transaction(async (tx) => {
    await tx.execute(ADD, -30, 1);
    const nested = tx.savepoint(async (inner) => {
      const overdraft = inner.execute(ADD, -500, 1);
      await expectError("23514", overdraft);
      await expectError("25P02", inner.rows("select * from balances"));
      await overdraft;
    });
    await expectError("23514", nested);
    await tx.execute(ADD, 30, 2);
    assert.equal(await query(tx, "select * from balances"), "70 30");
    assert.equal(await query(other, "select * from balances"), "100 0");
    await tx.execute("set app.tenant = 'kept'");
  });
  const undone = client.transaction(async (tx) => {
    await tx.execute("set app.tenant = 'undone'");
    await tx.execute(ADD, 500, 2);
    await tx.execute(ADD, -500, 1);
  });
  await expectError("23514", undone);
  assert.equal(await query(other, "select * from balances, tenant"), "70 30|");
  await onAnotherServer(client, async () => assert.equal(await query(client, "select * from tenant"), "kept"));
}

async function prepared(client: Client, other: Client, driver: Driver): Promise<void> {
  const ask = async (on: Client, sql: string, value: Value) => asText(await (on.prepared ?? on.rows)(sql, value));
  const doubled = "select $1::int * 2 as doubled, is_named()";
  const shape = "select * from shapes where id = $1";
  const named = client.prepared ? 1 : 0;
  for (const n of range(8)) {
    assert.equal(await ask(client, doubled, n), `${n * 2}|${named}`);
    assert.equal(await ask(other, "select $1::text || '!' as shout", `n${n}`), `n${n}!`);
    assert.equal(await ask(client, shape, 1), "1|square");
  }
  await onAnotherServer(client, async () => assert.equal(await ask(client, doubled, 21), `42|${named}`));
  await other.execute("alter table shapes add sides int default 4");
  assert.equal(await ask(other, shape, 1), "1|square|4");
  if (driver.staleError) {
    await expectError(driver.staleError, ask(client, shape, 1));
  } else {
    assert.equal(await ask(client, shape, 1), "1|square|4");
  }
}

async function concurrent(shared: Client, observer: Client, driver: Driver): Promise<void> {
  const connections = range(WORKERS).map(() => (driver.sharedPool ? shared : driver.connect(plain)));
  // In session mode a client that waited for the others would keep a server from them.
  if (transactionMode) {
    await Promise.all(connections);
  }
  const workers = connections.map(async (connection, worker) => {
    const client = await connection;
    for (const round of range(ROUNDS)) {
      await work(client, worker, round);
    }
    if (client !== shared) {
      await client.close();
    }
  });
  await Promise.all(workers);
  assert.equal(await query(observer, "select * from ledger_totals"), "1200|600|600");
  assert.equal(Math.max(Number(await query(observer, "select * from ledger_backends")), poolSize), poolSize);
}

async function work(client: Client, worker: number, round: number): Promise<void> {
  assert.equal(await query(client, "select $1::int as w, $2::int as r", worker, round), `${worker}|${round}`);
  await client.transaction(async (tx) => {
    const entries = range(2, 2 * round).map((entry) => [worker, entry]);
    await tx.executeMany("insert into ledger values ($1, $2)", entries);
    assert.equal(await query(tx, "select count(*) from ledger where worker = $1", worker), `${2 * round + 2}`);
  });
}

async function tenants(outsider: Client, _other: Client, driver: Driver): Promise<void> {
  await outsider.execute("alter table documents force row level security");
  const sessions = await Promise.all(range(SESSIONS).map(() => driver.connect(plain)));
  for (const round of range(ROUNDS)) {
    await inParallel(sessions, round * SESSIONS, (session, tenant) => session.rows("select set_tenant($1)", tenant));
    await inParallel(sessions, round * SESSIONS, async (session, tenant) => {
      assert.equal(await query(session, "select title from documents"), `for ${tenant}`);
    });
  }
  assert.equal(await query(outsider, "select title from documents"), "");
  await Promise.all(sessions.map((session) => session.close()));
}

async function lastid(outsider: Client, _other: Client, driver: Driver): Promise<void> {
  const sessions = await Promise.all(range(SESSIONS).map(() => driver.connect(plain)));
  await inParallel(sessions, 0, (session, ticket) =>
    session.execute("insert into orders (ticket) values ($1)", ticket),
  );
  await inParallel(sessions, 0, async (session, ticket) => {
    const answer = query(session, ticket % 2 ? "select lastval()" : "select currval('orders_id_seq')");
    await answer.then(
      async (id) => assert.equal(id, await query(session, "select id from orders where ticket = $1", ticket)),
      (failure) => (transactionMode ? expectError("55000", answer) : Promise.reject(failure)),
    );
  });
  await expectError("55000", outsider.rows("select lastval()"));
  await Promise.all(sessions.map((session) => session.close()));
}

async function cancel(client: Client, other: Client): Promise<void> {
  assert.ok(client.cancellable);
  const observer = await bystander();
  await observer.rows("select reset_gates()");
  const endless = client.cancellable("select await_gate(1)");
  const spared = query(other, "select await_gate(2)");
  await until(async () => (await query(observer, "select * from gate_state")) === "2|0");
  endless.cancel();
  await expectError("57014", endless.outcome);
  await observer.execute("insert into gates values (2)");
  assert.equal(await spared, "2");
  assert.equal(await query(client, "select * from gate_state"), "0|1");
  await observer.close();
}

async function copy(client: Client): Promise<void> {
  assert.ok(client.copyIn && client.copyOut);
  const data = range(20_000, 1).reduce((text, n) => `${text}${n}\trow ${n}\n`, "");
  await expectError("22P02", client.copyIn("copied", `1\tgood\nbad\trow\n${data}`));
  await client.copyIn("copied", data);
  assert.equal(await client.copyOut("select * from copied order by id"), data);
}

async function million(client: Client): Promise<void> {
  const rows = (await client.rows("select * from million")) as { n: number; label: string }[];
  assert.equal(rows.length, 1_000_000);
  const wrong = rows.find(({ n, label }, index) => n !== index + 1 || label !== `row ${n}`);
  assert.equal(wrong, undefined);
}

async function listen(sender: Client, _other: Client, driver: Driver): Promise<void> {
  const subscribe = async () => {
    const client = await driver.connect(plain);
    assert.ok(client.listen);
    const heard: string[] = [];
    const leaveNews = await client.listen("news", (payload) => heard.push(`news ${payload}`));
    await client.listen("sport", (payload) => heard.push(`sport ${payload}`));
    return { client, heard, leaveNews };
  };
  const listeners = await Promise.all(range(LISTENERS).map(subscribe));
  const undone = sender.transaction(async (tx) => {
    await tx.rows("select announce('news', 'undone')");
    await tx.execute(ADD, -500, 1);
  });
  await expectError("23514", undone);
  await sender.rows("select announce('news', $1)", "first");
  await sender.rows("select announce('news', $1)", AWKWARD);
  await until(() => listeners.every(({ heard }) => heard.length >= 2));
  await Promise.all(listeners.map(({ leaveNews }) => leaveNews()));
  await sender.rows("select announce('news', 'unheard')");
  await sender.rows("select announce('sport', 'last')");
  for (const { client, heard } of listeners) {
    await until(() => heard.length >= 3);
    assert.deepEqual(heard, ["news first", `news ${AWKWARD}`, "sport last"]);
    assert.equal(await query(client, "select 1"), "1");
    await client.close();
  }
}

async function tls(client: Client, other: Client, driver: Driver): Promise<void> {
  assert.equal(await query(client, "select * from encrypted"), "1");
  const large = AWKWARD.repeat(40_000);
  assert.ok((await query(client, "select $1::text", large)) === large, "the large value came back changed");
  if (client.cancellable) {
    await cancel(client, other);
  }
  await assert.rejects(async () => (await driver.connect(untrusted)).rows("select 1"), /certificate/);
}

const scenarios: Record<string, (client: Client, other: Client, driver: Driver) => Promise<void>> = {
  crud,
  transactions,
  prepared,
  concurrent,
  tenants,
  lastid,
  cancel,
  copy,
  million,
  listen,
  tls,
};

export async function run(name: string, driver: Driver): Promise<void> {
  const scenario = scenarios[name] ?? assert.fail(`no scenario is called ${name}`);
  const target = name === "tls" ? trusted : plain;
  const client = await driver.connect(target);
  const other = await driver.connect(target);
  await scenario(client, other, driver);
  await client.close();
  await other.close();
}
