"""SQLAlchemy 2 on psycopg, with its default pool. Cancel, COPY and notifications go through its driver_connection."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import sqlalchemy
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from checks import expect, expect_error
from client import Row, as_text
from psycopg_client import Psycopg


class Base(DeclarativeBase):
    pass


class Item(Base):
    __tablename__ = "items"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    name: Mapped[str]
    note: Mapped[str | None]


ENGINES: dict[str, sqlalchemy.Engine] = {}


def statement(sql: str) -> sqlalchemy.TextClause:
    return sqlalchemy.text(re.sub(r"\$(\d)", r":p\1", sql))


def named(values: Row) -> dict[str, object]:
    return {f"p{number}": value for number, value in enumerate(values, start=1)}


class SqlAlchemy(Psycopg):
    """A connection borrowed from the engine. As SQLAlchemy has it by default, every statement is in a transaction."""

    pooled = True

    def __init__(self, target: str) -> None:
        if target not in ENGINES:
            ENGINES[target] = sqlalchemy.create_engine(target.replace("postgresql:", "postgresql+psycopg:"))
        self.borrowed = ENGINES[target].connect()
        self.connection = self.borrowed.connection.driver_connection
        self.notifications = []

    @staticmethod
    def dispose_pools() -> None:
        while ENGINES:
            ENGINES.popitem()[1].dispose()

    @contextmanager
    def begun(self) -> Iterator[sqlalchemy.Connection]:
        if self.borrowed.in_transaction():
            yield self.borrowed
        else:
            with self.borrowed.begin():
                yield self.borrowed

    def query(self, sql: str, *values: object) -> str:
        with self.begun() as connection:
            return as_text(connection.execute(statement(sql), named(values)))

    def execute(self, sql: str, *values: object) -> int:
        with self.begun() as connection:
            return connection.execute(statement(sql), named(values)).rowcount

    def execute_many(self, sql: str, rows: Sequence[Row]) -> None:
        with self.begun() as connection:
            connection.execute(statement(sql), [named(row) for row in rows])

    def transaction(self) -> sqlalchemy.Transaction:
        return self.borrowed.begin_nested() if self.borrowed.in_transaction() else self.borrowed.begin()

    def stream(self, sql: str, *values: object) -> Iterable[Row]:
        """Reads from a server-side cursor."""
        with self.begun() as connection:
            for rows in connection.execute(statement(sql).execution_options(yield_per=10_000)).partitions():
                yield from rows

    def copy_in(self, table: str, data: str) -> None:
        with self.begun():
            super().copy_in(table, data)

    def copy_out(self, query: str) -> str:
        with self.begun():
            return super().copy_out(query)

    def listen(self, channel: str) -> None:
        self.borrowed.execution_options(isolation_level="AUTOCOMMIT")
        super().listen(channel)

    def close(self) -> None:
        self.borrowed.close()

    def crud_through_models(self) -> None:
        engine = self.borrowed.engine
        expect([column["name"] for column in sqlalchemy.inspect(engine).get_columns("items")], ["id", "name", "note"])
        with Session(engine) as session:
            session.add_all(Item(id=n, name=f"model {n}") for n in (301, 302, 303))
            session.commit()
            session.get_one(Item, 301).note = "changed"
            session.delete(session.get_one(Item, 302))
            session.commit()
            with expect_error("23505"), session.begin():
                session.add(Item(id=1, name="again"))
            items = session.scalars(sqlalchemy.select(Item).where(Item.id > 300).order_by(Item.id))
            expect([(item.name, item.note) for item in items], [("model 301", "changed"), ("model 303", None)])
