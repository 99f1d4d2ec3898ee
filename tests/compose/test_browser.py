"""New batch, as people use it."""

import io
import json
import re

import pytest
from playwright.sync_api import expect
from xlsxwriter import Workbook

from tests.compose.conftest import batch_count, run_by_api, settled
from tests.support.browser import assert_accessible, open_page

pytestmark = pytest.mark.one_database

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def tab(browser, server):
    with open_page(browser, server) as opened:
        yield opened


@pytest.fixture
def page(tab, acme):
    tab.goto("/batches/new/")
    yield tab
    problems, tab.problems[:] = list(tab.problems), []
    assert not problems


def planned(page):
    page.wait_for_selector('#plan[aria-busy="false"]')


def type_tasks(page, text):
    page.get_by_role("textbox", name="Tasks", exact=True).fill(text)
    planned(page)


def upload(page, name, content):
    page.set_input_files("#file", {"name": name, "mimeType": "application/octet-stream", "buffer": content})
    planned(page)


def opened_batch(page):
    page.wait_for_url(re.compile(r"/batches/\d+/"))
    return int(re.search(r"/batches/(\d+)/", page.url)[1])


def results(server, batch_id):
    return [json.loads(line) for line in server.api.get(f"/api/batches/{batch_id}/results").text.splitlines()]


def expected_cost(page):
    planned(page)
    return float(page.inner_text("#expected").lstrip("$"))


def test_pasted_lines_are_planned_for_nothing_and_a_double_click_runs_that_plan_once(page, server, acme):
    before = batch_count(server)
    type_tasks(page, "What is 17 × 23?\nWrite a Python function is_prime(n).\n<b>Say hello</b>")
    shown = page.locator(".planned summary b").all_inner_texts()

    expect(page.locator(".planned")).to_contain_text("<b>Say hello</b>")
    expect(page.locator("#no-evidence")).to_be_visible()
    assert "%" not in page.inner_text("#dial")
    assert len(set(shown)) > 1
    assert not acme.requests
    assert_accessible(page)

    page.get_by_role("button", name="Run 3 tasks").dblclick()
    batch = settled(server, opened_batch(page))
    assert [row["model"] for row in results(server, batch["id"])] == shown
    assert (batch_count(server), len(acme.requests)) == (before + 1, 3)

    page.goto("/batches/")
    expect(page.get_by_role("row", name="What is 17 × 23?")).to_contain_text("3 of 3")
    assert_accessible(page)


def test_a_semicolon_table_is_sent_once_templated_and_tried_on_twenty_rows(page, server, acme):
    acme.script = lambda request: '{"mood": "good", "stars": 4}'
    sizes = []
    page.on(
        "request", measure := lambda request: sizes.append(request.all_headers().get("content-length", 0))
    )
    table = (
        "Model;review;notes\r\n" + "".join(f"K{n};très bien {n};{'x' * 999}\r\n" for n in range(50))
    ).encode()
    upload(page, "reviews.csv", table)
    expect(page.locator(".first-rows")).to_contain_text("très bien 0")

    page.get_by_role("button", name="Insert Model in the template").click()
    page.keyboard.type(" says:\n")
    page.get_by_role("button", name="Insert review in the template").click()
    page.get_by_role("button", name="Add a column").click()
    page.keyboard.type("mood")
    page.get_by_label("Allowed values").fill("good, bad")
    page.get_by_role("button", name="Add a column").click()
    page.keyboard.type("stars")
    page.get_by_label("Column type").last.select_option("integer")
    planned(page)
    assert_accessible(page)
    page.remove_listener("request", measure)
    assert sum(int(size) > len(table) for size in sizes) == 1

    page.get_by_role("button", name="Try 20 rows first").click()
    batch = settled(server, opened_batch(page))
    assert (batch["pause"], batch["counts"]["done"], batch["counts"]["waiting"]) == ("sample", 20, 30)
    assert batch["name"] == "reviews.csv"
    assert results(server, batch["id"])[0]["outputs"] == {"mood": "good", "stars": 4}
    first = next(request for request in acme.requests if request.prompt == "K0 says:\ntrès bien 0")
    assert first.body["response_format"]["json_schema"]["schema"]["properties"]["mood"]["enum"] == [
        "good",
        "bad",
    ]

    page.goto(f"/batches/new/?copy={batch['id']}")
    expect(page.get_by_label("Allowed values").first).to_have_value("good, bad")
    expect(page.locator("#duplicate")).to_contain_text(f"batch {batch['id']}")
    page.get_by_role("button", name="Resume it").click()
    page.get_by_role("button", name="Confirm").click()
    assert opened_batch(page) == batch["id"]
    assert settled(server, batch["id"])["counts"]["done"] == len(acme.requests) == 50


