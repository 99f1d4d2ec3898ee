import json
import re

import pytest
from playwright.sync_api import expect

from tests.registry.documents import document, model
from tests.support.browser import assert_accessible, open_page


@pytest.fixture(scope="module")
def page(browser, module_site):
    with open_page(browser, module_site) as opened:
        yield opened


@pytest.mark.one_database
def test_browsing_the_registry(page, module_site):
    page.goto("/models/")
    expect(page.get_by_text("are tiny and will get things wrong")).to_be_visible()
    assert_accessible(page)

    page.get_by_role("searchbox").fill("v4 pro")
    expect(page.locator("#results tbody tr")).to_have_count(3)
    page.get_by_label("Long context").check()
    expect(page.locator("#results tbody tr")).to_have_count(2)
    page.get_by_role("link", name="Input").click()
    expect(page).to_have_url(re.compile(r"q=v4.+pro.*tag=long_context.*sort=input"))
    expect(page.locator("#results tbody tr").first).to_contain_text("$0.66")

    page.get_by_label("Compare deepseek/deepseek-v4-pro").check()
    page.get_by_role("searchbox").fill("4o mini")
    expect(page.locator("#results tbody tr")).to_have_count(0)
    page.get_by_role("link", name="Clear the filters").click()
    page.get_by_label("Compare openai/gpt-6-luna").check()
    page.get_by_role("link", name="Compare").click()
    expect(page.get_by_role("row", name=re.compile("^Output"))).to_have_text(re.compile(r"\$1\.98\s*\$0\.50"))

    page.get_by_role("link", name="GPT-6 Luna").click()
    expect(page.get_by_text("No calls in the last 30 days")).to_be_visible()
    page.get_by_role("button", name="Edit").click()
    page.get_by_label("Strength").fill("7")
    assert_accessible(page)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("You changed strength")).to_be_visible()
    assert module_site.api.get("/api/models/openai/gpt-6-luna").json()["edited"] == ["strength"]


@pytest.mark.one_database
def test_a_price_set_in_yuan_is_listed_in_dollars_like_the_rest(page, module_site):
    price = {"input": "7", "output": "10", "currency": "CNY"}
    models = [{"id": "tea", "name": "Tea", "price": price}]
    provider = {"baseURL": "http://127.0.0.1:9/v1", "enabled": False, "models": models}
    module_site.api.post("/api/registry", json={"providers": {"yuan": provider}}).raise_for_status()
    for path in ("/models/?provider=yuan", "/models/provider/?key=yuan"):
        page.goto(path)
        expect(page.get_by_role("row", name="Tea")).to_contain_text(re.compile(r"\$1\.00\s*\$1\.43"))
        expect(page.get_by_title("Set as ¥7.00")).to_be_visible()


def test_editing_a_price(page, module_site):
    page.goto("/prices/?provider=deepseek")
    page.get_by_label("Edit the price of deepseek/deepseek-flash").click()
    page.get_by_label("Input", exact=True).fill("1,500")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("could mean 1500 or 1.500")
    page.problems.clear()  # the browser logs the 422
    assert_accessible(page)

    page.get_by_label("Input", exact=True).fill("0,12")
    page.get_by_label("Starts").fill("2026-12-01")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("row", name=re.compile("^DeepSeek Flash"))).to_contain_text("$0.12")
    price = module_site.api.get("/api/models/deepseek/deepseek-flash").json()["price"]
    assert (price["input"], price["overrides"][0]["utc_hours"]) == ("0.12", ["01:00-04:00", "06:00-10:00"])
    page.get_by_role("link", name="Preview the repricing").click()
    expect(page).to_have_url(re.compile("reprice.*deepseek-flash&since=2026-12-01"))
    expect(page.get_by_role("heading", name="No call would change")).to_be_visible()

    page.goto("/prices/tiers/")
    page.get_by_label("Edit the price of cfgpu, fast tier").click()
    page.get_by_label("Input", exact=True).fill("¥1")
    page.get_by_label("Output", exact=True).fill("2")
    page.get_by_label("Currency").select_option("CNY")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("row", name=re.compile("^cfgpu, fast"))).to_have_text(
        re.compile(r"¥1\.00.*1 model", re.S)
    )

    page.get_by_label("History of cfgpu, fast tier").click()
    page.get_by_role("button", name="Remove").click()
    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_text("Withdrawn")).to_be_visible()


@pytest.mark.one_database
def test_connecting_a_server_and_picking_its_models(page, provider):
    provider.keys = {"acme": "sk-marker"}
    provider.listing.append({"id": "odd", "name": "<img src=x onerror=alert(1)>"})
    page.goto("/models/connect/")
    page.get_by_label("Short name").fill("acme")
    page.get_by_label(re.compile("^URL")).fill(provider.url())
    page.get_by_label(re.compile("^Key")).fill("sk-marker")
    page.get_by_role("button", name="Connect and list").click()

    page.get_by_label("Search the provider's models").fill("od")
    page.get_by_label("Pick all").check()
    assert_accessible(page)
    page.get_by_role("button", name="Add the picked models").click()
    expect(page.locator("#results tbody th a")).to_have_text(["coder", "<img src=x onerror=alert(1)>"])

    page.goto("/models/provider/?key=acme")
    page.get_by_role("button", name="Test the connection").click()
    expect(page.get_by_text("lists 4 models")).to_be_visible()
    page.get_by_label("URL").fill("https://elsewhere.example/v1")
    page.get_by_role("button", name="Save").click()
    page.get_by_label("I trust that host").check()
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".lede")).to_contain_text("elsewhere.example")
    assert "sk-marker" not in page.content()


@pytest.mark.one_database
def test_importing_a_file_and_adding_a_model_by_hand(page):
    page.goto("/models/")
    page.get_by_text("More", exact=True).click()
    page.get_by_role("button", name="Import a file").click()
    content = json.dumps(document(model(), key="zeta")).encode("utf-16")
    page.get_by_label(re.compile("^File")).set_input_files(
        {"name": "r.json", "mimeType": "text/plain", "buffer": content}
    )
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_role("link", name="Show the models").click()

    page.goto("/models/provider/?key=zeta")
    page.get_by_role("button", name="Add by hand").click()
    page.get_by_label(re.compile("^Id")).fill("tuned")
    page.get_by_label("Input price").fill("$0.15")
    page.get_by_label("Output price").fill("0,6")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator(".stats").first).to_have_text(re.compile(r"\$0\.15.*\$0\.60", re.S))
