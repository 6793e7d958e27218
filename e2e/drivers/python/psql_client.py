"""psql, fed a script through a pipe."""

import os
import re
import signal
import subprocess
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from client import Client, Row

END = "end of output: "
ERROR = re.compile(r"ERROR:  (\w{5})$")
NOTIFICATION = re.compile(r'Asynchronous notification "(\w+)" with payload "(.*)" received from server process')


class ServerError(Exception):
    def __init__(self, sqlstate: str) -> None:
        super().__init__(sqlstate)
        self.sqlstate = sqlstate


def literal(value: object) -> str:
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return "null" if value is None else str(value)


def filled(sql: str, values: Row) -> str:
    return re.sub(r"\$(\d)", lambda number: literal(values[int(number[1]) - 1]), sql) + ";"


class Psql(Client):
    def __init__(self, target: str) -> None:
        self.target = target
        self.notifications: list[str] = []
        self.statements: dict[str, str] = {}
        self.depth = 0
        self.row_count = 0
        self.launch()

    def launch(self) -> None:
        self.process = subprocess.Popen(
            [os.environ["DRIVERS_BIN"] + "/psql", "-XqAt", "-P", "null=null", "-v", "VERBOSITY=sqlstate", self.target],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            env=os.environ | {"LC_ALL": "C", "PGCLIENTENCODING": "UTF8"},
        )
        self.run("")

    def run(self, script: str) -> list[str]:
        """The lines that the script prints, apart from notifications. The first error is raised."""
        self.process.stdin.write(f"{script}\n\\echo '{END}':ROW_COUNT\n")
        self.process.stdin.flush()
        lines, errors = [], []
        for line in self.process.stdout:
            if line.startswith(END):
                self.row_count = int(line[len(END) :]) if line[len(END)].isdigit() else 0
                break
            if error := ERROR.match(line):
                errors.append(error[1])
            elif notification := NOTIFICATION.match(line):
                self.notifications.append(f"{notification[1]} {notification[2]}")
            elif not line.startswith("NOTICE:  "):
                lines.append(line.removesuffix("\n"))
        else:
            if errors != ["57014"]:
                raise ConnectionError("psql ended: " + "\n".join(errors + lines))
            # An interrupt ends a script, so the scenario goes on with another psql.
            self.close()
            self.launch()
        if errors:
            raise ServerError(errors[0])
        return lines

    def query(self, sql: str, *values: object) -> str:
        return "\n".join(self.run(filled(sql, values)))

    def execute(self, sql: str, *values: object) -> int:
        self.run(filled(sql, values))
        return self.row_count

    def execute_many(self, sql: str, rows: Sequence[Row]) -> None:
        # A \; joins statements into one message.
        self.run("\\;".join(filled(sql, row).removesuffix(";") for row in rows) + ";")

    def prepared(self, sql: str, *values: object) -> str:
        if sql not in self.statements:
            self.statements[sql] = f"s{len(self.statements)}"
            self.run(f"{sql} \\parse {self.statements[sql]}")
        return "\n".join(self.run(f"\\bind_named {self.statements[sql]} {' '.join(map(literal, values))} \\g"))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        nested = self.depth > 0
        self.run("savepoint nested;" if nested else "begin;")
        self.depth += 1
        try:
            yield
        except Exception:
            self.run("rollback to nested;" if nested else "rollback;")
            raise
        finally:
            self.depth -= 1
        self.run("release nested;" if nested else "commit;")

    def stream(self, sql: str) -> Iterable[Row]:
        return (line.split("|") for line in self.run(sql + ";"))

    def cancel(self) -> None:
        self.process.send_signal(signal.SIGINT)

    def copy_in(self, table: str, data: str) -> None:
        self.run(f"copy {table} from stdin;\n{data}\\.")

    def copy_out(self, query: str) -> str:
        return "".join(line + "\n" for line in self.run(f"copy ({query}) to stdout;"))

    def next_notification(self) -> str:
        # psql looks for notifications only after a statement.
        while not self.notifications:
            self.run("select 1;")
            time.sleep(0.01)
        return self.notifications.pop(0)

    def close(self) -> None:
        self.process.communicate()
