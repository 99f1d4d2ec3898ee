"""Nothing is lost when a process dies, stalls, is interrupted or cannot write."""

import json
import random
import re
import signal
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing, suppress

import pytest

from tests.support.provider import Answer
from tests.support.rig import Rig, eventually, numbered
from tests.support.site import POSTGRES_URL, Site


@pytest.fixture
def rig(site, provider):
    return Rig(site, provider)


def write_batch(folder, tasks, **options):
    path = folder / "batch.json"
    path.write_text(json.dumps({"mode": "direct", "max_tokens": 50, "tasks": tasks} | options))
    return path


def test_a_batch_survives_five_kills(rig):
    chance = random.Random(3)
    rig.connect(maxConcurrency=8)
    rig.provider.script = lambda request: Answer(request.prompt, delay=0.02)
    batch = {"id": rig.submit(numbered(2_000))}
    seen_finished = []
    for kill in range(5):
        target = 300 * kill + chance.randint(50, 250)
        rig.provider.wait_for(lambda target=target: rig.provider.count >= target, seconds=60)
        finished = {result["answer"] for result in rig.results(batch) if result["status"] == "done"}
        seen_finished.append((rig.provider.count, finished))
        time.sleep(chance.random() / 20)
        rig.site.kill()
        rig.site.start()

    assert rig.wait(batch["id"])["counts"]["done"] == 2_000
    assert [result["answer"] for result in rig.results(batch)] == [f"Task {n}" for n in range(2_000)]
    for calls_before, finished in seen_finished:
        assert not finished & {request.prompt for request in rig.provider.requests[calls_before:]}
    calls = rig.assert_books_balance(batch)
    statuses = Counter(call["status"] for call in calls)
    assert statuses["ok"] == 2_000
    assert statuses["ok"] + statuses["cut"] == len(calls) >= rig.provider.count > 2_000
    assert all(float(call["possibly_billed"]) > 0 for call in calls if call["status"] == "cut")


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSTOP")
def test_a_stalled_process_that_wakes_up_finishes_nothing_twice(rig):
    rig.connect(["big"])
    rig.provider.script = lambda request: Answer(
        f"call {request.number}", delay=1 if request.number <= 4 else 0
    )
    batch = {"id": rig.submit(numbered(4))}
    rig.provider.wait_for(lambda: rig.provider.count == 4)
    stall(rig.site)
    with Site(rig.site.home) as other:
        Rig(other, rig.provider).wait(batch["id"])
    rig.site.process.send_signal(signal.SIGCONT)

    assert rig.run(numbered(1, "Later"))["counts"]["done"] == 1
    assert sorted(result["answer"] for result in rig.results(batch)) == [f"call {n}" for n in range(5, 9)]
    assert Counter(call["status"] for call in rig.assert_books_balance(batch)) == {"cut": 4, "ok": 4}


def stall(site):
    """Freezes the server between two transactions. Inside one, it would hold everyone else up too."""
    while True:
        site.process.send_signal(signal.SIGSTOP)
        if can_write(site.home):
            return
        site.process.send_signal(signal.SIGCONT)
        time.sleep(0.01)


def can_write(home):
    if POSTGRES_URL:
        import psycopg

        with psycopg.connect(home.env["DATABASE_URL"]) as database:
            return bool(database.execute("SELECT 1 FROM router_clock FOR UPDATE SKIP LOCKED").fetchall())
    with (
        closing(sqlite3.connect(home.path / "swarm.sqlite3", timeout=0)) as database,
        suppress(sqlite3.Error),
    ):
        return bool(database.execute("BEGIN IMMEDIATE"))
    return False


@pytest.mark.one_database
def test_ctrl_c_pauses_a_run_and_resume_finishes_it(home, provider, tmp_path):
    home.swarm("models", "import", "-", input=json.dumps(provider.registry(maxConcurrency=4)))
    provider.script = Answer("Fine.", delay=0.2)
    running = home.spawn(
        "run",
        write_batch(tmp_path, numbered(200)),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    provider.wait_for(lambda: provider.count >= 6, seconds=60)
    running.send_signal(signal.SIGINT)
    assert "swarm resume 1" in running.communicate(timeout=60)[1]
    assert running.returncode == 130
    batch = home.json("batches", "show", 1)
    assert (batch["status"], batch["counts"]["done"]) == ("paused", provider.count)

    refused = home.swarm("run", tmp_path / "batch.json", check=False)
    assert (refused.returncode, "swarm resume 1" in refused.stderr) == (5, True)
    provider.script = "Fine."
    home.swarm("resume", "--out", tmp_path / "out.jsonl")
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) == provider.count == 200


def test_a_run_exits_non_zero_if_a_task_failed_and_a_server_leaves_its_tasks_alone(rig, tmp_path):
    rig.call("POST", "/registry", rig.provider.registry("acme", models=["big"], apiKeyEnv="ACME_API_KEY"))
    rig.provider.script = lambda request: Answer(request.key, delay=0.3)
    batch = write_batch(tmp_path, [*numbered(40), {"prompt": "Checked", "expected": "never"}], concurrency=8)
    done = rig.site.swarm("run", batch, "--json", check=False, env={"ACME_API_KEY": "made-up"})
    assert done.returncode == 1, done.stderr
    assert json.loads(done.stdout)["counts"]["done"] == 40
    assert re.search(r"Task 41 failed: .*never", done.stderr), done.stderr
    assert {request.name for request in rig.provider.requests} == {"acme/big"}


@pytest.mark.skipif(
    bool(POSTGRES_URL) or sys.platform != "linux", reason="fills SQLite's disk by a size limit"
)
def test_a_full_disk_stops_calls_until_there_is_room(rig):
    import resource

    rig.connect(["big"], maxConcurrency=4)
    rig.provider.script = Answer("Fine.", delay=0.05)
    batch = {"id": rig.submit(numbered(200))}
    rig.provider.wait_for(lambda: rig.provider.count >= 10)
    unlimited = resource.RLIM_INFINITY
    # The server's log is small, so it can still be written; the database's files are not.
    resource.prlimit(rig.site.process.pid, resource.RLIMIT_FSIZE, (4_000, unlimited))
    eventually(lambda: "cannot be written" in rig.site.log)
    assert "cannot be written" in rig.get("/notices")["notices"][0]["text"]
    rig.call("POST", "/batches", rig.spec(numbered(1, "More")), status=503)
    time.sleep(0.3)
    calls_made = rig.provider.count
    time.sleep(1.5)
    assert rig.provider.count == calls_made == len(rig.calls(batch)) < 200

    resource.prlimit(rig.site.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    assert rig.wait(batch["id"])["counts"]["done"] == rig.provider.count == 200
    assert any("could not be written" in notice["text"] for notice in rig.get("/notices")["notices"])
