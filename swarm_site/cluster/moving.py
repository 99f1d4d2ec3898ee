"""The move from SQLite to PostgreSQL: every row, streamed, in one transaction."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db import connection, models, transaction

from router.errors import BadInput, Conflict, NotFound
from router.registry.key_store import keys_in_file, store_key
from router.storage.rows import execute, select
from swarm_site.backups import set_aside
from swarm_site.home import prepare_schema, shipped_migrations

# Migrating fills these, with ids that may differ from the source's.
_FILLED_BY_MIGRATING = {"django_content_type", "auth_permission"}


def move_to_postgres(on_table: Callable[[str, int], None]) -> Path:
    """Gives the folder that now holds the SQLite file. Left in place, it could run its batches again."""
    file: Path = settings.SQLITE_FILE
    if not file.exists():
        raise NotFound(f"There is no {file} to move. SWARM_HOME names the data folder.")
    tables = {
        model._meta.db_table: model
        for model in apps.get_models(include_auto_created=True)
        if model._meta.managed
    }
    with _alone_with(file) as source:
        _require_same_schema(source)
        prepare_schema()
        with transaction.atomic():
            _claim_empty(list(tables))
            for name, model in tables.items():
                on_table(name, _copy(source, model))
            _continue_sequences(source, tables)
            for provider, key in keys_in_file().items():
                store_key(provider, key)
    folder = set_aside(file, "before-move")
    execute(f"ANALYZE {', '.join(tables)}")
    return folder


@contextmanager
def _alone_with(file: Path) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(file, timeout=0, isolation_level=None)) as source:
        try:
            # In this mode the lock is refused while any other process has the file open, even an idle one.
            source.execute("PRAGMA locking_mode=EXCLUSIVE")
            source.execute("BEGIN EXCLUSIVE")
            yield source
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise Conflict(f"{file} is in use. Stop the server and any other command first.") from None
            raise BadInput(f"cannot read it: {error}.", field=str(file)) from None


def _require_same_schema(source: sqlite3.Connection) -> None:
    applied = set(source.execute("SELECT app, name FROM django_migrations"))
    if applied != {(app, name) for app, name in shipped_migrations() if app != "procrastinate"}:
        raise Conflict(
            "The SQLite database belongs to another release. Run `swarm stats` without DATABASE_URL, "
            "which brings it up to date, then move it."
        )


def _claim_empty(tables: list[str]) -> None:
    _require_empty(tables)  # before locking too, which would hold up an installation that is at work
    execute(f"LOCK TABLE {', '.join(tables)}")
    _require_empty(tables)
    execute(f"TRUNCATE {', '.join(tables)}")


def _require_empty(tables: list[str]) -> None:
    for name in tables:
        if name not in _FILLED_BY_MIGRATING and select(f"SELECT 1 FROM {name} LIMIT 1"):
            raise Conflict(
                "The PostgreSQL database is not empty. Make a new one, and move into it before any other "
                "command uses it."
            )


def _copy(source: sqlite3.Connection, model: type[models.Model]) -> int:
    """SQLite's 0 and 1, its times in UTC and its JSON are all text that COPY understands."""
    table = model._meta.db_table
    columns = ", ".join(f'"{field.column}"' for field in model._meta.concrete_fields)
    with connection.cursor() as cursor, connection.wrap_database_errors:
        with cursor.copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
            for row in source.execute(f"SELECT {columns} FROM {table}"):
                copy.write_row([_storable(value) for value in row])
        return int(cursor.rowcount)


def _storable(value: Any) -> Any:
    """PostgreSQL's text holds no NUL."""
    return value.replace("\0", "\ufffd") if isinstance(value, str) else value


def _continue_sequences(source: sqlite3.Connection, tables: dict[str, type[models.Model]]) -> None:
    """From the last id that was ever given out, so that a deleted row's is not used again."""
    for table, last in source.execute("SELECT name, seq FROM sqlite_sequence WHERE seq > 0"):
        if table in tables:
            column = tables[table]._meta.pk.column
            execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [table, column, last])
