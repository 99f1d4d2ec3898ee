"""The commands and the charts, over a small synthetic history in a real installation."""

import csv
import io
import json
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_accessible, open_page
from tests.support.site import Site, new_home


@pytest.fixture(scope="module")
def site(prepared_home, tmp_path_factory):
    with new_home(tmp_path_factory.mktemp("history"), like=prepared_home) as home:
        command = [sys.executable, "-m", "benchmarks.history", "--calls", "150", "--days", "10"]
        subprocess.run(command, env=home.env, cwd=Path(__file__).parents[2], check=True)
        with Site(home) as running:
            yield running


def ledger(site, query=""):
    return site.api.get(f"/api/calls?limit=1000&{query}").json()["calls"]


def cost(calls):
    return sum(Decimal(call["cost"]) for call in calls)


def drawn(page, section):
    """The sum of what Chart.js has on its canvas."""
    expect(page.locator(f"#{section} canvas")).to_be_visible()
    add_up = "element => element.chart.data.datasets.flatMap(set => set.data).reduce((a, b) => a + b)"
    return page.locator(f"#{section} swarm-chart").evaluate(add_up)


def set_price(site, model, price):
    provider, _, id_ = model.partition("/")
    models = [{"id": id_, "name": id_, "price": {"input": price, "output": price}}]
    site.swarm("models", "import", "-", input=json.dumps({"providers": {provider: {"models": models}}}))


@pytest.mark.one_database
def test_stats_prints_a_table_the_apis_json_or_a_sheet(site):
    calls = ledger(site, "provider=harbor")
    assert (
        site.home.json("stats", "--provider", "harbor") == site.api.get("/api/usage?provider=harbor").json()
    )
    table = site.swarm("stats", "--provider", "harbor", "--by", "model").stdout
    assert f"for {len(calls)} calls" in table
    assert calls[0]["model"] in table
    rows = csv.DictReader(io.StringIO(site.swarm("stats", "--csv", "calls").stdout))
    assert sum(Decimal(row["cost_usd"]) for row in rows) == cost(ledger(site))


def test_the_command_reprices_only_when_told_to(site):
    calls = ledger(site, "model=northwind/atlas")
    set_price(site, "northwind/atlas", "1")
    unconfirmed = site.swarm("reprice", "--model", "northwind/atlas", check=False)
    assert (unconfirmed.returncode, ledger(site, "model=northwind/atlas")) == (5, calls)
    assert "northwind/atlas" in unconfirmed.stdout
    record = site.home.json("reprice", "--model", "northwind/atlas", "--yes")
    tokens = sum(call["input_tokens"] + call["output_tokens"] for call in calls)
    assert Decimal(record["after"]) == cost(ledger(site, "model=northwind/atlas")) == Decimal(tokens) / 10**6


def test_a_person_reviews_the_charts_drills_down_to_a_call_and_reprices(browser, site):
    calls = ledger(site)
    with open_page(browser, site) as page:
        page.goto("/")
        expect(page.locator("#savings")).to_contain_text("estimate")
        assert_accessible(page)

        page.get_by_role("navigation", name="Main").get_by_role("link", name="Costs").click()
        assert drawn(page, "spend") == pytest.approx(float(cost(calls)), abs=1e-12)
        assert drawn(page, "tokens") == sum(call["input_tokens"] + call["output_tokens"] for call in calls)
        assert_accessible(page)

        page.get_by_role("navigation", name="Group by").get_by_role("link", name="Batch").click()
        page.wait_for_url("**by=batch*")
        page.get_by_label("Provider", exact=True).select_option("lab")
        page.wait_for_url("**provider=lab*")
        page.get_by_role("link", name="CNY").click()
        page.wait_for_url("**currency=CNY*")
        at_lab = ledger(site, "provider=lab")
        assert drawn(page, "spend") == pytest.approx(7 * float(cost(at_lab)), abs=1e-12)

        page.get_by_text("Export").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="Daily usage as CSV").click()
        rows = csv.DictReader(io.StringIO(download.value.path().read_text(encoding="utf-8-sig")))
        assert sum(Decimal(row["cost_usd"]) for row in rows) == cost(at_lab)

        page.get_by_role("link", name="Calls", exact=True).first.click()
        links = page.locator("#calls").get_by_role("link")
        expect(links).to_have_count(min(50, len(at_lab)))
        expect(links.first).to_have_attribute("href", "/batches/{batch}/?task={task_id}".format(**at_lab[0]))
        assert_accessible(page)

        set_price(site, "lab/oak-preview", "2")
        page.goto("/")
        page.get_by_role("link", name="Reprice: lab/oak-preview").click()
        page.get_by_role("button", name="Preview").click()
        expect(page.locator("#preview")).to_contain_text("would change")
        assert_accessible(page)
        page.get_by_role("button", name="Reprice").click()
        expect(page.locator("#records")).to_contain_text("model lab/oak-preview")
    assert site.api.get("/api/usage").json()["totals"]["guessed_cost"] == "0"
