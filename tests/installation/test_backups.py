import json
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.provider import Hang
from tests.support.site import POSTGRES_URL, Site, new_home, require_program

sqlite_only = pytest.mark.skipif(bool(POSTGRES_URL), reason="concerns the SQLite file")


def key_names(home):
    return {key["name"] for key in home.json("keys", "list")["keys"]}


def run_sql(file, statement):
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        return database.execute(statement).fetchall()


def test_a_backup_made_during_writes_restores_elsewhere(site, tmp_path):
    if POSTGRES_URL:
        require_program("pg_dump")
    site.api.post("/api/keys", json={"name": "before"})
    with ThreadPoolExecutor(1) as pool:
        backing_up = pool.submit(site.swarm, "backup", tmp_path)
        while not backing_up.done():
            assert site.api.post("/api/keys", json={"name": "during"}).status_code == 201
    backup = Path(backing_up.result().stdout.strip())
    site.api.post("/api/keys", json={"name": "after"})

    assert backup.stat().st_mode & 0o077 == 0
    with new_home(tmp_path) as elsewhere:
        if POSTGRES_URL:
            subprocess.run(["pg_restore", "--dbname", elsewhere.env["DATABASE_URL"], backup], check=True)
        else:
            assert "in use" in site.swarm("restore", backup, check=False).stderr
            elsewhere.swarm("restore", backup)
        assert key_names(elsewhere) == {"tests", "before", "during"}


@sqlite_only
def test_a_batch_that_was_running_comes_back_paused(home, provider):
    provider.script = Hang()
    home.swarm("models", "import", "-", input=json.dumps(provider.registry()))
    with Site(home) as site:
        batch_id = site.api.post("/api/batches", json={"tasks": [{"prompt": "Hello"}]}).json()["id"]
        backup = site.swarm("backup").stdout.strip()
        site.kill()
        site.swarm("restore", backup)
        batch = site.start().api.get(f"/api/batches/{batch_id}").json()
    assert batch["status"] == "paused"
    assert "Restored from a backup" in batch["reason"]


@sqlite_only
def test_only_a_sound_backup_replaces_a_database_and_the_old_one_is_kept(home, tmp_path):
    database, backup, cut = home.path / "swarm.sqlite3", tmp_path / "backup", tmp_path / "cut"
    home.swarm("backup", backup)
    assert home.swarm("backup", backup, check=False).returncode == 5
    cut.write_bytes(backup.read_bytes()[:-8192])
    assert "damaged" in home.swarm("restore", cut, check=False).stderr

    database.write_bytes(b"ruined" * 1000)
    assert "cannot use the database" in home.swarm("login", check=False).stderr
    home.swarm("restore", backup)
    assert key_names(home) == {"tests"}
    (kept,) = home.path.glob("backups/before-restore-*/swarm.sqlite3")
    assert kept.read_bytes().startswith(b"ruined")


@sqlite_only
def test_an_upgrade_first_keeps_a_copy_of_the_database_as_it_was(home):
    database = home.path / "swarm.sqlite3"
    run_sql(database, "DROP TABLE django_session")
    run_sql(database, "DELETE FROM django_migrations WHERE app = 'sessions'")
    assert key_names(home) == {"tests"}

    (copy,) = home.path.glob("backups/before-upgrade-*")
    has_table = "SELECT count(*) FROM sqlite_master WHERE name = 'django_session'"
    assert (run_sql(copy, has_table), run_sql(database, has_table)) == ([(0,)], [(1,)])
    assert run_sql(copy, "SELECT name FROM dispatch_apikey") == [("tests",)]


@sqlite_only
def test_a_database_from_a_later_release_is_left_alone(home):
    later = (
        "INSERT INTO django_migrations (app, name, applied) VALUES ('dispatch', '9999_later', '2099-01-01')"
    )
    run_sql(home.path / "swarm.sqlite3", later)
    assert "newer Swarm Router" in home.swarm("login", check=False).stderr
