import pytest
from playwright.sync_api import expect

from tests.learning.served import add_history
from tests.support.browser import assert_accessible, open_page


@pytest.fixture(scope="module")
def page(browser, module_site):
    with open_page(browser, module_site) as opened:
        yield opened


@pytest.fixture(scope="module")
def history(module_site):
    add_history(module_site)


def test_empty_pages_say_what_to_do_next(page):
    page.goto("/rankings/")
    expect(page.get_by_role("link", name="Run a batch")).to_be_visible()
    page.goto("/flywheel/")
    expect(page.get_by_text("Nothing learned yet")).to_be_visible()
    expect(page.get_by_text("0 of 50 attempts to join")).to_be_visible()


def test_rankings_show_each_kind_with_its_boost(page, history):
    page.goto("/rankings/")
    expect(page.get_by_role("img", name="Success rate against cost")).to_be_visible()
    expect(page.locator("#by-kind tr", has_text="acme/mid")).to_contain_text("+1.5")
    assert_accessible(page)

    page.get_by_label("Kind").select_option("coding")
    expect(page.locator("#leaders tbody th")).to_have_text(["acme/mid", "acme/big"])
    page.get_by_role("link", name="Success").click()
    expect(page.locator("#leaders tbody th")).to_have_text(["acme/big", "acme/mid"])


def test_the_log_is_searched_and_a_decision_explained(page, history):
    page.goto("/flywheel/")
    expect(page.get_by_role("img", name="Each expert's probability")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name="Older").click()
    expect(page.locator("#log tbody tr")).to_have_count(14)

    page.get_by_label("Search decisions").fill("acme/big asks coding")
    page.keyboard.press("Enter")
    expect(page.locator("#log tbody tr")).to_have_count(3)
    with page.expect_download() as download:
        page.get_by_role("link", name="JSON Lines").click()
    assert len(download.value.path().read_text().splitlines()) == 3

    page.get_by_role("button", name="Why").first.click()
    drawer = page.get_by_role("dialog", name="Why this model")
    expect(drawer).to_contain_text("The task asks for coding.")
    expect(drawer).to_contain_text("predictor")
    assert_accessible(page)


def test_an_admin_switches_forces_tunes_and_resets(page, history, module_site):
    def state():
        return module_site.api.get("/api/flywheel").json()

    page.goto("/flywheel/")
    expect(page.locator("#shadow")).to_contain_text("of the rules’ last 33 decisions")
    page.get_by_role("button", name="Switch to active").click()
    expect(page.get_by_role("button", name="Active", exact=True)).to_have_attribute("aria-pressed", "true")

    page.get_by_label("Force a model").select_option("acme/mid")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("acme/mid takes every task")).to_be_visible()

    page.get_by_role("button", name="Reward").click()
    page.get_by_label("Each retry").fill("0.25")
    with page.expect_navigation():
        page.get_by_role("button", name="Save").click()
    assert (state()["mode"], state()["force"], state()["reward"]["retry"]) == ("active", "acme/mid", 0.25)

    page.get_by_role("button", name="Reset").click()
    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_text("Nothing learned yet")).to_be_visible()
    assert state()["learner"]["finished"] == 0
