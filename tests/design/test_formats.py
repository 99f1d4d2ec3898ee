from decimal import Decimal
from html.parser import HTMLParser

import pytest
from django.template import Context, Template
from django.test import RequestFactory

from router.charts import Chart, Series
from router.preferences import Preferences


def render(source, **values):
    return Template(source).render(Context(values))


def elements(html):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


@pytest.mark.parametrize(
    ("value", "filter", "shown"),
    [
        (10_600_000, "money", "$0.0106"),
        ("1234.5", "money", "$1,234.50"),
        (Decimal("0.5"), "money:yuan", "¥3.50"),
        (0, "money", "$0.00"),
        (1, "money", "$0.000000001"),
        (950, "tokens", "950"),
        (12_345, "tokens", "12.3K"),
        (999_900, "tokens", "1M"),
        (0.34, "duration", "340 ms"),
        (59.99, "duration", "1 min 0 s"),
        (7_500, "duration", "2 h 5 min"),
        (0.8765, "percent:1", "87.6%"),
        (0.001, "percent", "&lt;1%"),
        (0.999, "percent", "&gt;99%"),
        (1, "percent", "100%"),
    ],
)
def test_values_read_well(value, filter, shown):
    assert render("{{ value|" + filter + " }}", value=value, yuan=Preferences(currency="CNY")) == shown


@pytest.mark.parametrize("filter", ["money", "number", "tokens", "duration", "percent", "ago"])
def test_unknown_is_never_shown_as_zero(filter):
    assert render("{{ value|" + filter + " }}", value=None) == "–"


def test_markdown_is_formatted_but_runs_and_fetches_nothing():
    text = """**bold** <script>alert(1)</script> <img src=x onerror=alert(1)>

![picture](https://pictures.example/a.png) [script](javascript:alert(1)) [local](/logout/)

| a |
|--:|
| `<b>` |
"""
    html = render("{{ text|markdown }}", text=text)
    found = elements(html)
    assert {tag for tag, _ in found} == {
        "div",
        "p",
        "strong",
        "a",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "code",
    }
    assert [each["href"] for _, each in found if "href" in each] == ["https://pictures.example/a.png"]
    assert {name for _, each in found for name in each} == {"class", "href", "rel", "target"}
    assert "&lt;script&gt;" in html


def test_components_escape_what_they_are_given():
    text = '"><script>alert(1)</script>'
    source = """{% stat text text note=text %}{% status text %}{% icon "x" text %}{% bar 1 text good=1 %}
        {% chart spec %}{% empty title=text %}{{ text }}{% endempty %}
        {% dialog id="a" title=text %}{% enddialog %}"""
    html = render(source, text=text, spec=Chart("bars", text, [Series(text, [1])], [text]))
    assert "script" not in {tag for tag, _ in elements(html)}


@pytest.mark.parametrize(
    ("query", "order", "link"),
    [
        ("q=a&page=3", "none", "?q=a&sort=-cost"),
        ("sort=-cost", "descending", "?sort=cost"),
        ("sort=cost", "ascending", "?sort=-cost"),
    ],
)
def test_a_header_turns_the_order_round_and_keeps_the_filters(query, order, link):
    html = render('{% sort_header "cost" "Cost" numeric=True %}', request=RequestFactory().get(f"/?{query}"))
    (_, header), (_, anchor), *_ = elements(html)
    assert (header["aria-sort"], anchor["href"]) == (order, link)
