"""Where to connect, and what the scenarios ask of a driver."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Self

TRANSACTION_MODE = os.environ["DRIVERS_MODE"] == "transaction"
POOL_SIZE = int(os.environ["DRIVERS_POOL_SIZE"])

# A target is a URL. What it leaves out comes from libpq's variables, which all these drivers read.
PLAIN = "postgresql://"
TLS, UNTRUSTED = (
    f"postgresql://{os.environ['PGHOST']}:{os.environ['DRIVERS_TLS_PORT']}"
    f"?sslmode=verify-full&sslrootcert={os.environ[authority]}"
    for authority in ("DRIVERS_CA", "DRIVERS_OTHER_CA")
)

Row = Sequence[object]


def as_text(rows: Iterable[Row]) -> str:
    return "\n".join("|".join("null" if value is None else str(value) for value in row) for row in rows)


class Client(ABC):
    """One session, made from a target. Statements number their parameters $1, $2 and so on, in order."""

    # What a caller sees of a cancel, and of a statement whose table has changed. None is a silent retry.
    cancel_error = "57014"
    stale_error: str | None = "0A000"
    # Whether a session is borrowed from a pool of the driver's own.
    pooled = False

    @abstractmethod
    def query(self, sql: str, *values: object) -> str:
        """The rows, one a line, with | between values."""

    @abstractmethod
    def execute(self, sql: str, *values: object) -> int:
        """The number of rows changed."""

    @abstractmethod
    def execute_many(self, sql: str, rows: Sequence[Row]) -> None: ...

    @abstractmethod
    def transaction(self) -> AbstractContextManager[object]:
        """Commits, or rolls back on an exception. Inside another one it is a savepoint."""

    @abstractmethod
    def stream(self, sql: str) -> Iterable[Row]: ...

    @abstractmethod
    def cancel(self) -> None:
        """Cancels the query that another thread is waiting for."""

    @abstractmethod
    def copy_in(self, table: str, data: str) -> None: ...

    @abstractmethod
    def copy_out(self, query: str) -> str: ...

    @abstractmethod
    def next_notification(self) -> str:
        """Its channel, a space and its payload."""

    @abstractmethod
    def close(self) -> None: ...

    def prepared(self, sql: str, *values: object) -> str:
        """As query, through a named statement. Most drivers do that by themselves."""
        return self.query(sql, *values)

    def listen(self, channel: str) -> None:
        self.execute(f"listen {channel}")

    def unlisten(self, channel: str) -> None:
        self.execute(f"unlisten {channel}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_failure: object) -> None:
        self.close()
