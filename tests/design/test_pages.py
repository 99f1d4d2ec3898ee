import subprocess
import sys
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from router.charts import Axis, Chart, Point, Series
from router.templatetags.ui import chart
from tests.support.browser import assert_accessible, open_page

pytestmark = pytest.mark.one_database

TOOL_SERVER = """
from mcp.server.mcpserver import MCPServer

server = MCPServer("weather")

@server.tool()
def forecast(city: str) -> str:
    "Tomorrow's weather."
    return city

server.run()
"""


@pytest.fixture(scope="module")
def page(browser, module_site):
    with open_page(browser, module_site) as opened:
        yield opened


def forget_refusal(page, status):
    """Chromium and htmx log every 4xx as a console error."""
    assert all(str(status) in problem for problem in page.problems)
    page.problems.clear()


def test_limits_are_saved_and_a_bad_one_is_pointed_out(page, module_site):
    page.goto("/settings/")
    page.get_by_label("Daily limit").fill("1,500")
    page.get_by_role("button", name="Save changes").click()
    expect(page.get_by_role("alert")).to_contain_text("Daily limit: '1,500' could mean 1500 or 1.500")
    expect(page.get_by_label("Daily limit")).to_be_focused()
    forget_refusal(page, 422)
    assert_accessible(page)

    page.get_by_label("Daily limit").fill("$12,50")
    page.get_by_label("Keep the gateway's prompts").uncheck()
    page.get_by_role("button", name="Save changes").click()
    expect(page.get_by_text("Settings saved.")).to_be_visible()
    saved = module_site.api.get("/api/settings").json()
    assert (saved["daily_limit"], saved["store_gateway_text"], saved["confirm_above"]) == ("12.5", False, "5")


def test_a_key_is_shown_once_and_revoked_after_a_confirmation(page, module_site):
    page.goto("/settings/keys/")
    page.get_by_role("button", name="Create key").click()
    page.get_by_label("Name").fill("<b>reports</b>")
    page.get_by_label("Spending limit").fill("20")
    assert_accessible(page)
    page.get_by_role("button", name="Create", exact=True).click()
    key = page.locator("#secret").inner_text()

    def status():
        return module_site.api.get("/api/settings", headers={"Authorization": f"Bearer {key}"}).status_code

    page.reload()
    assert key not in page.content()
    row = page.get_by_role("row", name="<b>reports</b>")
    expect(row).to_contain_text("$20.00")
    row.get_by_role("button", name="Revoke").click()
    page.keyboard.press("Escape")
    assert status() == 200
    row.get_by_role("button", name="Revoke").click()
    page.get_by_role("button", name="Confirm").click()
    expect(row).to_contain_text("Revoked")
    assert status() == 401


def test_an_invited_member_chooses_a_password_and_signs_in_with_it(page, browser, module_site):
    page.goto("/settings/members/")
    page.get_by_role("button", name="Add member").click()
    page.get_by_label("Name").fill("analyst")
    page.keyboard.press("Enter")
    with open_page(browser, module_site, page.locator("#secret").inner_text()) as member:
        member.goto("/settings/")
        expect(member.get_by_role("link", name="API keys")).to_have_count(0)
        member.get_by_label("New password").fill("a long enough phrase")
        member.get_by_label("Type it again").fill("a long enough phrase")
        member.get_by_role("button", name="Save password").click()
        expect(member.get_by_text("Password saved.")).to_be_visible()

        member.get_by_role("button", name="Sign out").click()
        member.get_by_label("Name").fill("analyst")
        member.get_by_label("Password").fill("a long enough phrase")
        assert_accessible(member)
        member.get_by_role("button", name="Sign in").click()
        expect(member.get_by_role("link", name="analyst")).to_be_visible()


