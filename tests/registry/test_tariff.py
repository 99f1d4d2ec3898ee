import json
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from router.money import to_usd
from router.pricing.price import Price
from router.pricing.tariff import Tariff, Tokens
from tests.registry.documents import PRICE

MONDAY = datetime(2027, 1, 4, tzinfo=UTC)
LONG = {"abovePromptTokens": 272_000, "input": "4", "output": "15"}
PEAK = {"utcHours": ["01:00-04:00", "22:00-00:30"], "utcDays": ["mon", "tue"], "input": "6"}


def tariff(**price):
    return Tariff.of(Price.model_validate(PRICE | price))


def cost(tariff, tokens, at=MONDAY):
    return to_usd(tariff.bill(tokens, at).cost)


@pytest.mark.parametrize(
    ("tokens", "usd"),
    [
        (Tokens(input=2_000, cache_read=8_000, output=500), "0.0106"),
        (Tokens(input=1_200, cache_read=500, cache_write=300), "0.00325"),
        (Tokens(input=300, output=1_500, reasoning=500), "0.0156"),
        (Tokens(), "0"),
    ],
)
def test_each_token_is_charged_once_at_its_own_rate(tokens, usd):
    assert cost(tariff(), tokens) == usd


def test_a_cache_rate_that_is_left_out_is_the_input_rate_then_in_force():
    plain = tariff(cacheRead=None, overrides=[LONG])
    assert cost(plain, Tokens(cache_read=1_000)) == "0.002"
    assert cost(plain, Tokens(cache_read=1_000_000)) == "4"


def test_a_prompt_strictly_above_the_threshold_reprices_the_whole_call():
    tiered = tariff(overrides=[LONG])
    assert cost(tiered, Tokens(input=272_000, output=1_000)) == "0.554"
    assert cost(tiered, Tokens(input=272_000, cache_read=1, output=1_000)) == "1.1030002"


@pytest.mark.parametrize(
    ("hours", "usd"), [(0.25, "6"), (0.5, "2"), (1, "6"), (3.99, "6"), (4, "2"), (23, "6"), (49, "2")]
)
def test_peak_rates_follow_the_hour_and_the_weekday_in_utc(hours, usd):
    in_beijing = (MONDAY + timedelta(hours=hours)).astimezone(timezone(timedelta(hours=8)))
    assert cost(tariff(overrides=[PEAK]), Tokens(input=10**6), in_beijing) == usd


def test_a_holiday_has_no_peak():
    resting = tariff(overrides=[PEAK | {"exceptDates": ["2027-01-04"]}])
    assert [cost(resting, Tokens(input=10**6), MONDAY + timedelta(hours=h)) for h in (2, 26)] == ["2", "6"]


def test_later_overrides_win_rate_by_rate():
    both = tariff(overrides=[LONG, PEAK])
    assert cost(both, Tokens(input=10**6, output=10**6), MONDAY + timedelta(hours=2)) == "21"


def test_a_price_in_cny_is_converted_and_the_bill_keeps_the_rate_used():
    price = Price.model_validate({"input": "1", "output": "¥4", "currency": "CNY"})
    bill = Tariff.of(price, Decimal(7)).bill(Tokens(input=10**6), MONDAY)
    assert bill.cost == 142_857_143
    assert json.loads(bill.rates)["cnyPerUsd"] == "7"


def test_a_tiny_cost_is_not_rounded_to_nothing():
    assert tariff(input="0.00001").bill(Tokens(input=1), MONDAY).cost == 1


def test_the_worst_case_takes_the_dearest_input_rate_that_could_apply():
    assert to_usd(tariff(overrides=[LONG]).worst_case(1_000, 100, MONDAY).cost) == "0.0035"
    assert (
        to_usd(tariff(overrides=[PEAK]).worst_case(1_000, 100, MONDAY + timedelta(hours=12)).cost) == "0.007"
    )


rates = st.decimals(0, 50, places=4)
some_rates = st.dictionaries(
    st.sampled_from(["input", "output", "cacheRead", "cacheWrite"]), rates, min_size=1
)
conditions = st.sampled_from(
    [{"abovePromptTokens": 500}, {"utcHours": ["22:00-03:00"]}, {"utcDays": ["tue"]}]
)
counts = st.integers(0, 600)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    some_rates,
    st.lists(st.tuples(conditions, some_rates), max_size=3),
    st.sampled_from(["USD", "CNY"]),
    st.builds(Tokens, counts, counts, counts, counts),
    st.integers(0, 72),
)
def test_no_bill_exceeds_the_worst_case(usual, overrides, currency, tokens, hours_later):
    price = {"input": 1, "output": 1, "currency": currency, "overrides": [a | b for a, b in overrides]}
    priced = Tariff.of(Price.model_validate(price | usual))
    reserved = priced.worst_case(sum(tokens[:3]), tokens.output, MONDAY)
    assert priced.bill(tokens, MONDAY + timedelta(hours=hours_later)).cost <= reserved.cost
