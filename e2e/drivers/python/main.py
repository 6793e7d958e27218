"""main.py DRIVER SCENARIO...: runs the scenarios in order, up to the first that fails."""

import importlib
import os
import sys
import threading
import traceback

import dump_scenarios
import scenarios

# Imported on demand, so that no driver pays for loading the others.
CLIENTS = {
    "psycopg": ("psycopg_client", "Psycopg"),
    "psycopg-pipeline": ("psycopg_client", "Pipeline"),
    "asyncpg": ("asyncpg_client", "Asyncpg"),
    "sqlalchemy": ("sqlalchemy_client", "SqlAlchemy"),
    "psql": ("psql_client", "Psql"),
}


def fail(error: BaseException | None) -> None:
    """Ends the process from any thread, without waiting for the others."""
    traceback.print_exception(error)
    os._exit(1)


def main(driver: str, *names: str) -> None:
    sys.excepthook = lambda _kind, error, _trace: fail(error)
    threading.excepthook = lambda failure: fail(failure.exc_value)
    for name in names:
        if driver == "pg_dump":
            dump_scenarios.run(name)
        else:
            module, client = CLIENTS[driver]
            scenarios.run(name, getattr(importlib.import_module(module), client))
        print("passed", name, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
