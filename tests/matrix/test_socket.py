"""What a matrix is sent over its WebSocket."""

import json
import os
import sqlite3
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from websockets.exceptions import ConnectionClosed

from tests.matrix.gates import Gate
from tests.matrix.viewers import looking_in, shown_tasks, watching
from tests.support.rig import eventually, numbered


@pytest.fixture(scope="module")
def client(module_site):
    return module_site.signed_in()


def test_only_the_rows_that_changed_on_the_open_page_are_sent(rig, client):
    rig.connect()
    gate = Gate()
    rig.provider.script = lambda request: (
        gate.before("Late")(request) if request.prompt in ("Task 3", "Task 55") else "Early"
    )
    batch_id = rig.submit(numbered(60))
    eventually(lambda: rig.batch(batch_id)["counts"]["done"] == 58)
    page = client.get(f"/batches/{batch_id}/").text

    with watching(rig.site, client, batch_id, looking_in(page)) as viewer:
        viewer.until(lambda: viewer.order)
        assert (viewer.order, viewer.rows_sent) == (shown_tasks(page), set())
        gate.set()
        viewer.until_status("Done").until(lambda: any("Late" in html for html in viewer.parts.values()))

    late = shown_tasks(page)[3]
    assert viewer.rows_sent == {late}
    assert viewer.parts[f"task-{late}"] in client.get(f"/batches/{batch_id}/").text


def test_text_streams_only_for_visible_tasks_and_a_latecomer_gets_its_beginning(rig, client):
    rig.connect(maxConcurrency=100)
    gate = Gate()
    rig.provider.script = lambda request: gate.between(f"Begun {request.prompt}", ", ended")
    batch_id = rig.submit(numbered(52))

    with watching(rig.site, client, batch_id) as first:
        first.until(lambda: len({piece["task"] for piece in first.pieces}) == 50)
        with watching(rig.site, client, batch_id, {"selection": {"page": 2}}) as second:
            second.until(lambda: len({piece["task"] for piece in second.pieces}) == 2)
    gate.set()

    assert {(piece["offset"], piece["text"]) for piece in second.pieces} == {
        (0, "Begun Task 50"),
        (0, "Begun Task 51"),
    }
    assert {piece["task"] for piece in first.pieces} == set(first.order)


def test_a_hundred_viewers_hold_no_connections_and_one_that_drops_catches_up(rig, client):
    rig.connect()
    gate = Gate()
    rig.provider.script = gate.before("At last")
    batch_id = rig.submit(numbered(3))
    before = looking_in(client.get(f"/batches/{batch_id}/").text)

    with ExitStack() as stack:
        viewers = [stack.enter_context(watching(rig.site, client, batch_id, before)) for _ in range(100)]
        for viewer in viewers:
            viewer.until(lambda viewer=viewer: viewer.order)
        assert database_connections(rig.site) < 15
        assert client.get("/costs/").status_code == 200
        viewers.pop().socket.close()
        gate.set()
        for viewer in viewers:
            viewer.until_status("Done")

        with watching(rig.site, client, batch_id, before) as back:
            back.until_status("Done")
    assert ["At last" in back.parts[f"task-{task}"] for task in back.order] == [True] * 3


def database_connections(site):
    if site.home.database:
        import psycopg

        with psycopg.connect(site.env["DATABASE_URL"]) as connection:
            query = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
            return connection.execute(query).fetchone()[0]
    if not (descriptors := Path(f"/proc/{site.process.pid}/fd")).exists():
        pytest.skip("open files cannot be counted on this system")
    # SQLite gives each connection a descriptor of its own for the log.
    return sum(os.path.realpath(each).endswith("-wal") for each in descriptors.iterdir())


def test_a_batch_that_a_command_runs_shows_live(rig, client, tmp_path):
    rig.connect()
    gate = Gate()
    rig.provider.script = gate.before("From the terminal")
    (tmp_path / "batch.json").write_text(json.dumps(rig.spec(numbered(1), name="Elsewhere")))

    with rig.site.home.spawn("run", tmp_path / "batch.json", stdout=subprocess.DEVNULL) as command:
        try:
            rig.provider.wait_for(lambda: rig.provider.requests, 90)
            with watching(rig.site, client, rig.get("/batches")["batches"][0]["id"]) as viewer:
                viewer.until_status("Running")
                row = f"task-{viewer.order[0]}"
                assert 'data-state="running"' in viewer.parts[row]
                gate.set()
                viewer.until(lambda: "From the terminal" in viewer.parts[row])
        finally:
            gate.set()
    assert command.returncode == 0


def test_a_database_that_takes_no_writes_is_reported_until_it_does(rig, client):
    rig.connect()
    gate = Gate()
    rig.provider.script = gate.before("Kept")
    batch_id = rig.submit(numbered(1))
    rig.provider.wait_for(lambda: rig.provider.requests)
    if rig.site.home.database:
        pytest.skip("the fault is made with SQLite's own means")

    database = sqlite3.connect(rig.site.home.path / "swarm.sqlite3", isolation_level=None, timeout=60)
    with closing(database), watching(rig.site, client, batch_id) as viewer:
        database.execute(
            "CREATE TRIGGER fault BEFORE UPDATE ON dispatch_attempt BEGIN DELETE FROM absent; END"
        )
        try:
            gate.set()
            viewer.until(lambda: viewer.trouble)
            assert "the database cannot be written" in viewer.trouble
        finally:
            database.execute("DROP TRIGGER fault")
        viewer.until_status("Done").until(lambda: viewer.trouble == "")


@pytest.mark.parametrize("looking", [{"task": 2**70}, {"selection": {"q": "\0"}}, ["no object"]])
def test_a_message_that_makes_no_sense_closes_the_socket(module_site, client, looking):
    with watching(module_site, client, 1, looking) as viewer, pytest.raises(ConnectionClosed) as closed:
        viewer.until(lambda: False)
    assert closed.value.rcvd.code == 1003


def test_a_socket_for_no_batch_says_so(module_site, client):
    with watching(module_site, client, 10**30) as viewer:
        assert "There is no batch" in viewer.until(lambda: viewer.trouble).trouble
