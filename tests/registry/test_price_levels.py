from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from router.errors import BadInput
from router.money import to_usd
from router.pricing.editing import PriceEdits, remove_price, set_prices
from router.pricing.sheet import price_history, price_sheet
from router.pricing.tariff import Tokens
from router.registry.catalog import build_catalog, current_catalog
from router.registry.importing import import_registry
from router.registry.records import load_records
from router.registry.validation import parse_as
from tests.registry.documents import PRICE, document, model

pytestmark = pytest.mark.usefixtures("registry")


def put(*prices, **more):
    return set_prices(parse_as(PriceEdits, {"prices": [{"output": 0} | each for each in prices], **more}))


def billed(name, at=None):
    bill = current_catalog().entry(name).tariff.bill(Tokens(input=7_000_000), at or timezone.now())
    return to_usd(bill.cost), bill.level, bill.guessed


def day(number):
    return datetime(2026, 3, number, 12, tzinfo=UTC)


def test_a_price_comes_from_the_nearest_level_that_has_one():
    import_registry(document(model("small", tier="fast"), model("mystery")))
    assert billed("acme/mystery") == ("3", "fallback", True)
    assert billed("acme/small") == ("1", "tier", True)
    put({"tier": "fast", "input": "1"})
    assert billed("acme/small") == ("7", "tier", True)
    put({"provider": "acme", "tier": "fast", "input": "2"})
    assert billed("acme/small") == ("14", "provider_tier", False)
    put({"model": "acme/small", "input": "3"})
    assert billed("acme/small") == ("21", "model", False)


def test_the_fallback_follows_whichever_tier_is_dearest():
    import_registry(document(model("mystery")))
    put({"tier": "fast", "input": "100"})
    assert billed("acme/mystery") == ("700", "fallback", True)


def test_a_provider_never_inherits_the_prices_of_another():
    import_registry(document(model(price=PRICE, tier="mid"), tierPrices={"mid": PRICE}))
    import_registry(document(model(tier="mid"), key="zeta"))
    assert billed("zeta/big") == ("2", "tier", True)


def test_a_price_applies_from_its_start_and_not_before():
    import_registry(document())
    done = put({"model": "acme/big", "input": "1", "from": "2026-03-02"})
    assert [billed("acme/big", day(n))[0] for n in (1, 2, 3)] == ["14", "7", "7"]
    assert done.backdated_to == datetime(2026, 3, 2, tzinfo=UTC)


def test_a_price_without_a_start_leaves_the_past_alone():
    import_registry(document())
    assert put({"model": "acme/big", "input": "1"}).backdated_to is None
    assert (billed("acme/big", day(1))[0], billed("acme/big")[0]) == ("14", "7")


def test_the_catalog_expires_when_a_scheduled_price_starts():
    import_registry(document())
    tomorrow = timezone.now() + timedelta(days=1)
    put({"model": "acme/big", "input": "5", "from": tomorrow.isoformat()})
    assert current_catalog().expires == tomorrow
    assert current_catalog().entry("acme/big").card.input_price == pytest.approx(2e-6)
    assert build_catalog(load_records(), 0, tomorrow).entry("acme/big").card.input_price == pytest.approx(
        5e-6
    )


def test_the_exchange_rate_moves_prices_in_cny():
    import_registry(document(model(tier="fast")))
    put(cny_per_usd="3,5")
    assert billed("acme/big")[0] == "2"


def test_a_removed_price_uncovers_the_one_before_and_stays_on_record():
    import_registry(document())
    put({"model": "acme/big", "input": "1"})
    mine = price_history().prices[0]
    remove_price(mine.id)
    assert billed("acme/big")[0] == "14"
    assert [(each.input, bool(each.retired_at)) for each in price_history().prices] == [
        ("1", True),
        ("2", False),
    ]


def test_a_listed_price_can_be_changed_and_sent_back():
    import_registry(document())
    [row] = [each for each in price_sheet().model_dump(mode="json")["models"] if each["model"] == "acme/big"]
    put(row | {"input": "4"})
    assert billed("acme/big")[0] == "28"


@pytest.mark.parametrize(
    ("price", "complaint"),
    [
        ({"model": "acme/nope", "input": 1}, "no model"),
        ({"provider": "nope", "tier": "mid", "input": 1}, "no provider"),
        ({"provider": "acme", "input": 1}, "name a model, or a tier"),
        ({"tier": "mid", "input": "$1", "currency": "CNY"}, "marked as USD"),
        ({"tier": "mid", "input": "1,500"}, "could mean"),
        ({"tier": "mid", "input": 1, "from": 20270101}, "must be a date"),
        ({"tier": "mid", "input": 1, "cacheReed": 1}, "cacheReed"),
        ({"tier": "mid", "input": 1, "overrides": [{"input": 2}]}, "needs a condition"),
    ],
)
def test_one_bad_price_stops_them_all(price, complaint):
    import_registry(document())
    with pytest.raises(BadInput, match=complaint):
        put({"model": "acme/big", "input": "9"}, price)
    assert billed("acme/big")[0] == "14"
