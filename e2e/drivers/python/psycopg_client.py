"""psycopg 3, which prepares a statement once it has run five times."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

import psycopg

from client import Client, Row, as_text


def placeholders(sql: str) -> str:
    return re.sub(r"\$\d", "%s", sql)


class Psycopg(Client):
    def __init__(self, target: str) -> None:
        self.connection = psycopg.connect(target, autocommit=True)
        self.notifications: list[psycopg.Notify] = []

    def query(self, sql: str, *values: object) -> str:
        return as_text(self.stream(sql, *values))

    def execute(self, sql: str, *values: object) -> int:
        return self.connection.execute(placeholders(sql), values or None).rowcount

    def execute_many(self, sql: str, rows: Sequence[Row]) -> None:
        self.connection.cursor().executemany(placeholders(sql), rows)

    def transaction(self) -> AbstractContextManager[object]:
        return self.connection.transaction()

    def stream(self, sql: str, *values: object) -> Iterable[Row]:
        return self.connection.execute(placeholders(sql), values or None).fetchall()

    def cancel(self) -> None:
        self.connection.cancel_safe()

    def copy_in(self, table: str, data: str) -> None:
        with self.connection.cursor().copy(f"copy {table} from stdin") as copy:
            copy.write(data)

    def copy_out(self, query: str) -> str:
        with self.connection.cursor().copy(f"copy ({query}) to stdout") as copy:
            return b"".join(copy).decode()

    def next_notification(self) -> str:
        while not self.notifications:
            self.notifications += self.connection.notifies(stop_after=1)
        first = self.notifications.pop(0)
        return f"{first.channel} {first.payload}"

    def close(self) -> None:
        self.connection.close()


class Pipeline(Psycopg):
    """Every statement in pipeline mode. A query is read after a Flush, before the Sync that ends its block."""

    def execute(self, sql: str, *values: object) -> int:
        with self.connection.pipeline():
            cursor = self.connection.execute(placeholders(sql), values or None)
        return cursor.rowcount

    def execute_many(self, sql: str, rows: Sequence[Row]) -> None:
        with self.connection.pipeline():
            for row in rows:
                self.connection.execute(placeholders(sql), row)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.connection.pipeline(), self.connection.transaction():
            yield

    def stream(self, sql: str, *values: object) -> Iterable[Row]:
        with self.connection.pipeline():
            return super().stream(sql, *values)
