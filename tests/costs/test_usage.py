import csv
import io
import random
from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from dispatch.costs.rollups import MOST_BATCHES
from dispatch.keys import KeySpec, create_key
from dispatch.models import Call
from router import preferences
from router.money import to_usd
from router.pricing.tariff import Tokens
from tests.costs.books import assert_totals_equal_the_ledger, call, day, new_batch


def sheet(response):
    return list(csv.DictReader(io.StringIO(b"".join(response.streaming_content).decode("utf-8-sig"))))


def test_an_empty_ledger_reports_nothing_spent(api):
    usage = api.get("/api/usage").json()
    assert (usage["totals"]["cost"], usage["totals"]["calls"]) == ("0", 0)
    assert usage["by_provider"] == usage["by_model"] == usage["by_kind"] == usage["over_time"] == []
    assert usage["highlight"] is None


def test_input_tokens_include_the_cached_ones_and_output_the_reasoning_ones(api):
    call(tokens=Tokens(input=1_700, cache_read=8_000, cache_write=300, output=500, reasoning=200))
    totals = api.get("/api/usage").json()["totals"]
    assert totals == {
        "cost": "0.01075",
        "calls": 1,
        "input_tokens": 10_000,
        "output_tokens": 500,
        "cache_read_tokens": 8_000,
        "cache_write_tokens": 300,
        "reasoning_tokens": 200,
        "errors": 0,
        "estimated_cost": "0",
        "guessed_cost": "0",
        "possibly_billed": "0",
    }


def test_estimated_guessed_and_possibly_billed_shares_are_told_apart(api):
    call()
    cut, guessed = call(status="cut"), call("other/plain")
    call(status="open")
    totals = api.get("/api/usage").json()["totals"]
    assert guessed.cost > 0
    assert totals["cost"] == to_usd(6_000_000 + guessed.cost)
    assert (totals["estimated_cost"], totals["guessed_cost"]) == ("0.003", to_usd(guessed.cost))
    assert totals["possibly_billed"] == to_usd(cut.reserved - cut.cost)
    assert (totals["calls"], totals["errors"]) == (3, 1)


def test_every_grouping_under_every_filter_sums_to_the_ledger(api):
    chance, now = random.Random(3), timezone.now()
    key = create_key(KeySpec(name="app")).id
    batches = [new_batch(), new_batch(), new_batch(api_key_id=key)]
    for moment in sorted(now - timedelta(hours=chance.expovariate(1 / 500)) for _ in range(120)):
        call(
            chance.choice(["acme/big", "acme/small", "other/plain"]),
            Tokens(*(chance.randrange(9_999) for _ in range(4))),
            at=moment,
            batch=chance.choice(batches),
            kind=chance.choice(["fast", "coding"]),
            status=chance.choice(["ok", "ok", "ok", "error", "cut", "cancelled"]),
        )
    assert_totals_equal_the_ledger()

    today, hour = now.date(), now.replace(minute=0, second=0, microsecond=0)
    first, last = today - timedelta(days=9), today - timedelta(days=8)
    filters = {
        "": {},
        "period=24h": {"started_at__gte": hour - timedelta(hours=23)},
        "period=7d&kind=fast": {"started_at__date__gt": today - timedelta(days=7), "kind": "fast"},
        "period=month": {"started_at__date__gte": today.replace(day=1)},
        f"since={first}&until={last}": {"started_at__date__range": (first, last)},
        f"until={last}&provider=acme": {"started_at__date__lte": last, "provider": "acme"},
        f"batch={batches[1].id}&model=acme/small": {"batch_id": batches[1].id, "model": "acme/small"},
        f"key={key}": {"api_key_id": key},
        "key=0&since=2020-01-01": {"api_key_id": 0},
    }
    for query, lookups in filters.items():
        calls = list(Call.objects.filter(**lookups))
        cost = Decimal(to_usd(sum(each.cost for each in calls)))
        usage = api.get(f"/api/usage?{query}").json()
        for name in ("by_provider", "by_model", "by_kind", "by_batch", "by_key", "over_time"):
            assert sum(Decimal(line["cost"]) for line in usage[name]) == cost, (query, name)
            assert sum(line["calls"] for line in usage[name]) == len(calls), (query, name)
        assert Decimal(usage["totals"]["cost"]) == cost
        assert sum(Decimal(row["cost_usd"]) for row in sheet(api.get(f"/api/usage.csv?{query}"))) == cost
        listed = api.get(f"/api/calls?{query}&limit=1000").json()["calls"]
        assert {row["id"] for row in listed} == {each.id for each in calls}


