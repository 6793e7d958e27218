"""The scenarios for pg_dump and pg_restore, which run three jobs each. Both go through the pooler."""

import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable

from checks import await_rows, expect, expect_untrusted, start
from client import PLAIN, TLS, UNTRUSTED
from psycopg_client import Psycopg

TABLES = 6


def tool(name: str, *arguments: str) -> subprocess.Popen[str]:
    return subprocess.Popen([f"{os.environ['DRIVERS_BIN']}/{name}", *arguments], stderr=subprocess.PIPE, text=True)


def finish(process: subprocess.Popen[str]) -> None:
    _, errors = process.communicate()
    if process.returncode != 0 or errors:
        raise RuntimeError(f"{process.args[0]} ended with status {process.returncode}:\n{errors}")


def round_trip(source: Psycopg, target: str, name: str, *choices: str) -> Psycopg:
    """Copies the database into a new one, and connects to that."""
    source.execute(f"create database restored_{name}")
    suffix = f"{'&' if '?' in target else '?'}dbname=restored_{name}"
    with tempfile.TemporaryDirectory() as directory:
        finish(tool("pg_dump", "--format=directory", "--jobs=3", "--no-sync", "-Z0", "-f", directory, *choices, target))
        finish(tool("pg_restore", "--jobs=3", "--dbname", target + suffix, directory))
    restored = Psycopg(target + suffix)
    # Both programs empty their search_path.
    for client in (source, restored):
        expect(client.query("show search_path"), '"$user", public')
    return restored


def contents(client: Psycopg, table: str) -> str:
    return client.query(f"select count(*), sum(hashtext(t::text)) from {table} t")


def create_tables(source: Psycopg, schema: str, rows: int) -> list[str]:
    """Tables in a chain of foreign keys, so that the restore's jobs depend on each other."""
    tables = [f"{schema}.t{number}" for number in range(TABLES)]
    source.execute(f"create schema {schema}")
    for number, table in enumerate(tables):
        reference = f"references {tables[number - 1]}" if number else ""
        source.execute(f"create table {table} (id int primary key {reference}, amount int, label text)")
        source.execute(f"insert into {table} select n, 0, md5('{table}' || n) from generate_series(1, {rows}) n")
    return tables


def transactions(source: Psycopg) -> None:
    """The jobs share one snapshot: while a writer adds to every table at once, the copies of them all agree."""
    tables = create_tables(source, "moving", 1000)
    done = threading.Event()

    def write() -> None:
        with Psycopg(PLAIN) as writer:
            while not done.wait(0.002):
                writer.execute(";".join(f"update {table} set amount = amount + 1 where id = 1" for table in tables))

    writing = start(write)
    await_rows(source, f"select amount > 0 from {tables[0]} where id = 1", "True")
    with round_trip(source, PLAIN, "transactions", "--schema=moving") as restored:
        amounts = {int(restored.query(f"select amount from {table} where id = 1")) for table in tables}
    done.set()
    writing.join()
    expect((len(amounts), min(amounts) > 0), (1, True))


def cancel(source: Psycopg) -> None:
    """A backend that waits for a lock does not notice that its client has gone, so only the cancel can end the wait."""
    waiting = "select count(*) from pg_stat_activity where datname = current_database() and wait_event = 'relation'"
    with Psycopg(PLAIN) as holder, holder.transaction():
        holder.execute("lock table items")
        dump = tool("pg_dump", "--table=items", "-f", os.devnull, PLAIN)
        await_rows(source, waiting, "1")
        dump.send_signal(signal.SIGINT)
        expect("terminated by user" in dump.communicate()[1], True)
        await_rows(source, waiting, "0")


def copy(source: Psycopg, target: str = PLAIN, name: str = "copy") -> None:
    """The whole database. To dump its functions, pg_dump 15 and later use SQL PREPARE."""
    tables = create_tables(source, name, 5000)
    definitions = f"""
        select string_agg(definition, ' ' order by definition) from (
            select pg_get_constraintdef(oid) from pg_constraint where connamespace = '{name}'::regnamespace
            union all select pg_get_functiondef(oid) from pg_proc where pronamespace = 'public'::regnamespace
        ) as found (definition)"""
    with round_trip(source, target, name) as restored:
        expect(restored.query(definitions), source.query(definitions))
        for table in tables:
            expect(contents(restored, table), contents(source, table))


def million(source: Psycopg) -> None:
    source.execute("create unlogged table large as select * from million")
    with round_trip(source, PLAIN, "million", "--table=large") as restored:
        found = contents(restored, "large")
    expect(found, contents(source, "large"))
    expect(found.split("|")[0], "1000000")
    source.execute("drop table large")


def tls(source: Psycopg) -> None:
    copy(source, TLS, "tls")
    with expect_untrusted():
        finish(tool("pg_dump", "-f", os.devnull, UNTRUSTED))


SCENARIOS: dict[str, Callable[[Psycopg], None]] = {
    scenario.__name__: scenario for scenario in (transactions, cancel, copy, million, tls)
}


def run(name: str) -> None:
    with Psycopg(PLAIN) as source:
        SCENARIOS[name](source)
