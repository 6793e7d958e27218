"""The scenarios for Python's drivers and psql. docs/drivers.md says what each one shows."""

import threading
from collections.abc import Callable

from checks import await_rows, expect, expect_error, expect_untrusted, in_parallel, on_another_server, start
from client import PLAIN, POOL_SIZE, TLS, TRANSACTION_MODE, UNTRUSTED, Client
from psycopg_client import Psycopg

AWKWARD = 'Zoë\'s "quoted" \\ ; -- 雪'
INSERT_ITEM = "insert into items (id, name) values ($1, $2)"
ADD = "update accounts set balance = balance + $1 where id = $2"
WORKERS = 200
ROUNDS = 3
LISTENERS = 8
SESSIONS = 12


def crud(client: Client, _other: Client) -> None:
    expect(client.execute("insert into items values ($1, $2, $3)", 1, AWKWARD, None), 1)
    expect(client.query("select * from items where id = $1", 1), f"1|{AWKWARD}|null")
    client.execute_many(INSERT_ITEM, [(n, f"item {n}") for n in range(2, 101)])
    expect(client.execute("update items set note = $1 where id > $2", "high", 90), 10)
    expect(client.execute("delete from items where id between $1 and $2", 2, 98), 97)
    with expect_error("23505"):
        client.execute(INSERT_ITEM, 1, "again")
    with expect_error("23505"), client.transaction():
        client.execute_many(INSERT_ITEM, [(200, "new"), (1, "again"), (201, "skipped")])
    expect(client.query("select * from items where id > $1 order by id", 1), "99|item 99|high\n100|item 100|high")
    if through_models := getattr(client, "crud_through_models", None):
        through_models()


def transactions(client: Client, other: Client) -> None:
    with client.transaction():
        client.execute(ADD, -30, 1)
        with expect_error("25P02"), client.transaction():
            with expect_error("23514"):
                client.execute(ADD, -500, 1)
            client.query("select * from balances")
        client.execute(ADD, 30, 2)
        expect(client.query("select * from balances"), "70 30")
        expect(other.query("select * from balances"), "100 0")
        client.execute("set app.tenant = 'kept'")
    with expect_error("23514"), client.transaction():
        client.execute("set app.tenant = 'undone'")
        client.execute(ADD, 500, 2)
        client.execute(ADD, -500, 1)
    expect(other.query("select * from balances, tenant"), "70 30|")
    with on_another_server(client):
        expect(client.query("select * from tenant"), "kept")


def prepared(client: Client, other: Client) -> None:
    doubled = "select cast($1 as int) * 2, is_named()"
    shape = "select * from shapes where id = $1"
    for n in range(8):
        expect(client.prepared(doubled, n).split("|")[0], str(n * 2))
        expect(other.prepared("select cast($1 as text) || '!'", f"n{n}"), f"n{n}!")
        expect(client.prepared(shape, 1), "1|square")
    with on_another_server(client):
        expect(client.prepared(doubled, 21), "42|1")
    other.execute("alter table shapes add sides int default 4")
    expect(other.prepared(shape, 1), "1|square|4")
    if client.stale_error:
        with expect_error(client.stale_error):
            client.prepared(shape, 1)
    else:
        expect(client.prepared(shape, 1), "1|square|4")


def concurrent(observer: Client, _other: Client) -> None:
    connect = type(observer)
    # In session mode a client that waited for the others would keep a server from them.
    connected = threading.Barrier(WORKERS if TRANSACTION_MODE and not observer.pooled else 1)

    def work(worker: int) -> None:
        with connect(PLAIN) as client:
            connected.wait()
            for turn in range(ROUNDS):
                expect(client.query("select cast($1 as int), cast($2 as int)", worker, turn), f"{worker}|{turn}")
                with client.transaction():
                    entries = [(worker, 2 * turn), (worker, 2 * turn + 1)]
                    client.execute_many("insert into ledger values ($1, $2)", entries)
                    expect(client.query("select count(*) from ledger where worker = $1", worker), str(2 * turn + 2))

    for thread in [start(work, worker) for worker in range(WORKERS)]:
        thread.join()
    expect(observer.query("select * from ledger_totals"), "1200|600|600")
    expect(max(int(observer.query("select * from ledger_backends")), POOL_SIZE), POOL_SIZE)