def test_the_sheet_and_the_prompt_column_are_chosen_on_the_page(page, server, acme):
    file = io.BytesIO()
    with Workbook(file) as book:
        for name in ("March", "April"):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["question", "owner"])
            sheet.write_row(1, 0, [f"How long is {name}?", "Support"])
    upload(page, "questions.xlsx", file.getvalue())
    expect(page.locator("#run")).to_have_count(0)
    assert_accessible(page)

    page.get_by_label("Prompt column").select_option("question")
    page.locator("#sheet-choice").select_option("April")
    page.get_by_role("button", name="Run 1 task").click()
    settled(server, opened_batch(page))
    assert [request.prompt for request in acme.requests] == ["How long is April?"]


def test_a_file_that_the_server_has_lost_is_sent_again(page, server, acme):
    dropped = page.evaluate_handle("new DataTransfer()")
    dropped.evaluate("(drop, text) => drop.items.add(new File([text], 'lines.txt'))", "A river?\nA lake?")
    page.dispatch_event("h1", "drop", {"dataTransfer": dropped})
    planned(page)
    server.stop()
    page.select_option("[name=mode]", "direct")
    expect(page.get_by_text("The plan could not be fetched")).to_be_visible()
    page.problems.clear()
    server.start()
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#task-count")).to_have_text("2")

    server.stop()
    server.start()
    page.get_by_role("button", name="Run 2 tasks").click()
    assert settled(server, opened_batch(page))["counts"]["done"] == 2


def test_a_bad_option_is_named_and_nothing_typed_is_lost(page):
    type_tasks(page, "Name a colour.")
    page.get_by_label("Budget").fill("1,500")

    expect(page.locator("#problem")).to_contain_text("could mean 1500 or 1.500")
    expect(page.get_by_label("Budget")).to_have_attribute("aria-invalid", "true")
    expect(page.locator("#run")).to_have_count(0)
    page.get_by_label("Budget").fill("1,50")
    expect(page.get_by_role("button", name="Run 1 task")).to_be_enabled()
    expect(page.locator("[name=text]")).to_have_value("Name a colour.")


def test_a_dear_batch_is_confirmed_first(page, server, acme):
    server.api.put("/api/settings", json={"confirm_above": "0"}).raise_for_status()
    before = batch_count(server)
    type_tasks(page, "Name a planet.")

    page.click("#run")
    expect(page.locator("#confirm")).to_contain_text(f"about {page.inner_text('#expected')}")
    page.get_by_role("button", name="Cancel").click()
    assert batch_count(server) == before
    page.click("#run")
    page.get_by_role("button", name="Confirm").click()
    assert settled(server, opened_batch(page))["counts"]["done"] == 1
    server.api.put("/api/settings", json={"confirm_above": "5"}).raise_for_status()


def test_the_same_tasks_again_are_offered_before_they_are_paid_for(page, server, acme):
    first = run_by_api(server, tasks=["Name a metal.", "Name a gas."])
    type_tasks(page, "Name a metal.\nName a gas.")

    expect(page.get_by_role("link", name=f"Open batch {first['id']}")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Run again").click()
    page.get_by_role("button", name="Confirm").click()
    assert settled(server, opened_batch(page))["id"] > first["id"]
    assert len(acme.requests) == 4


def test_the_dial_trades_cost_for_the_quality_that_checks_have_shown(page, server, acme):
    misses = {"small": 2, "coder": 4, "big": 40}
    acme.script = lambda request: "yes" if int(request.prompt.split()[-1]) % misses[request.model] else "no"
    tasks = [
        {"prompt": f"Is this review kind? Review {n}", "model": f"acme/{model}", "expected": "yes"}
        for n in range(1, 81)
        for model in misses
    ]
    run_by_api(server, mode="direct", max_tokens=20, tasks=tasks)
    page.select_option("[name=mode]", "direct")
    page.get_by_label("Output limit").fill("20")
    type_tasks(page, "\n".join(f"Is this review kind? Review {n}" for n in range(101, 141)))

    page.click("#dial-best")
    best = expected_cost(page)
    page.click("#dial-cheapest")
    cheapest = expected_cost(page)
    assert cheapest < best
    expect(page.locator("#dial-cheapest")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#dial canvas")).to_be_visible()
    expect(page.locator("#compared")).to_contain_text(re.compile(r"\d+% good \(\d+% to \d+%\)"))
    assert_accessible(page)

    page.locator("#frontier").press("End")
    assert expected_cost(page) > cheapest
    expect(page.locator("#frontier")).to_be_focused()
    expect(page.locator("[name=answer_value]")).not_to_have_value("")

    page.get_by_label("Budget").fill(f"{best / 2:.6f}")
    page.click("#dial-budget")
    assert cheapest < expected_cost(page) <= best / 2
    shown = page.locator(".planned summary b").all_inner_texts()
    page.click("#run")
    batch = settled(server, opened_batch(page))
    assert [row["model"] for row in results(server, batch["id"])][: len(shown)] == shown

    # A budget too small for one call to the best model must not leave the slider at Best.
    page.goto("/batches/new/")
    page.get_by_label("Budget").fill("0.05")
    type_tasks(page, "Is this review kind? Review 200")
    slider = page.locator("#frontier")
    assert int(slider.input_value()) < int(slider.get_attribute("max"))
