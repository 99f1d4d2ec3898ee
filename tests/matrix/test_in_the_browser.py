"""The matrix in Chromium."""

import json
import re

import pytest
from django.conf import settings
from playwright.sync_api import expect

from tests.matrix.gates import Gate
from tests.support.browser import assert_accessible, open_page
from tests.support.provider import Fail
from tests.support.rig import eventually, numbered

pytestmark = pytest.mark.one_database

expect.set_options(timeout=30_000)

SAMPLE_ANSWERS = {
    "17 × 23": "391",
    "bat and a ball": "0.05",
    "is_prime": "def is_prime(n):\n    return n > 1 and all(n % d for d in range(2, n))",
    "widgets": "5",
}


@pytest.fixture(scope="module")
def page(browser, module_site):
    with open_page(browser, module_site) as opened:
        yield opened


@pytest.fixture(autouse=True)
def no_problems(page):
    page.problems.clear()
    yield
    page.goto("about:blank")
    assert not page.problems


def row(page, text):
    return page.locator("#matrix tbody tr", has=page.locator("th", has_text=text))


def ratings(rig, batch):
    return [result["rating"] and tuple(result["rating"].values()) for result in rig.results(batch)]


def test_the_sample_streams_in_and_its_thumbs_reach_the_rankings_and_the_next_preview(rig, page):
    key = rig.connect(
        models=[
            "small",
            "coder",
            "big",
            {"id": "rival", "name": "Rival", "strength": 7, "speed": 6, "cost": 6},
        ]
    )
    gate = Gate()
    rig.provider.script = lambda request: (
        next((answer for asked, answer in SAMPLE_ANSWERS.items() if asked in request.prompt), None)
        or gate.between("今天", "天气很好。")
    )
    page.goto("/batches/")
    page.get_by_role("button", name="Try a sample batch").first.click()

    translation = row(page, "Translate into Chinese").locator(".cell")
    expect(translation.locator("[data-stream]")).to_have_text("今天")
    expect(translation).to_have_attribute("data-state", "running")
    gate.set()
    expect(page.locator("h1")).to_contain_text("Done")
    expect(page.locator('.cell[data-state="done"]')).to_have_count(5)
    expect(translation).to_contain_text(re.compile(r"今天天气很好。.*tok · .*\$0\.\d+ · [\d.]+ m?s", re.S))
    translation.locator(".text").click()
    expect(page.locator("#pane .why")).to_contain_text("Chosen by")
    assert_accessible(page)

    page.locator("#pane").get_by_role("button", name="Bad answer").click()
    expect(translation.get_by_role("button", name="Bad answer")).to_have_attribute("aria-pressed", "true")
    sample = rig.get("/batches")["batches"][0]
    eventually(lambda: ratings(rig, sample)[3] == (False, None))
    model = rig.results(sample)[3]["model"]
    page.goto("/rankings/?kind=general")
    expect(page.locator("tbody tr", has_text=model).first).to_contain_text("0%")

    task = json.loads((settings.FIXTURES / "sample-batch.json").read_text("utf-8"))["tasks"][3]
    del task["check"]

    def previewed():
        return rig.call("POST", "/preview", {"tasks": [task]})["tasks"][0]["model"]

    favourite = previewed()
    page.goto(f"/batches/{rig.run(numbered(3, kind='general', model=favourite))['id']}/")
    for button in page.get_by_role("button", name="Bad answer").all():
        button.click()
    assert eventually(lambda: previewed() != favourite and previewed()).startswith(key)


def test_answers_are_rated_changed_and_withdrawn_by_keyboard(rig, page):
    rig.connect()
    batch = rig.run(numbered(51))
    page.goto(f"/batches/{batch['id']}/")
    for key in "ju5" + "jdu" + "juu" + "j2" + "j4kk3":
        page.keyboard.press(key)
    expected = [(True, 5), (True, None), (True, 3), (False, 2), (True, 4)]
    eventually(lambda: ratings(rig, batch)[:5] == expected)

    page.keyboard.press("Enter")
    expect(page.locator("#pane").get_by_label("Quality 3")).to_have_attribute("aria-pressed", "true")
    page.keyboard.press("u")
    eventually(lambda: ratings(rig, batch)[2] is None)

    row(page, "Task 49").locator("th").click()
    page.keyboard.press("j")
    expect(page.locator("#pane h2")).to_have_text("Task t50")
    expect(page).to_have_url(re.compile(r"page=2&task=\d+$"))


def test_a_rated_answer_leaves_the_queue_once_the_cursor_has_moved_on(rig, page):
    rig.connect()
    batch = rig.run(numbered(2))
    page.goto(f"/batches/{batch['id']}/")
    page.get_by_role("link", name="Most useful to rate").click()
    page.wait_for_url("**useful=1")
    rows = page.locator("#matrix tbody tr")

    page.keyboard.type("ju")
    expect(page.locator("#pager")).to_contain_text("1–1 of 1")
    expect(rows).to_have_count(2)
    page.keyboard.type("4j")
    expect(rows).to_have_count(1)
    page.keyboard.type("d")
    expect(page.get_by_text("Nothing is left to rate")).to_be_visible()
    assert sorted(ratings(rig, batch)) == [(False, None), (True, 4)]


