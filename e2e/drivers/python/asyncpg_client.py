"""asyncpg, which prepares every statement. All connections share one event loop, as they do in an application."""

import asyncio
import io
import queue
import threading
from collections.abc import Coroutine, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import asyncpg

from client import Client, Row, as_text

T = TypeVar("T")

LOOP = asyncio.new_event_loop()
threading.Thread(target=LOOP.run_forever, daemon=True).start()


class Asyncpg(Client):
    # Cancelling the task sends the request. The scenario sees on the server that it arrived.
    cancel_error = "CancelledError"
    stale_error = None

    def __init__(self, target: str) -> None:
        self.connection = self.wait(asyncpg.connect(target))
        self.notifications: queue.Queue[str] = queue.Queue()

    def wait(self, step: Coroutine[Any, Any, T]) -> T:
        self.running = asyncio.run_coroutine_threadsafe(step, LOOP)
        return self.running.result()

    def query(self, sql: str, *values: object) -> str:
        return as_text(self.wait(self.connection.fetch(sql, *values)))

    def execute(self, sql: str, *values: object) -> int:
        count = self.wait(self.connection.execute(sql, *values)).split()[-1]
        return int(count) if count.isdigit() else 0

    def execute_many(self, sql: str, rows: Sequence[Row]) -> None:
        self.wait(self.connection.executemany(sql, rows))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        transaction = self.connection.transaction()
        self.wait(transaction.start())
        try:
            yield
        except Exception:
            self.wait(transaction.rollback())
            raise
        self.wait(transaction.commit())

    def stream(self, sql: str) -> Iterable[Row]:
        """Reads from a suspended portal."""

        async def open_cursor() -> asyncpg.cursor.Cursor:
            return await self.connection.cursor(sql)

        with self.transaction():
            cursor = self.wait(open_cursor())
            while rows := self.wait(cursor.fetch(10_000)):
                yield from rows

    def cancel(self) -> None:
        self.running.cancel()

    def copy_in(self, table: str, data: str) -> None:
        self.wait(self.connection.copy_to_table(table, source=io.BytesIO(data.encode())))

    def copy_out(self, query: str) -> str:
        output = io.BytesIO()
        self.wait(self.connection.copy_from_query(query, output=output))
        return output.getvalue().decode()

    def listen(self, channel: str) -> None:
        self.wait(self.connection.add_listener(channel, self.on_notification))

    def on_notification(self, _connection: object, _sender: int, channel: str, payload: str) -> None:
        self.notifications.put(f"{channel} {payload}")

    def next_notification(self) -> str:
        return self.notifications.get()

    def close(self) -> None:
        self.wait(self.connection.close())
