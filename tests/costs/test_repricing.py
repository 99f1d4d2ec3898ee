import random

import pytest

from dispatch.costs import repricing
from dispatch.costs.scope import Scope
from dispatch.keys import KeySpec, create_key
from dispatch.models import Attempt, Call, Repricing, Task
from router.pricing.tariff import Tokens
from router.registry.editing import remove_model
from tests.costs.books import MILLION, PRICE, assert_totals_equal_the_ledger, call, day, new_batch, register


def cut_input_price_from_day_two():
    register("acme", {"id": "big", "price": [PRICE, PRICE | {"input": "1", "from": "2026-03-02"}]})


def post(api, path, **body):
    return api.post(path, body, content_type="application/json")


def reprice(api, **scope):
    preview = post(api, "/api/repricings/preview", **scope).json()
    return preview, post(api, "/api/repricings", confirmation=preview["confirmation"], **scope).json()


def total(api):
    return api.get("/api/usage").json()["totals"]["cost"]


def test_an_earlier_start_date_reaches_history_only_when_confirmed_and_then_everywhere(api):
    batch = new_batch(api_key_id=create_key(KeySpec(name="app")).id)
    call(tokens=Tokens(input=MILLION), at=day(1), batch=batch)
    later = call(tokens=Tokens(input=MILLION), at=day(3), batch=batch)
    revision = Task.objects.get(id=later.task_id).revision
    cut_input_price_from_day_two()

    preview = post(api, "/api/repricings/preview").json()
    change = {"calls": 1, "before": "2", "after": "1", "difference": "-1"}
    assert preview["by_model"] == [change | {"model": "acme/big"}]
    assert (total(api), Repricing.objects.count()) == ("4", 0)

    assert post(api, "/api/repricings", confirmation=preview["confirmation"]).status_code == 200
    assert total(api) == "3"
    assert_totals_equal_the_ledger()
    assert Task.objects.get(id=later.task_id).revision > revision  # so an open matrix hears of it
    assert api.get("/api/calls").json()["calls"][0]["rates"]["input"] == "1"
    [record] = api.get("/api/repricings").json()["repricings"]
    assert record.items() >= (change | {"confirmed_by": "API key operations", "finished": True}).items()
    assert post(api, "/api/repricings/preview").json()["calls"] == 0


def test_reported_costs_open_calls_and_unlisted_models_are_left_alone(api):
    untouched = [call(at=day(3), reported=7), call(at=day(3), status="open"), call("acme/small", at=day(3))]
    remove_model("acme/small")
    cut_input_price_from_day_two()
    preview, record = reprice(api)
    assert (preview["reported_calls"], preview["unlisted_calls"], record["calls"]) == (1, 1, 0)
    assert [Call.objects.get(id=each.id).cost for each in untouched] == [7, 0, 300_000]


def test_a_real_price_replaces_a_guess_and_clears_its_mark(api):
    whole, cut = call("other/plain"), call("other/plain", status="cut")
    assert Attempt.objects.filter(cost_estimated=True).count() == 2
    register("other", {"id": "plain", "price": {"input": "0.01", "output": "0.1"}})
    reprice(api, provider="other")
    totals = api.get("/api/usage").json()["totals"]
    assert (totals["cost"], totals["guessed_cost"], totals["estimated_cost"]) == ("0.00004", "0", "0.00002")
    marks = dict(Attempt.objects.values_list("id", "cost_estimated"))
    assert marks == {whole.attempt_id: False, cut.attempt_id: True}
    assert_totals_equal_the_ledger()


def test_a_confirmation_covers_only_the_calls_and_prices_that_were_previewed(api):
    call(at=day(3))
    cut_input_price_from_day_two()
    confirmation = post(api, "/api/repricings/preview", model="acme/big").json()["confirmation"]
    assert post(api, "/api/repricings", confirmation=confirmation).status_code == 409
    register("acme", {"id": "big", "price": PRICE | {"input": "90"}})
    assert post(api, "/api/repricings", confirmation=confirmation, model="acme/big").status_code == 409
    assert post(api, "/api/repricings", confirmation="9" * 40).status_code == 422
    assert post(api, "/api/repricings/preview", modle="acme/big").status_code == 422
    assert (total(api), Repricing.objects.count()) == ("0.003", 0)


def test_a_member_may_read_the_record_but_not_reprice(member_api):
    assert post(member_api, "/api/repricings/preview").status_code == 403
    assert post(member_api, "/api/repricings", confirmation="1-a").status_code == 403
    assert member_api.get("/api/repricings").json() == {"repricings": []}


def test_an_interrupted_repricing_is_consistent_and_on_record_and_the_next_does_the_rest(api, monkeypatch):
    monkeypatch.setattr(repricing, "_CALLS_PER_TRANSACTION", 7)
    monkeypatch.setattr(repricing, "_CALLS_PER_READ", 16)
    chance, batches = random.Random(5), [new_batch(), new_batch()]
    for place in range(60):
        tokens = Tokens(*(chance.randrange(1, 3_000) for _ in range(4)))
        status = chance.choice(["ok", "ok", "cut", "cancelled"])
        call(tokens=tokens, at=day(1 + place // 10, place % 10), batch=chance.choice(batches), status=status)
    cut_input_price_from_day_two()
    whole = repricing.propose(Scope())

    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        repricing.confirm(Scope(), whole.confirmation, "admin", interrupt)
    assert_totals_equal_the_ledger()
    reprice(api)
    assert_totals_equal_the_ledger()
    rest, begun = repricing.past_repricings()
    assert (begun.finished, rest.finished) == (False, True)
    parts = [repricing.Changes.of(record).total() for record in (begun, rest)]
    assert parts[0].calls > 0
    assert tuple(map(sum, zip(*parts, strict=True))) == whole.changes.total()
    assert whole.changes.total().calls == 50
