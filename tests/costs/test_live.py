"""The Overview and the ledger while the engine runs a batch."""

import asyncio
import json
import threading

from playwright.sync_api import expect

from tests.support.provider import TEST_PRICE, Answer, usage


def test_the_overview_follows_a_batch_that_is_repriced_while_it_runs(site, page, provider):
    released = threading.Event()

    async def answer(request):
        if request.number > 3:
            await asyncio.to_thread(released.wait, 60)
        return Answer("yes", usage=usage(1_000, 100))

    def set_price(**changes):
        model = {"id": "big", "name": "Big", "price": TEST_PRICE | changes}
        site.swarm("models", "import", "-", input=json.dumps(provider.registry(models=[model])))

    provider.script = answer
    set_price()
    tasks = [{"prompt": f"Is {number} odd?"} for number in range(5)]
    batch = site.api.post("/api/batches", json={"name": "Parity", "mode": "direct", "tasks": tasks}).json()
    provider.wait_for(lambda: provider.count == 5)
    page.goto("/")
    row = page.locator("#batches tr", has_text="Parity")
    expect(row).to_contain_text("3 of 5", timeout=20_000)
    expect(row).to_contain_text("Running")

    set_price(input="1")
    assert site.home.json("reprice", "--yes")["calls"] == 3
    released.set()
    expect(row).to_contain_text("5 of 5", timeout=20_000)
    # Three calls at the new price, and the two that were in flight at the old.
    expect(row).to_contain_text("$0.012")
    assert site.api.get(f"/api/batches/{batch['id']}").json()["cost"] == "0.012"
    assert site.api.get("/api/usage").json()["totals"]["cost"] == "0.012"
