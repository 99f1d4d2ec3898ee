"""What was stored with any release opens whole, and its unfinished work can be finished."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.releases.record import script
from tests.support.rig import Rig
from tests.support.site import Home, Site


def only_what_was_there(now, then):
    """Later releases may add keys to a reply."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: only_what_was_there(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [only_what_was_there(*pair) for pair in zip(now, then, strict=True)]
    return now


@pytest.mark.parametrize("version", ["0.1.0"])
def test_a_released_database_opens_whole(version, provider, tmp_path):
    folder = Path(__file__).parent
    recording = json.loads((folder / f"{version}.json").read_text(encoding="utf-8"))
    home = Home(tmp_path / "home", key=recording["key"])
    home.env.pop("DATABASE_URL", None)
    home.path.mkdir()
    with closing(sqlite3.connect(home.path / "swarm.sqlite3")) as database:
        database.executescript((folder / f"{version}.sql").read_text(encoding="utf-8"))

    with Site(home) as site:
        rig = Rig(site, provider)
        for path, then in recording["answers"].items():
            assert only_what_was_there(rig.call("GET", path), then) == then, path

        provider.script = script
        rig.call("PATCH", f"/providers/{recording['provider']}", {"baseURL": provider.url()})
        [paused] = rig.get("/batches", status="paused")["batches"]
        rig.act(paused["id"], "resume")
        assert [result["outputs"] for result in rig.results(rig.wait(paused["id"]))] == [{"mood": "glad"}] * 4
        assert provider.count == 2