def test_a_page_catches_up_after_a_lost_connection(rig, page):
    rig.connect()
    gate = Gate()
    rig.provider.script = gate.before("Answered meanwhile")
    batch_id = rig.submit(numbered(2))
    tab, routes, reachable = page.context.new_page(), [], True

    def route(socket):
        routes.append(socket)
        # A socket that is given no server stays silent.
        if reachable:
            socket.connect_to_server()

    tab.route_web_socket("**/live/", route)
    tab.goto(f"/batches/{batch_id}/")
    expect(tab.locator('.cell[data-state="running"]')).to_have_count(2)
    reachable = False
    for lost in (1, 2):
        eventually(lambda lost=lost: tab.wait_for_timeout(20) or len(routes) == lost)
        routes[-1].close()
    expect(tab.locator("#trouble")).to_contain_text("connection to the server is lost")
    gate.set()
    rig.wait(batch_id)
    eventually(lambda: tab.wait_for_timeout(20) or len(routes) == 3)
    expect(tab.get_by_text("Answered meanwhile")).to_have_count(0)

    reachable = True
    routes[-1].close()
    expect(tab.get_by_text("Answered meanwhile")).to_have_count(2)
    expect(tab.locator("#trouble")).to_be_hidden()
    tab.close()


def test_markup_in_names_prompts_and_answers_stays_text(rig, page):
    rig.connect()
    markup = "<img id=planted src=x><script id=planted>document.title='ran'</script>"
    gate = Gate()
    rig.provider.script = lambda request: gate.between(
        markup, " **bold** [link](javascript:void(0))", "content"
    )
    page.goto(f"/batches/{rig.submit([{'id': markup, 'prompt': markup}], name=markup)}/")
    page.locator("#matrix tbody th").click()

    for place in (".cell [data-stream]", "#pane [data-stream]", "#pane .prompt", "h1"):
        expect(page.locator(place)).to_contain_text(markup)
    assert page.locator("#planted").count() == 0
    gate.set()
    expect(page.locator("#pane .prose strong")).to_have_text("bold")
    expect(page.locator("#pane .prose")).to_contain_text(markup)
    assert page.locator("#planted, [href^=javascript]").count() == 0


def test_a_batch_is_raised_retried_rerun_and_exported_on_a_phone(rig, page):
    key = rig.connect()
    rig.provider.queue(Fail(400, "Not this time"))
    batch = rig.run(numbered(1, model=f"{key}/small"), budget="0.0001")
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    page.goto(f"/batches/{batch['id']}/")
    assert_accessible(page)

    page.get_by_label("New budget").fill("1")
    page.get_by_role("button", name="Raise and resume").click()
    expect(page.locator(".cell")).to_contain_text("Not this time")
    expect(page.locator("#summary")).to_contain_text("of $1.00")
    page.locator("summary", has_text="Retry").click()
    page.get_by_role("button", name="Those with errors").click()
    page.locator('.cell[data-state="done"] .text').click()
    page.get_by_label("Run again on").select_option(f"{key}/big")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator('#pane .attempt.final[data-state="done"]')).to_contain_text("Big")
    expect(page.locator("#pane .attempt")).to_have_count(3)
    page.locator("#pane").get_by_role("button", name="Close").click()

    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.locator("summary", has_text="Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="JSON Lines").click()
    assert json.loads(download.value.path().read_text())["model"] == f"{key}/big"
    page.set_viewport_size({"width": 1360, "height": 900})


@pytest.mark.parametrize("in_use", [1, 2, 3, 4, 6, 12])
def test_the_grid_fits_a_laptop_with_up_to_twelve_models(rig, page, in_use):
    key = rig.connect([{"id": f"m{number}", "name": f"A long model name {number}"} for number in range(12)])
    batch = rig.run([{"prompt": f"Task {number}", "model": f"{key}/m{number}"} for number in range(in_use)])
    page.goto(f"/batches/{batch['id']}/")
    expect(page.locator("#columns .used")).to_have_count(in_use)
    assert page.locator(".matrix").evaluate("grid => grid.scrollWidth - grid.clientWidth") == 0


def test_at_the_daily_limit_only_an_admin_is_offered_to_raise_it(rig, page, browser):
    rig.connect()
    batch_id = rig.run(numbered(1), budget="0.0001")["id"]
    invitation = rig.call("POST", "/members", {"name": "analyst"}, status=201)["sign_in_path"]
    rig.call("PUT", "/settings", {"daily_limit": "0.0001"})
    try:
        rig.act(batch_id, "resume", budget="1")
        eventually(lambda: rig.batch(batch_id)["pause"] == "daily_limit")
        with open_page(browser, rig.site, rig.site.url + invitation) as member:
            for viewer, is_admin in ((page, True), (member, False)):
                viewer.goto(f"/batches/{batch_id}/")
                expect(viewer.get_by_role("link", name="Raise it")).to_be_visible(visible=is_admin)
                expect(viewer.get_by_text("An admin can raise it.")).to_be_visible(visible=not is_admin)
        page.get_by_role("link", name="Raise it").click()
        expect(page.get_by_label("Daily limit")).to_have_value("0.0001")
    finally:
        rig.call("PUT", "/settings", {"daily_limit": None})


def test_a_batch_is_paused_resumed_and_cancelled(rig, page):
    rig.connect()
    gate = Gate()
    rig.provider.script = lambda request: gate.between("Let me see", "", "reasoning_content")
    page.goto(f"/batches/{rig.submit(numbered(2), concurrency=1)}/")
    expect(page.locator('[data-part="thinking"]')).to_have_text("Let me see")

    for button, status in (("Pause", "Paused"), ("Resume", "Running")):
        page.get_by_role("button", name=button).click()
        expect(page.locator("h1")).to_contain_text(status)
    page.locator("#controls").get_by_role("button", name="Cancel").click()
    page.get_by_role("button", name="Confirm").click()
    expect(page.locator('.cell[data-state="cancelled"]')).to_have_count(2)
