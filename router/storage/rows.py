"""Many rows in one statement, from plain tuples.

The ORM's bulk calls spend far longer building a row than the database does storing it. `executemany`
is no better beside a busy event loop, since it gives up the GIL once per row. Values go in as the
driver takes them: JSON as text, and times as `Transaction.db_now` gives them.
"""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from django.db import connection, models

Row = Sequence[object]

_PARAMETERS_PER_STATEMENT = 4_000


class Columns:
    """Some columns of a table, named by their fields, in the order in which rows give them."""

    def __init__(self, model: type[models.Model], *names: str) -> None:
        by_name = {field.name: field for field in model._meta.concrete_fields}
        self._fields = [by_name[name] for name in names]
        self._table = model._meta.db_table
        self._columns = [f'"{field.column}"' for field in self._fields]
        self._insert = f"INSERT INTO {self._table} ({', '.join(self._columns)}) VALUES "

    def insert(self, rows: Sequence[Row]) -> None:
        """Columns that are left out must be nullable or have a `db_default`."""
        self._execute(self._insert, rows, "")

    def accumulate(self, rows: Sequence[Row], *, keys: int) -> None:
        """Adds to the row that has the first `keys` values, or inserts it. A key may appear only once."""
        sums = ", ".join(f"{name} = {self._table}.{name} + excluded.{name}" for name in self._columns[keys:])
        conflict = f" ON CONFLICT ({', '.join(self._columns[:keys])}) DO UPDATE SET {sums}"
        self._execute(self._insert, rows, conflict)

    def replace(self, rows: Sequence[Row]) -> None:
        """Inserts, or overwrites the row that has the first value. A key may appear only once."""
        changes = ", ".join(f"{name} = excluded.{name}" for name in self._columns[1:])
        self._execute(self._insert, rows, f" ON CONFLICT ({self._columns[0]}) DO UPDATE SET {changes}")

    def update(self, rows: Sequence[Row], *, adding: Sequence[str] = ()) -> None:
        """Updates by the first column; fields in `adding` grow by their value. A key may appear only once."""
        if not rows:
            return
        values = [f"given.column{place}" for place in range(1, len(self._fields) + 1)]
        if connection.vendor == "postgresql":
            values = [
                f"CAST({value} AS {field.cast_db_type(connection)})"
                for value, field in zip(values, self._fields, strict=True)
            ]
        changes = ", ".join(
            f"{column} = {column} + {value}" if field.name in adding else f"{column} = {value}"
            for field, column, value in zip(self._fields[1:], self._columns[1:], values[1:], strict=True)
        )
        match = f") AS given WHERE {self._table}.{self._columns[0]} = {values[0]}"
        self._execute(f"UPDATE {self._table} SET {changes} FROM (VALUES ", rows, match)

    def _execute(self, head: str, rows: Sequence[Row], tail: str) -> None:
        width = len(self._columns)
        slots = f"({','.join(['%s'] * width)})"
        step = _PARAMETERS_PER_STATEMENT // width
        for start in range(0, len(rows), step):
            chunk = rows[start : start + step]
            execute(head + ",".join([slots] * len(chunk)) + tail, list(chain.from_iterable(chunk)))


def execute(sql: str, parameters: Sequence[Any] = ()) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)


def select(sql: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return list(cursor.fetchall())


def among(ids: Sequence[int]) -> str:
    """The list for an `IN`, written out because ids may outnumber the parameters that SQLite allows."""
    return f"({','.join([str(int(each)) for each in ids]) or 'NULL'})"