def test_a_tool_server_is_added_tested_and_removed(page, tmp_path):
    (tmp_path / "weather.py").write_text(TOOL_SERVER)
    page.goto("/settings/tools/")
    page.get_by_role("button", name="Add tool server").click()
    page.get_by_label("Name").fill("weather")
    page.get_by_label("Or a command").fill(f"{sys.executable} {tmp_path / 'weather.py'}")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Test").click()
    expect(page.get_by_role("dialog")).to_contain_text("Tomorrow's weather.", timeout=30_000)
    page.get_by_role("button", name="Close").click()
    page.get_by_role("button", name="Remove").click()
    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_text("No tool servers")).to_be_visible()


def test_the_dark_theme_is_remembered_and_a_phone_needs_no_sideways_scrolling(page):
    page.goto("/settings/keys/")
    page.get_by_role("button", name="Switch between light and dark").click()
    page.set_viewport_size({"width": 375, "height": 700})
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert_accessible(page)
    page.set_viewport_size({"width": 1360, "height": 900})


def test_the_api_docs_load_from_this_server_alone(page):
    page.goto("/api/docs")
    expect(page.get_by_text("/api/keys", exact=True).first).to_be_visible(timeout=20_000)
    assert not page.problems


def test_a_chart_is_drawn_and_offers_its_figures_as_a_table(page):
    spec = Chart("bars", "Spend", [Series("<i>acme</i>", [0.0106, None])], ["Mon", "Tue"], y=Axis(unit="USD"))
    page.goto("/settings/")
    page.locator("main").evaluate("(main, html) => main.innerHTML = html", str(chart(spec)))
    page.get_by_text("Show as a table").click()
    expect(page.locator("swarm-chart :is(th, td)")).to_have_text(
        ["Spend", "<i>acme</i>", "Mon", "$0.0106", "Tue", "–"]
    )
    bar_height = "canvas => Chart.getChart(canvas).getDatasetMeta(0).data[0].height"
    assert page.get_by_role("img", name="Spend").evaluate(bar_height) > 100


def test_the_labels_of_a_logarithmic_axis_keep_apart_in_a_narrow_chart(page):
    points = [Point(0.000015, 0.5), Point(0.0006, 0.9)]
    spec = Chart("scatter", "Cost", [Series("Plans", points=points)], x=Axis(unit="USD", log=True))
    page.goto("/settings/")
    page.locator("main").evaluate(
        "(main, html) => { main.style.width = '390px'; main.innerHTML = html }", str(chart(spec))
    )
    spans = page.get_by_role("img", name="Cost").evaluate(
        """canvas => {
            const { ctx, scales: { x } } = Chart.getChart(canvas);
            ctx.font = `11px ${Chart.defaults.font.family}`;
            const half = label => ctx.measureText(label).width / 2;
            return x.ticks.map(tick => [x.getPixelForValue(tick.value), half(tick.label)]);
        }"""
    )
    gaps = [(right - after) - (left + before) for (left, before), (right, after) in pairwise(spans)]
    assert gaps
    assert min(gaps) > 10


def test_an_arrow_typed_as_two_characters_is_drawn_as_two(page):
    page.goto("/settings/")
    lede = page.locator("main p").first
    lede.evaluate("async p => { p.textContent = 'f(n) -> bool'; await document.fonts.ready }")
    as_shown = lede.screenshot()
    lede.evaluate("p => p.style.fontVariantLigatures = 'none'")
    assert lede.screenshot() == as_shown


def test_a_notice_shows_on_every_page_until_it_is_dismissed(page, module_site):
    script = "from router.notices import raise_notice; raise_notice('test/1', '<b>No credit</b>')"
    shell = [sys.executable, "-m", "django", "shell", "--settings", "swarm_site.settings", "-c", script]
    subprocess.run(shell, env=module_site.env, check=True, capture_output=True)
    page.goto("/settings/members/")
    notice = page.get_by_role("status").filter(has_text="<b>No credit</b>")
    notice.get_by_role("button", name="Dismiss").click()
    expect(notice).to_have_count(0)
    assert "test/1" not in module_site.api.get("/api/notices").text