@pytest.mark.parametrize(
    ("query", "step", "periods", "start"),
    [
        ("since=2026-03-04&until=2026-03-04", "hour", 24, "2026-03-04T12:00:00Z"),
        ("since=2026-03-01&until=2026-03-31", "day", 31, "2026-03-04T00:00:00Z"),
        ("since=2025-03-03&until=2026-03-08", "week", 53, "2026-03-02T00:00:00Z"),
    ],
)
def test_the_timeline_has_no_gaps_and_a_step_that_suits_its_length(api, query, step, periods, start):
    call(at=day(4))
    usage = api.get(f"/api/usage?{query}").json()
    assert (usage["step"], len(usage["over_time"])) == (step, periods)
    assert [each["start"] for each in usage["over_time"] if each["calls"]] == [start]


def test_only_the_dearest_batches_are_listed_but_all_are_counted(api):
    for size in range(1, MOST_BATCHES + 3):
        call(tokens=Tokens(input=size), batch=new_batch(f"size {size}"))
    usage = api.get("/api/usage").json()
    assert [line["input_tokens"] for line in usage["by_batch"]] == list(range(MOST_BATCHES + 2, 2, -1))
    assert usage["by_batch"][0]["name"] == f"size {MOST_BATCHES + 2}"
    assert usage["totals"]["calls"] == MOST_BATCHES + 2


def test_the_highlight_is_the_setting_else_cfgpu_when_connected_else_the_top_spender(api, monkeypatch):
    call("acme/big", reported=3_000)
    call("other/plain", reported=1_000)
    highlight = api.get("/api/usage").json()["highlight"]
    assert (highlight["provider"], highlight["share"]) == ("acme", 0.75)
    assert [line["model"] for line in highlight["by_model"]] == ["acme/big"]

    monkeypatch.setenv("CFGPU_API_KEY", "made-up")
    preferences.update(currency="CNY")  # any change reloads the catalogue, and with it the keys
    highlight = api.get("/api/usage").json()["highlight"]
    assert (highlight["provider"], highlight["cost"]) == ("cfgpu", "0")

    preferences.update(highlight_provider="other")
    assert api.get("/api/usage").json()["highlight"]["provider"] == "other"


@pytest.mark.parametrize("path", ["/api/usage", "/api/usage.csv", "/api/calls", "/api/calls.csv"])
def test_a_bad_filter_is_refused_by_name(api, path):
    for query, field in {
        "period=fortnight": "period",
        "since=yesterday": "since",
        "until=9999-12-31": "until",
        "since=2026-03-02&until=2026-03-01": "until",
        f"batch={2**63}": "batch",
        "key=-1": "key",
        f"model={'m' * 301}": "model",
    }.items():
        response = api.get(f"{path}?{query}")
        assert (response.status_code, response.json()["error"]["field"]) == (422, field), query


def test_names_and_errors_do_not_become_formulas_in_a_sheet(api):
    call(batch=new_batch("=SUM(A1)"), status="error", error="@cmd")
    assert sheet(api.get("/api/usage.csv"))[0]["batch_name"] == "'=SUM(A1)"
    [row] = sheet(api.get("/api/calls.csv"))
    assert (row["error"], row["cost_usd"], row["input_tokens"]) == ("'@cmd", "0.003", "1000")
