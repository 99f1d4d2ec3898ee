"""A signed-in Chromium page that fails its test on a console error or a request to another origin."""

from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

from tests.support.site import require_program


@pytest.fixture(scope="module")
def browser():
    """Not kept for the session: while it is open, Playwright's event loop occupies this thread."""
    from playwright.sync_api import sync_playwright

    program = require_program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program)
        yield chromium
        chromium.close()


@contextmanager
def open_page(browser, site, link=None):
    """`page.problems` lists what went wrong; a test that provokes an error reads it and clears it."""
    context = browser.new_context(base_url=site.url, viewport={"width": 1360, "height": 900})
    context.set_default_timeout(20_000)
    page = context.new_page()
    page.problems = problems = []

    def check_origin(request):
        address = urlsplit(request.url)
        if address.scheme not in {"data", "blob"} and address.netloc != urlsplit(site.url).netloc:
            problems.append(f"request to {request.url}")

    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("request", check_origin)
    context.request.get(link or site.sign_in_url(), max_redirects=0)
    try:
        yield page
        assert not problems
    finally:
        context.close()


@pytest.fixture
def page(browser, site):
    with open_page(browser, site) as opened:
        yield opened


def assert_accessible(page):
    from axe_playwright_python.sync_playwright import Axe

    # Axe would fetch the style sheets by XHR, and would measure a colour halfway through a fade.
    page.emulate_media(reduced_motion="reduce")
    found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
    serious = [
        (each["id"], [(node["html"], node["failureSummary"]) for node in each["nodes"][:3]])
        for each in found
        if each["impact"] in {"serious", "critical"}
    ]
    assert not serious, serious