def tenants(outsider: Client, _other: Client) -> None:
    def read(session: Client, tenant: int) -> None:
        expect(session.query("select title from documents"), f"for {tenant}")

    outsider.execute("alter table documents force row level security")
    sessions = [type(outsider)(PLAIN) for _ in range(SESSIONS)]
    for first in range(0, ROUNDS * SESSIONS, SESSIONS):
        in_parallel(sessions, first, lambda session, tenant: session.query("select set_tenant($1)", tenant))
        in_parallel(sessions, first, read)
    expect(outsider.query("select title from documents"), "")
    for session in sessions:
        session.close()


def lastid(outsider: Client, _other: Client) -> None:
    def insert(session: Client, ticket: int) -> None:
        session.execute("insert into orders (ticket) values ($1)", ticket)

    def ask(session: Client, ticket: int) -> None:
        try:
            told = session.query("select lastval()" if ticket % 2 else "select currval('orders_id_seq')")
        except Exception:
            if not TRANSACTION_MODE:
                raise
            with expect_error("55000"):
                raise
        else:
            expect(told, session.query("select id from orders where ticket = $1", ticket))

    sessions = [type(outsider)(PLAIN) for _ in range(SESSIONS)]
    in_parallel(sessions, 0, insert)
    in_parallel(sessions, 0, ask)
    with expect_error("55000"):
        outsider.query("select lastval()")
    for session in sessions:
        session.close()


def cancel(client: Client, bystander: Client) -> None:
    def be_cancelled() -> None:
        with expect_error(client.cancel_error):
            client.query("select await_gate(1)")

    with Psycopg(PLAIN) as observer:
        observer.query("select reset_gates()")
        cancelled = start(be_cancelled)
        spared = start(lambda: expect(bystander.query("select await_gate(2)"), "2"))
        await_rows(observer, "select * from gate_state", "2|0")
        client.cancel()
        cancelled.join()
        await_rows(observer, "select cancelled from gate_state", "1")
        observer.execute("insert into gates values (2)")
        spared.join()
    expect(client.query("select * from gate_state"), "0|1")


def copy(client: Client, _other: Client) -> None:
    data = "".join(f"{n}\trow {n}\n" for n in range(1, 20_001))
    with expect_error("22P02"):
        client.copy_in("copied", "1\tgood\nbad\trow\n" + data)
    client.copy_in("copied", data)
    expect(client.copy_out("select * from copied order by id"), data)


def million(client: Client, _other: Client) -> None:
    count = 0
    for count, (n, label) in enumerate(client.stream("select * from million"), start=1):
        if str(n) != str(count) or label != f"row {count}":
            raise AssertionError(f"row {count} is {n}|{label}")
    expect(count, 1_000_000)


def listen(sender: Client, _other: Client) -> None:
    listeners = [type(sender)(PLAIN) for _ in range(LISTENERS)]
    for listener in listeners:
        listener.listen("news")
    with expect_error("23514"), sender.transaction():
        sender.query("select announce('news', 'undone')")
        sender.execute(ADD, -500, 1)
    sender.query("select announce('news', $1)", "first")
    sender.query("select announce('news', $1)", AWKWARD)
    for listener in listeners:
        expect(listener.next_notification(), "news first")
        expect(listener.next_notification(), f"news {AWKWARD}")
        listener.listen("sport")
        listener.unlisten("news")
    sender.query("select announce('news', 'unheard')")
    sender.query("select announce('sport', 'last')")
    for listener in listeners:
        expect(listener.next_notification(), "sport last")
        expect(listener.query("select 1"), "1")
        listener.close()


def tls(client: Client, other: Client) -> None:
    expect(client.query("select * from encrypted"), "1")
    large = AWKWARD * 40_000
    expect(client.query("select cast($1 as text)", large), large)
    cancel(client, other)
    with expect_untrusted():
        type(client)(UNTRUSTED)


SCENARIOS: dict[str, Callable[[Client, Client], None]] = {
    scenario.__name__: scenario
    for scenario in (crud, transactions, prepared, concurrent, tenants, lastid, cancel, copy, million, listen, tls)
}


def run(name: str, connect: Callable[[str], Client]) -> None:
    target = TLS if name == "tls" else PLAIN
    with connect(target) as client, connect(target) as other:
        SCENARIOS[name](client, other)
    if dispose := getattr(client, "dispose_pools", None):
        dispose()
