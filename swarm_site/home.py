"""Brings the data folder and the database up to date. Every command starts here."""

import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import connection

from router.errors import Conflict
from router.registry.seed import seed_registry
from router.storage.rows import execute, select
from swarm_site.backups import back_up
from swarm_site.cluster.peers import require_same_secret

_MIGRATED_APPS = {
    "auth": "django.contrib.auth",
    "contenttypes": "django.contrib.contenttypes",
    "sessions": "django.contrib.sessions",
    "router": "router",
    "dispatch": "dispatch",
    "swarm_site": "swarm_site",
} | ({"procrastinate": "procrastinate.contrib.django"} if settings.SHARES_WORK else {})
_ADVISORY_LOCK = 0x5357_4152_4D  # any number that other programs are unlikely to pick


def prepare_home() -> None:
    prepare_schema()
    if connection.vendor == "postgresql":
        require_same_secret()
    seed_registry()


def prepare_schema() -> None:
    if not _is_current():
        with _alone():
            _migrate()


def _is_current() -> bool:
    """Compares names only: Django's own check imports every migration, which is slow."""
    if connection.vendor == "sqlite" and not _has_content(Path(connection.settings_dict["NAME"])):
        return False  # without connecting: two processes cannot both switch a new file to WAL
    applied, shipped = _applied_migrations(), shipped_migrations()
    if any(app in _MIGRATED_APPS for app, _ in applied - shipped):
        raise Conflict("This database was written by a newer Swarm Router. Upgrade, or restore a backup.")
    return shipped <= applied


def _has_content(file: Path) -> bool:
    return file.exists() and file.stat().st_size > 0


def _applied_migrations() -> set[tuple[str, str]]:
    if "django_migrations" not in connection.introspection.table_names():
        return set()
    return {(app, name) for app, name in select("SELECT app, name FROM django_migrations")}


def shipped_migrations() -> set[tuple[str, str]]:
    return {
        (app, module.name)
        for app, package in _MIGRATED_APPS.items()
        for module in pkgutil.iter_modules(import_module(f"{package}.migrations").__path__)
    }


def _migrate() -> None:
    if _is_current():
        return  # another process did it while this one waited
    if connection.vendor == "sqlite":
        database = Path(connection.settings_dict["NAME"])
        if not database.exists():
            database.touch(mode=0o600)
        if _applied_migrations():
            back_up(label="before-upgrade")
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


@contextmanager
def _alone() -> Iterator[None]:
    if connection.vendor == "sqlite":
        from filelock import FileLock  # slow to import, and seldom needed

        with FileLock(settings.SWARM_HOME / "prepare.lock"):
            yield
        return
    # Machines that share PostgreSQL share no folder.
    execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
    try:
        yield
    finally:
        execute("SELECT pg_advisory_unlock(%s)", [_ADVISORY_LOCK])
