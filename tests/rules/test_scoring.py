from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from router.policy.cards import ModelCard
from router.policy.classify import classify
from router.policy.demand import Demand
from router.policy.eligibility import why_not
from router.policy.kinds import BUILTIN_KINDS, Kind
from router.policy.rules import Record, Rules, score


def card(name, **traits):
    return ModelCard(name=name, provider=name.partition("/")[0], **traits)


THINKER = card("a/thinker", reasoning=True, coding=True, long_context=True, strength=9, speed=4, cost=3)
THINKER = replace(THINKER, context_window=200_000, tier="strong", images=True)
PLAIN = card("a/plain", strength=7, speed=6, cost=6)
QUICK = card(
    "b/quick", fast=True, strength=4, speed=10, cost=9, context_window=16_000, tools=False, tier="fast"
)
CARDS = (THINKER, PLAIN, QUICK)


def rule(cards=CARDS, *, text="Tell me something.", input_tokens=10, records=None, providers=None, **demand):
    demand = Demand(text=text, input_tokens=input_tokens, **demand)
    return Rules(cards, BUILTIN_KINDS, records or {}, providers).rule(demand, classify(text, input_tokens))


@pytest.mark.parametrize(
    ("model", "kind", "expected"),
    [
        (THINKER, "reasoning", 3 + 18 + 0.3 + 0.8),
        (THINKER, "coding", 3 + 22.5 + 0.3 - 0.5),
        (THINKER, "longcontext", 4 + 4.5 + 0.3),
        (THINKER, "fast", 12 + 4.5 + 2.7),
        (THINKER, "general", 18 + 2.4 + 0.9 + 0.3 - 2),
        (QUICK, "fast", 30 + 13.5 + 1.2),
        (QUICK, "general", 8 + 6 + 2.7 - 2),
        (replace(PLAIN, unstable=True), "general", 14 + 3.6 + 1.8 - 4),
    ],
)
def test_a_score_is_the_sum_of_its_documented_terms(model, kind, expected):
    candidate = score(model, BUILTIN_KINDS[kind])
    assert candidate.score == pytest.approx(expected)
    assert sum(amount for _, amount in candidate.terms) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("trials", "successes", "boost"),
    [(2, 2, 0), (2, 0, 0), (3, 3, 1.5), (10, 9, 1.5), (10, 8, 0), (10, 5, 0), (10, 4, -3), (3, 0, -3)],
)
def test_the_boost_needs_three_ratings_and_a_clear_rate(trials, successes, boost):
    assert Record(trials, successes).boost == boost


def test_ratings_move_the_choice_for_their_own_kind_only():
    assert rule().winner == THINKER
    assert rule(records={("a/thinker", "coding"): Record(3, 0)}).winner == THINKER
    promoted = rule(records={("a/plain", "general"): Record(3, 3)})
    assert promoted.winner == PLAIN
    assert "+1.5 for its ratings: 3 good of 3" in promoted.rationale


def test_ties_go_to_strength_and_then_to_the_name():
    stronger, faster = (
        card("z/strong", strength=8, speed=1, cost=1),
        card("a/quick", strength=5, speed=10, cost=3),
    )
    ruling = rule([faster, stronger])
    assert ruling.candidates[0].score == ruling.candidates[1].score
    assert (ruling.winner, "is stronger" in ruling.rationale) == (stronger, True)
    assert rule([card("b/same"), card("a/same")]).winner.name == "a/same"


def test_only_the_top_five_are_listed_and_each_tier_has_its_best():
    ruling = rule([*CARDS, *(card(f"c/{rank}", strength=rank) for rank in range(1, 6))])
    assert [each.model for each in ruling.candidates][:2] == ["a/thinker", "a/plain"]
    assert len(ruling.candidates) == 5
    assert [ruling.best_in(tier) for tier in ("fast", "mid", "strong")] == [QUICK, PLAIN, THINKER]


