"""`python -m tests.on_postgres [pytest's options]` runs the database's tests on a scratch PostgreSQL."""

import os
import signal
import subprocess
import sys

import pytest


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not _depends_on_database(item)])
    items[:] = filter(_depends_on_database, items)


def _depends_on_database(item):
    fixtures = set(item.fixturenames)
    uses_one = fixtures & {"django_db_setup", "prepared_home", "postgres"} or item.get_closest_marker(
        "django_db"
    )
    once = fixtures & {"wheel", "desk"} or item.get_closest_marker("one_database")
    return bool(uses_one) and not once


def main():
    from tests.support.services import Postgres

    try:
        postgres = Postgres()
    except pytest.skip.Exception:
        print("PostgreSQL is not installed, so the tests ran on SQLite only.")
        return 0
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the server is stopped then too
    with postgres:
        command = [sys.executable, "-m", "pytest", "-p", "tests.on_postgres", *sys.argv[1:]]
        status = subprocess.call(command, env=os.environ | {"DATABASE_URL": postgres.url})
    narrowed_to_nothing = status == pytest.ExitCode.NO_TESTS_COLLECTED and not os.environ.get("CI")
    return 0 if narrowed_to_nothing else status


if __name__ == "__main__":
    sys.exit(main())
