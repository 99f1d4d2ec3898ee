"""The page starts only what it has shown, and the sample spends only when that is expected."""

import html
import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.compose.conftest import PRICES, batch_count, settled
from tests.support.provider import Hang


@pytest.fixture(scope="module")
def client(server):
    with closing(server.signed_in()) as signed_in:
        yield signed_in


def terms(client, **form):
    page = client.post("/batches/new/preview/", data=form).text
    return html.unescape(re.search(r'name="terms" value="([^"]*)"', page)[1])


def run(client, **form):
    return client.post("/batches/new/run/", data=form)


def price_all(server, factor):
    prices = [
        {
            "model": f"acme/{name}",
            "input": f"{float(reading) * factor:.4f}",
            "output": f"{float(writing) * factor:.4f}",
        }
        for name, (reading, writing) in PRICES.items()
    ]
    server.api.put("/api/prices", json={"prices": prices}).raise_for_status()


def test_a_plan_whose_price_has_risen_is_shown_again_and_one_that_has_barely_moved_runs(client, server, acme):
    shown, before = terms(client, text="Name a tree."), batch_count(server)
    price_all(server, 2)
    reply = run(client, text="Name a tree.", terms=shown)
    assert "The price has risen" in reply.text
    assert 'name="terms"' in reply.text
    assert batch_count(server) == before

    price_all(server, 1.05)
    assert "HX-Redirect" in run(client, text="Name a tree.", terms=shown).headers


def test_tasks_that_were_never_shown_do_not_run(client, server):
    before = batch_count(server)
    assert "have changed" in run(client, text="Name a fish.", terms=terms(client, text="Name a bird.")).text
    assert "Look at the plan first" in run(client, text="Name a fish.").text
    assert batch_count(server) == before


def test_clicks_on_one_plan_make_one_batch(client, server, acme):
    shown, before = terms(client, text="Name a city."), batch_count(server)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: run(client, text="Name a city.", terms=shown), range(4)))
    assert "have been started since" in run(client, text="Name a city.", terms=shown).text
    assert batch_count(server) == before + 1


def test_a_file_cannot_confirm_itself(client, server):
    server.api.put("/api/settings", json={"confirm_above": "0"}).raise_for_status()
    text, before = json.dumps({"confirm": True, "tasks": ["Name a star."]}), batch_count(server)
    reply = run(client, text=text, terms=terms(client, text=text))
    sample = client.post("/batches/sample/")
    server.api.put("/api/settings", json={"confirm_above": "5"}).raise_for_status()

    assert "Give it a budget, or confirm it" in reply.text
    assert sample.headers["Location"] == "/batches/new/?sample"
    assert batch_count(server) == before


def test_the_sample_runs_once_and_is_paid_for_again_only_from_its_plan(client, server, acme):
    def click(_=None):
        return client.post("/batches/sample/").headers["Location"]

    acme.script = Hang()
    with ThreadPoolExecutor() as pool:
        (address,) = set(pool.map(click, range(3)))
    assert click() == address
    assert client.get("/batches/sample/").status_code == 405

    server.api.post(f"/api{address}cancel").raise_for_status()
    acme.script = "391"
    second = click()
    assert second != address
    assert settled(server, second.split("/")[2])["counts"]["total"] == 5
    assert click() == "/batches/new/?sample"
    assert "bat-and-ball" in client.get("/batches/new/?sample").text
