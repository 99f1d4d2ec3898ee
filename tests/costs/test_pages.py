from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from dispatch.keys import KeySpec, create_key
from dispatch.models import Batch
from router import preferences
from router.pricing.tariff import Tokens
from router.registry.providers import pause_provider, remove_provider
from tests.costs.books import MILLION, call, new_batch, register


def text(response):
    assert response.status_code == 200
    return response.content.decode()


def queries(client, path):
    client.get(path)  # loads the catalogue
    with CaptureQueriesContext(connection) as captured:
        text(client.get(path))
    return [query["sql"] for query in captured]


def spend(count):
    for place in range(count):
        batch = new_batch(api_key_id=create_key(KeySpec(name=f"key {count} {place}", limit="9")).id)
        model = ("acme/big", "other/plain")[place % 2]
        at = timezone.now() - timedelta(days=(count - place) // 3)
        call(model, batch=batch, at=at, kind=f"kind{place}", status="cut" if place % 5 == 4 else "ok")


def test_the_number_of_queries_does_not_grow_with_the_ledger(pages):
    paths = ["/", "/costs/", "/costs/?by=batch&period=all", "/costs/calls/", "/costs/model/?model=acme/big"]
    spend(6)
    few = [len(queries(pages, path)) for path in paths]
    spend(40)
    assert [len(queries(pages, path)) for path in paths] == few


def test_the_costs_page_never_reads_the_ledger_itself(pages):
    spend(2)
    assert not [sql for sql in queries(pages, "/costs/?period=all") if "dispatch_call" in sql]


def test_a_chart_of_more_series_than_colours_still_sums_to_the_ledger(pages):
    for size in range(1, 12):
        call(tokens=Tokens(input=size * MILLION), kind=f"kind{size}")
    chart = pages.get("/costs/?by=kind").context["spend_chart"]
    assert [series.name for series in chart.series] == [*(f"kind{n}" for n in range(11, 4, -1)), "Other"]
    assert sum(sum(series.values) for series in chart.series) == 132


def test_the_currency_follows_the_setting_unless_the_address_names_one(pages):
    call(tokens=Tokens(input=MILLION))
    assert "¥14.00" in text(pages.get("/costs/?currency=CNY"))
    preferences.update(currency="CNY", cny_per_usd="7.5")
    assert "$2.00" not in text(pages.get("/costs/"))
    assert "¥15.00" in text(pages.get("/"))
    assert "$2.00" in text(pages.get("/costs/?currency=USD"))


@pytest.mark.parametrize("query", ["by=colour", "sort=-secret", "currency=EUR", "batch=x", "since=soon"])
def test_a_bad_address_is_refused_by_name(pages, query):
    call()
    response = pages.get(f"/costs/?{query}")
    assert response.status_code == 422
    assert f"{query.partition('=')[0]}: " in response.content.decode()


def test_names_and_errors_stay_text(pages):
    call(batch=new_batch("<b>bold</b>"), status="error", error="<b>bold</b>")
    for path in ("/", "/costs/?by=batch", "/costs/calls/", "/costs/model/?model=acme/big"):
        page = text(pages.get(path))
        assert "&lt;b&gt;bold" in page
        assert "<b>bold" not in page


def test_a_models_usage_gives_the_latency_of_its_successes_and_its_latest_errors(pages):
    assert "No calls in the last 30 days" in text(pages.get("/costs/model/?model=acme/big"))
    for tenths in range(1, 22):
        call(duration_ms=100 * tenths)
    call(status="error", duration_ms=60_000, error="Overloaded")
    call("acme/small", duration_ms=60_000)
    health = pages.get("/costs/model/?model=acme/big").context["health"]
    assert (health.latency.median, health.latency.p95) == pytest.approx((1.1, 2.0))
    assert [each.error for each in health.latest_errors] == ["Overloaded"]


def test_a_new_installation_is_offered_the_sample_and_told_about_the_built_in_models(pages):
    assert "will get things wrong" not in text(pages.get("/"))
    pause_provider("acme", "no credit")
    pause_provider("other", "no credit")
    assert "will get things wrong" not in text(pages.get("/"))  # they do not stand in for a paused provider
    remove_provider("acme")
    remove_provider("other")
    page = text(pages.get("/"))
    assert "Try a sample batch" in page
    assert 'action="/batches/sample/"' in page
    assert "will get things wrong" in page
    assert "Nothing has been spent yet" in text(pages.get("/costs/"))


def test_the_overview_names_what_needs_attention(pages):
    def titles():
        return [concern.title for concern in pages.get("/").context["concerns"]]

    call()
    assert titles() == []
    paused, limited = (
        new_batch("Reviews"),
        new_batch(api_key_id=create_key(KeySpec(name="app", limit="2.2")).id),
    )
    call("other/plain", batch=paused)
    call(tokens=Tokens(input=800_000, output=20_000), batch=limited)
    Batch.objects.filter(id=paused.id).update(status="paused", reason="Paused at the budget.")
    new_batch("Tickets", status="done", total=9, done=7, failed=2, finished_at=timezone.now())
    assert titles() == [
        "Reviews is paused",
        "The key app is near its limit",
        "Tickets finished with failures",
        "other/plain has no price",
    ]
    register("other", {"id": "plain", "price": {"input": "1", "output": "1"}})
    assert titles()[-1] == "other/plain has guessed costs"
