"""What the scenarios assert with. Nothing here gives up waiting: the runner has the deadline."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from client import PLAIN, POOL_SIZE, TRANSACTION_MODE, Client
from psycopg_client import Psycopg


def expect(actual: object, expected: object) -> None:
    if actual != expected:
        raise AssertionError(f"got {actual!r:.300}, expected {expected!r:.300}")


@contextmanager
def expect_error(code: str) -> Iterator[None]:
    """The code is a SQLSTATE or, for an error that has none, the name of its class."""
    try:
        yield
    except Exception as error:
        cause = getattr(error, "orig", error)
        if (getattr(cause, "sqlstate", None) or type(cause).__name__) != code:
            raise AssertionError(f"expected {code}") from error
    else:
        raise AssertionError(f"expected {code}, and there was no error")


@contextmanager
def expect_untrusted() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if "certificate verify failed" not in str(error):
            raise
    else:
        raise AssertionError("a certificate from another authority was accepted")


def await_rows(client: Client, sql: str, expected: str) -> None:
    while client.query(sql) != expected:
        time.sleep(0.01)


def start(action: Callable[..., object], *arguments: object) -> threading.Thread:
    """A failure in the thread ends the process."""
    thread = threading.Thread(target=action, args=arguments)
    thread.start()
    return thread


def in_parallel(sessions: list[Client], first: int, action: Callable[[Client, int], object]) -> None:
    """Runs the action on all the sessions at once. It also gets a number for each, counted from the first."""
    for thread in [start(action, session, number) for number, session in enumerate(sessions, first)]:
        thread.join()


@contextmanager
def on_another_server(client: Client) -> Iterator[None]:
    """In transaction mode, has another client hold the server that this one last had."""
    before = client.query("select pg_backend_pid()")
    holder = holder_of(before) if TRANSACTION_MODE else None
    yield
    expect(client.query("select pg_backend_pid()") != before, TRANSACTION_MODE)
    if holder:
        release(holder)


def holder_of(backend: str) -> Client:
    others: list[Client] = []
    while len(others) < POOL_SIZE:
        candidate = Psycopg(PLAIN)
        candidate.execute("begin")
        if candidate.query("select pg_backend_pid()") == backend:
            for other in others:
                release(other)
            return candidate
        others.append(candidate)
    raise AssertionError(f"backend {backend} has left the pool")


def release(holder: Client) -> None:
    holder.execute("rollback")
    holder.close()
