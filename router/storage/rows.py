"""Many rows in one statement, from plain tuples.

The ORM's bulk calls spend far longer building a row than the database does storing it. `executemany`
is no better beside a busy event loop, since it gives up the GIL once per row. Values go in as the
driver takes them: JSON as text, and times as `Transaction.db_now` gives them.
"""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import chain
from typing import Any

from django.db import connection, models

Row = Sequence[object]

_PARAMETERS_PER_STATEMENT = 4_000

_direct = threading.local()


class Columns:
    """Some columns of a table, named by their fields, in the order in which rows give them."""

    def __init__(self, model: type[models.Model], *names: str) -> None:
        by_name = {field.name: field for field in model._meta.concrete_fields}
        self.fields = [by_name[name] for name in names]
        self.table = model._meta.db_table
        self.columns = [f'"{field.column}"' for field in self.fields]
        self._insert = f"INSERT INTO {self.table} ({', '.join(self.columns)}) VALUES "
        self._slots = f"({','.join(['%s'] * len(names))})"

    def insert(self, rows: Sequence[Row]) -> None:
        """Columns that are left out must be nullable or have a `db_default`."""
        self._execute(self._insert, rows, "")

    def accumulate(self, rows: Sequence[Row], *, keys: int) -> None:
        """Adds to the row that has the first `keys` values, or inserts it. A key may appear only once."""
        self._execute(self._insert, rows, _on_conflict(self, keys, adding=True))

    def replace(self, rows: Sequence[Row]) -> None:
        """Inserts, or overwrites the row that has the first value. A key may appear only once."""
        self._execute(self._insert, rows, _on_conflict(self, 1, adding=False))

    def update(self, rows: Sequence[Row], *, adding: Sequence[str] = ()) -> None:
        """Updates by the first column; fields in `adding` grow by their value. A key may appear only once."""
        if len(rows) == 1:  # a join would take longer to set up than this takes in all
            execute(_update_one(self, tuple(adding)), (*rows[0][1:], rows[0][0]))
        elif rows:
            match = f") AS given WHERE {self.table}.{self.columns[0]} = given.column1"
            self._execute(_update_many(self, tuple(adding)), rows, match)

    def _execute(self, head: str, rows: Sequence[Row], tail: str) -> None:
        step = _PARAMETERS_PER_STATEMENT // len(self.columns)
        for start in range(0, len(rows), step):
            chunk = rows[start : start + step]
            execute(head + ",".join([self._slots] * len(chunk)) + tail, list(chain.from_iterable(chunk)))


@cache
def _on_conflict(target: Columns, keys: int, *, adding: bool) -> str:
    changes = ", ".join(
        f"{name} = {target.table}.{name} + excluded.{name}" if adding else f"{name} = excluded.{name}"
        for name in target.columns[keys:]
    )
    return f" ON CONFLICT ({', '.join(target.columns[:keys])}) DO UPDATE SET {changes}"


@cache
def _update_one(target: Columns, adding: tuple[str, ...]) -> str:
    return f"{_setting(target, adding, ['%s'] * len(target.fields))} WHERE {target.columns[0]} = %s"


@cache
def _update_many(target: Columns, adding: tuple[str, ...]) -> str:
    values = [f"given.column{place}" for place in range(1, len(target.fields) + 1)]
    if connection.vendor == "postgresql":
        casts = zip(values, target.fields, strict=True)
        values = [f"CAST({value} AS {field.cast_db_type(connection)})" for value, field in casts]
    return f"{_setting(target, adding, values)} FROM (VALUES "


def _setting(target: Columns, adding: tuple[str, ...], values: list[str]) -> str:
    changes = [
        f"{column} = {column} + {value}" if field.name in adding else f"{column} = {value}"
        for field, column, value in zip(target.fields, target.columns, values, strict=True)
    ]
    return f"UPDATE {target.table} SET {', '.join(changes[1:])}"


@contextmanager
def straight_to_the_driver() -> Iterator[None]:
    """This thread's raw SQL skips Django's SQLite cursor, which costs more than a small statement."""
    _direct.driver = connection.connection if connection.vendor == "sqlite" else None
    try:
        yield
    finally:
        _direct.driver = None


def execute(sql: str, parameters: Sequence[Any] = ()) -> None:
    select(sql, parameters)


def select(sql: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    driver: sqlite3.Connection | None = getattr(_direct, "driver", None)
    if driver is None:
        with connection.cursor() as cursor:
            cursor.execute(sql, parameters)
            return list(cursor.fetchall()) if cursor.description else []
    try:
        return driver.execute(sql.replace("%s", "?"), parameters).fetchall()
    except sqlite3.Error:
        with connection.wrap_database_errors:
            raise


def among(ids: Sequence[int]) -> str:
    """The list for an `IN`, written out because ids may outnumber the parameters that SQLite allows."""
    return f"({','.join([str(int(each)) for each in ids]) or 'NULL'})"
