"""One batch over two servers and three workers, through the death of a worker and of Redis."""

import asyncio
import re
import threading
from collections import Counter
from decimal import Decimal

from playwright.sync_api import expect

from tests.support.browser import open_page
from tests.support.provider import Answer, usage
from tests.support.rig import THREE_CENTS, Rig, eventually, numbered

TASKS = 600
BUDGET = 12  # for 400 calls


def finished_on(page):
    return int(re.match(r"\d+", page.locator("#summary .progress dd").first.inner_text())[0])


def test_a_batch_loses_nothing_to_a_killed_worker_and_an_emptied_redis(cluster, browser, provider):
    # Each worker has its own key to the provider, which shows who made each call.
    workers = {f"sk-{name}": cluster.workers(1, FLEET_API_KEY=f"sk-{name}")[0] for name in "abc"}
    first, second = (cluster.server("--no-worker", FLEET_API_KEY="sk-server") for _ in range(2))
    rig, other_rig = Rig(first, provider), Rig(second, provider)
    registry = provider.registry("fleet", models=[THREE_CENTS], apiKeyEnv="FLEET_API_KEY", maxConcurrency=8)
    rig.call("POST", "/registry", registry)
    rig.providers.append("fleet")

    answer_up_to = 60  # later calls are kept waiting, so that the test sets the pace
    may_stream = threading.Event()

    async def script(request):
        while request.number > answer_up_to and not may_stream.is_set():  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        spent = usage(10, 3_000)
        if request.number > answer_up_to:
            return Answer(["streaming "] * 100, pause=0.05, usage=spent)
        return Answer(f"call {request.number}", usage=spent)

    provider.script = script
    batch = {"id": rig.submit(numbered(TASKS), max_tokens=3_000, budget=BUDGET)}
    with open_page(browser, first) as page, open_page(browser, second) as other_page:
        pages = [page, other_page]
        for each in pages:
            each.goto(f"/batches/{batch['id']}/?state=running")
        eventually(lambda: provider.in_flight == 24 and all(finished_on(each) == 60 for each in pages))
        assert Counter(request.key for request in provider.requests[60:]) == dict.fromkeys(workers, 8)
        finished = {f"Task {row['id'][1:]}" for row in rig.results(batch) if row["status"] == "done"}
        calls_before = provider.count

        workers["sk-b"].kill()
        cluster.redis.kill()
        answer_up_to = 150
        eventually(lambda: all(finished_on(each) == 150 - 8 for each in pages))

        cluster.redis.start()
        may_stream.set()
        for each in pages:
            expect(each.locator("[data-stream]", has_text="streaming").first).to_be_visible(timeout=60_000)

        answer_up_to = 2 * TASKS
        paused = other_rig.wait(batch["id"])
        assert (paused["pause"], provider.count) == ("budget", 400)
        assert Decimal(paused["cost"]) + Decimal(paused["possibly_billed"]) == BUDGET

        other_rig.act(batch["id"], "resume", budget=20)
        assert rig.wait(batch["id"])["counts"]["done"] == TASKS
        eventually(lambda: all(finished_on(each) == TASKS for each in pages))

    assert len(finished) == 60
    assert not finished & {request.prompt for request in provider.requests[calls_before:]}
    sent = Counter(request.prompt for request in provider.requests)
    cut = {request.prompt for request in provider.requests[60:calls_before] if request.key == "sk-b"}
    assert sent == {f"Task {n}": 2 if f"Task {n}" in cut else 1 for n in range(TASKS)}
    assert Counter(call["status"] for call in rig.assert_books_balance(batch)) == {"ok": TASKS, "cut": 8}
    assert rig.rankings() == other_rig.rankings()
    assert rig.get("/flywheel") == other_rig.get("/flywheel")
    eventually(lambda: not cluster.jobs())
    for each in (first, second, *workers.values()):
        assert "Traceback" not in each.log
