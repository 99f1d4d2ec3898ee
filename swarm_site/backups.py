"""Backups that are whole even while other processes write, and their way back."""

import os
import shutil
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.utils import timezone

from router.errors import BadInput, Conflict
from router.storage.rows import execute


def back_up(destination: Path | None = None, *, label: str = "swarm") -> Path:
    """Writes to a file, or into a folder under a dated name: by default, the data folder's `backups`."""
    if destination is None:
        destination = _backups_folder()
    if destination.is_dir():
        destination /= f"{label}-{_timestamp()}.{'sqlite3' if connection.vendor == 'sqlite' else 'pgdump'}"
    if destination.exists():
        raise Conflict(f"{destination} exists already. Choose another name.")
    with _draft_of(destination) as draft:
        if connection.vendor == "sqlite":
            # One read transaction: writers are not held up, and no half of a write is seen.
            execute("VACUUM INTO %s", [str(draft)])
        else:
            _dump_postgres(draft)
    return destination


def restore(backup: Path) -> Path | None:
    """Puts a backup in the SQLite database's place. Gives the folder that now holds the old one, if any."""
    if connection.vendor != "sqlite":
        raise BadInput("With DATABASE_URL set, restore into an empty database with pg_restore.")
    database = Path(connection.settings_dict["NAME"])
    connection.close()
    with _draft_of(database) as draft:
        try:
            shutil.copyfile(backup, draft)
        except OSError as error:
            raise BadInput(f"cannot read it: {error.strerror}.", field=str(backup)) from None
        if not _is_sound(draft):
            raise BadInput("not a backup of Swarm Router, or a damaged one.", field=str(backup))
        return set_aside(database, "before-restore") if database.exists() else None


@contextmanager
def _draft_of(file: Path) -> Iterator[Path]:
    """An owner-only file that takes its real name once it is complete and on the disk."""
    draft = file.with_name(f"{file.name}.{os.getpid()}.partial")
    try:
        draft.touch(mode=0o600)
    except OSError as error:
        raise BadInput(f"cannot write it: {error.strerror}.", field=str(file)) from None
    try:
        yield draft
        with draft.open("ab") as written:
            os.fsync(written.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def _dump_postgres(file: Path) -> None:
    if not shutil.which("pg_dump"):
        raise BadInput("Backing up PostgreSQL needs pg_dump, which is not on PATH.")
    # The arguments that Django would give psql; the password goes in the environment.
    (_, *arguments), environment = connection.client.settings_to_cmd_args_env(connection.settings_dict, [])
    command = ["pg_dump", "--format=custom", "--no-owner", f"--file={file}", *arguments]
    done = subprocess.run(command, env=os.environ | (environment or {}), capture_output=True, text=True)
    if done.returncode:
        raise Conflict(f"pg_dump failed: {done.stderr.strip()}")


def _is_sound(file: Path) -> bool:
    try:
        with closing(sqlite3.connect(file)) as copy:
            ours = copy.execute("SELECT 1 FROM django_migrations WHERE app = 'swarm_site'").fetchall()
            return bool(ours) and copy.execute("PRAGMA quick_check").fetchall() == [("ok",)]
    except sqlite3.DatabaseError:
        return False


def set_aside(database: Path, label: str) -> Path:
    try:
        with closing(sqlite3.connect(database, timeout=0)) as old:
            old.execute("PRAGMA journal_mode=DELETE")  # leaving WAL needs the file to itself
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise Conflict("The database is in use. Stop the server and any other command first.") from None
        # Otherwise it is damaged, which is a good reason to restore.
    folder = _backups_folder() / f"{label}-{_timestamp()}"
    folder.mkdir()
    for suffix in ("", "-wal", "-shm"):
        if (file := database.with_name(database.name + suffix)).exists():
            file.rename(folder / file.name)
    return folder


def _backups_folder() -> Path:
    folder: Path = settings.SWARM_HOME / "backups"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def _timestamp() -> str:
    return f"{timezone.now():%Y%m%d-%H%M%S-%f}"[:-3]
