"""What a call is charged, and that a quote is kept to."""

from decimal import Decimal

import pytest

from tests.support.provider import Answer, Call, usage
from tests.support.rig import numbered

THINKING_APART = {"prompt_tokens": 300, "completion_tokens": 1000, "total_tokens": 1800}


@pytest.mark.parametrize(
    ("counts", "cost", "basis"),
    [
        (usage(10_000, 500, cached=8_000), "0.0106", "computed"),
        (usage(2_000, 0, cached=500, written=300), "0.00325", "computed"),
        (usage(300, 1_500, reasoning=500), "0.0156", "computed"),
        (THINKING_APART, "0.0156", "computed"),
        (usage(0, 0), "0", "reported"),
        (usage(10, 10, cost=0.0133176), "0.0133176", "reported"),
    ],
)
def test_a_call_costs_what_its_provider_counted(rig, counts, cost, basis):
    rig.connect(["big"])
    rig.provider.script = Answer("Fine.", usage=counts, model="big-2027-01-01")
    batch = rig.run(numbered(1))
    [call] = rig.assert_books_balance(batch)
    assert (batch["cost"], call["basis"], call["status"]) == (cost, basis, "ok")


def test_a_reply_without_usage_is_estimated_and_marked(rig):
    rig.connect(["big"])
    rig.provider.script = Answer("Some words of an answer.", usage=None)
    batch = rig.run(numbered(1))
    [call] = rig.calls(batch)
    assert call["basis"] == "estimated"
    assert Decimal(call["cost"]) > 0
    assert rig.results(batch)[0]["cost_estimated"]


def test_a_model_without_a_price_is_a_guess_and_never_free(rig):
    rig.connect([{"id": "mystery", "name": "Mystery", "price": None}])
    [call] = rig.calls(rig.run(numbered(1)))
    assert call["guessed"]
    assert Decimal(call["cost"]) > 0


def test_thinking_that_eats_the_limit_is_charged_and_is_no_success(rig):
    key = rig.connect(["big"])
    rig.provider.script = Answer("", finish="length", usage=usage(0, 6_000, reasoning=6_000))
    batch = rig.run(numbered(1), max_tokens=6_000)
    [result] = rig.results(batch)
    assert (result["status"], batch["cost"]) == ("failed", "0.06")
    assert [attempt["status"] for attempt in rig.attempts(result)] == ["truncated"]
    assert rig.rankings()[f"{key}/big"]["errors"] == 1


def test_half_an_answer_is_kept_but_has_failed(rig):
    rig.connect()
    rig.provider.script = "one two three four"
    [result] = rig.results(rig.run(numbered(1), max_tokens=2))
    assert (result["status"], result["answer"]) == ("failed", "one two")
    assert "max_tokens" in result["error"]


@pytest.mark.parametrize("mode", ["direct", "subagent"])
def test_a_run_keeps_to_its_preview_and_its_ceiling(rig, mode):
    rig.connect()

    def costliest(request):
        worst = usage(len(str(request.body)), request.max_tokens)
        asks = request.tools and len(request.tool_results) < 2
        return (
            Answer(calls=[Call("python", {"code": "print('x' * 99999)"})], usage=worst)
            if asks
            else Answer("No.", usage=worst)
        )

    rig.provider.script = costliest
    kinds = ["fast", "coding", "reasoning", "general"]
    tasks = [
        task | {"kind": kinds[n % 4]} | ({"expected": "yes"} if n < 2 else {})
        for n, task in enumerate(numbered(12))
    ]
    preview = rig.call("POST", "/preview", rig.spec(tasks, mode=mode, max_steps=3))
    assert rig.provider.count == 0
    assert preview["distinct_models"] == 3

    batch = rig.run(tasks, mode=mode, max_steps=3)
    for planned, result in zip(preview["tasks"], rig.results(batch), strict=True):
        assert rig.attempts(result)[0]["model"] == planned["model"]
        assert 0 < Decimal(result["cost"]) <= Decimal(planned["max_cost"])
        assert 0 < Decimal(planned["expected_cost"]) <= Decimal(planned["max_cost"])


def test_identical_tasks_are_paid_for_once_unless_repeats_are_asked_for(rig):
    rig.connect()
    tasks = [
        {"prompt": "Same"},
        {"prompt": "Other"},
        {"prompt": "Same"},
        {"prompt": "Same", "system": "Be brief."},
    ]
    first, _, twin, _ = rig.results(rig.run(tasks))
    assert rig.provider.count == 3
    assert (twin["status"], twin["answer"], twin["cost"]) == ("done", first["answer"], "0")

    rig.run(tasks, repeats=True)
    assert rig.provider.count == 3 + 4


def test_a_sample_is_kept_and_sharpens_the_quote(rig):
    rig.connect(["big"])
    rig.provider.script = Answer("Yes.", usage=usage(0, 7))
    batch = rig.run(numbered(100), sample=20, max_tokens=2_000)
    assert (batch["status"], batch["pause"], batch["counts"]["done"]) == ("paused", "sample", 20)
    assert Decimal(batch["expected_cost"]) == pytest.approx(Decimal("0.007"), rel=Decimal("0.02"))

    rig.act(batch["id"], "resume")
    assert rig.wait(batch["id"])["counts"]["done"] == rig.provider.count == 100
