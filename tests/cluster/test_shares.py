"""Procrastinate hands out shares of whatever is running, and passes on those of a worker that has gone."""

import asyncio
import signal
import threading
import time

import pytest

from tests.cluster.machines import Worker
from tests.support.provider import Fail
from tests.support.rig import Rig, eventually, numbered
from tests.support.site import Site


@pytest.fixture
def gate(provider):
    """Tasks whose prompt begins with Slow are not answered until this is set."""
    opened = threading.Event()

    async def script(request):
        while request.prompt.startswith("Slow") and not opened.is_set():  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        return request.prompt

    provider.script = script
    return opened


def test_a_lone_server_runs_a_batch_whatever_sets_it_going(cluster, provider):
    rig = Rig(cluster.server(), provider)
    key = rig.connect(["small", "big"])
    cluster.redis.process.send_signal(signal.SIGSTOP)  # nor does it need an answer from Redis

    sample = rig.run(numbered(30), sample=5)
    assert sample["counts"]["done"] == 5
    eventually(lambda: not cluster.jobs())
    rig.act(sample["id"], "resume")
    assert rig.wait(sample["id"])["counts"]["done"] == 30

    provider.script = Fail(400, "Not today")
    failed = rig.run(numbered(2, "Retried"))
    assert failed["counts"]["failed"] == 2
    provider.script = "42"
    rig.act(failed["id"], "retry")
    assert rig.wait(failed["id"])["counts"]["done"] == 2

    assert rig.run(numbered(60, "Audition", expected="42"), audition=True)["counts"]["done"] == 60

    provider.script = Fail(402, "Out of credit")
    waiting = rig.run(numbered(2, "Parked"))
    assert waiting["pause"] == "provider"
    provider.script = "42"
    rig.call("POST", f"/providers/{key}/resume")
    eventually(lambda: rig.batch(waiting["id"])["counts"]["done"] == 2)
    eventually(lambda: "Redis cannot be reached" in rig.site.log)


def test_a_big_batch_spreads_over_all_workers_and_a_small_one_does_not_wait(cluster, provider, gate):
    rig = Rig(cluster.server(), provider)
    cluster.workers(1)
    rig.connect(["big"], maxConcurrency=5)
    big = rig.submit(numbered(300, "Slow"))
    eventually(lambda: provider.in_flight == 10)
    cluster.workers(1)
    eventually(lambda: provider.in_flight == 15)

    rig.providers.clear()
    rig.connect(["big"])
    assert rig.run(numbered(3))["counts"]["done"] == 3
    limited = rig.submit(numbered(300, "Slower"), concurrency=2)
    eventually(lambda: cluster.shares() == {big: 3, limited: 1} and provider.in_flight == 17)
    assert len(cluster.jobs()) == 4

    rig.act(limited, "cancel")
    gate.set()
    assert rig.wait(big)["counts"]["done"] == 300
    eventually(lambda: not cluster.jobs())


def test_the_only_share_of_a_batch_outlives_a_stopped_worker_and_a_killed_one(cluster, provider, gate):
    rig = Rig(cluster.server("--no-worker"), provider)
    rig.connect(["big"])
    batch = {"id": rig.submit(numbered(6, "Slow"), concurrency=2)}
    [stopped] = cluster.workers(1)
    eventually(lambda: provider.in_flight == 2)
    [(job, _, _)] = cluster.jobs()

    stopped.process.send_signal(signal.SIGTERM)
    eventually(lambda: "Stopping" in stopped.log)
    gate.set()
    assert stopped.process.wait(30) == 0
    assert (provider.count, rig.batch(batch["id"])["counts"]["done"]) == (2, 2)

    gate.clear()
    [killed] = cluster.workers(1)
    eventually(lambda: provider.in_flight == 2)
    killed.kill()
    cluster.workers(1)
    eventually(lambda: [row[:2] for row in cluster.jobs()] == [(job, 2)])
    gate.set()
    assert rig.wait(batch["id"])["counts"]["done"] == 6
    assert sorted(call["status"] for call in rig.assert_books_balance(batch)) == ["cut"] * 2 + ["ok"] * 6


def test_a_worker_that_was_taken_for_dead_joins_again(cluster, provider, gate):
    rig = Rig(cluster.server(), provider)
    rig.connect(["big"])
    batch = rig.submit(numbered(2, "Slow"))
    eventually(lambda: provider.in_flight == 2)
    cluster.sql("DELETE FROM procrastinate_workers RETURNING id")
    eventually(lambda: "taken for dead" in rig.site.log and cluster.shares() == {batch: 1})
    gate.set()
    assert (rig.wait(batch)["counts"]["done"], provider.count) == (2, 2)
    assert rig.run(numbered(1))["counts"]["done"] == 1


def test_without_redis_a_worker_is_one_more_runner(home, provider):
    with Site(home, "--no-worker") as site:
        rig = Rig(site, provider)
        rig.connect(["big"])
        batch = rig.submit(numbered(20))
        time.sleep(0.5)
        assert provider.count == 0
        with Worker(home) as worker:
            assert rig.wait(batch)["counts"]["done"] == 20
            assert worker.stop() == 0
