"""Copies of the SQLite database that are whole even while other processes write to it."""

from pathlib import Path

from django.db import connection

from router.storage.rows import execute


def copy_database(destination: Path) -> None:
    """The copy is one read transaction: writers are not held up, and no half of a write is seen."""
    assert connection.vendor == "sqlite"
    draft = destination.with_name(f"{destination.name}.partial")
    draft.unlink(missing_ok=True)
    draft.touch(mode=0o600)
    try:
        execute("VACUUM INTO %s", [str(draft)])
        draft.replace(destination)
    finally:
        draft.unlink(missing_ok=True)