def test_an_unavailable_model_is_shown_and_never_chosen():
    ruling = rule([replace(THINKER, unavailable="set ACME_API_KEY"), PLAIN])
    assert ruling.eligible == (PLAIN,)
    assert ruling.candidates[-1].model == "a/thinker"
    assert ("unavailable", -1000) in ruling.candidates[-1].terms


def test_a_missing_tag_fails_a_kind_that_was_asked_for_but_not_one_that_was_inferred():
    asked = rule([PLAIN, QUICK], kind="coding")
    assert asked.winner is None
    assert "tagged coding" in asked.rationale
    inferred = rule([PLAIN, QUICK], text="Write a Python function.")
    assert (inferred.kind, inferred.winner) == ("general", PLAIN)
    assert "routed as general" in inferred.rationale


def test_the_rationale_admits_that_nothing_matched():
    assert rule(text="What has keys but opens no door?").rationale.startswith("Nothing matched")


@pytest.mark.parametrize("need", [{"input_tokens": 17_000}, {"needs_tools": True}, {"needs_images": True}])
def test_an_unfit_model_is_removed_before_scoring(need):
    assert rule(kind="fast").winner == QUICK
    ruling = rule(kind="fast", **need)
    assert QUICK not in ruling.eligible
    assert "b/quick" not in [each.model for each in ruling.candidates]


def test_the_window_must_hold_the_output_too():
    assert rule([QUICK], input_tokens=15_000, max_tokens=1_000).winner == QUICK
    assert rule([QUICK], input_tokens=15_001, max_tokens=1_000).winner is None


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"cards": []}, "swarm models import"),
        ({"providers": frozenset({"nobody"})}, "allowed providers (nobody) have no models"),
        ({"cards": [replace(PLAIN, unavailable="set ACME_API_KEY")]}, "set ACME_API_KEY."),
        ({"providers": frozenset({"b"}), "needs_tools": True}, "can call tools"),
        (
            {"cards": [PLAIN, replace(THINKER, unavailable="paused")], "needs_images": True},
            "a/thinker could",
        ),
        ({"input_tokens": 300_000, "kind": "fast"}, "even a/thinker holds 200,000 tokens"),
        ({"excluded": frozenset(each.name for each in CARDS)}, "has been tried"),
        ({"kind": "poetry"}, "The kinds are reasoning, coding"),
    ],
)
def test_when_nothing_can_serve_the_reason_names_the_cause(given, reason):
    ruling = rule(**given)
    assert ruling.winner is None
    assert reason in ruling.rationale


def test_a_kind_of_ones_own_has_its_own_gate_and_weights():
    thrift = Kind("thrift", None, {"cost": 1})
    demand = Demand(text="", input_tokens=1, kind="thrift")
    assert Rules(CARDS, {"thrift": thrift}, {}).rule(demand, classify("", 1)).winner == QUICK
    for gate, weights in (("legal", {}), (None, {"charm": 1}), (None, {"cost": float("nan")})):
        with pytest.raises(ValueError, match="one of"):
            Kind("broken", gate, weights)


demands = st.builds(
    Demand,
    text=st.sampled_from(["Hi", "Write a Python function.", "Prove that 1 > 0.", "Hm."]),
    input_tokens=st.sampled_from([1, 12_000, 12_001, 15_900, 125_000, 199_990]),
    kind=st.sampled_from([None, "fast", "coding"]),
    max_tokens=st.sampled_from([None, 10]),
    needs_tools=st.booleans(),
    excluded=st.frozensets(st.sampled_from([each.name for each in CARDS]), max_size=1),
)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(demands, min_size=20, max_size=20))
def test_a_task_is_ruled_the_same_whatever_came_before_it(batch):
    shared = Rules(CARDS, BUILTIN_KINDS, {})
    for demand in batch:
        reading = classify(demand.text, demand.input_tokens)
        ruling, alone = shared.rule(demand, reading), Rules(CARDS, BUILTIN_KINDS, {}).rule(demand, reading)
        assert (ruling.rationale, ruling.candidates) == (alone.rationale, alone.candidates)
        assert set(ruling.eligible) == {each for each in CARDS if not why_not(each, demand, None)}
