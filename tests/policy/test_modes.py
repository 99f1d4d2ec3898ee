from dataclasses import replace

import pytest

from router.policy.demand import RouteOptions
from router.policy.route import route
from tests.policy.world import CARDS, World, demand, poems, shares


@pytest.fixture(scope="module")
def world():
    """The rules prefer big, and the evidence prefers small."""
    taught = World()
    taught.teach({"small": 0.95, "medium": 0.5, "big": 0.5})
    return taught


@pytest.mark.parametrize(
    ("mode", "options", "model"),
    [
        ("shadow", {}, "big"),
        ("active", {}, "small"),
        ("active", {"policy": "rules"}, "big"),
        ("shadow", {"policy": "learned"}, "small"),
        ("shadow", {"budget": 1.0}, "small"),
        ("shadow", {"answer_value": 0.01}, "small"),
        ("shadow", {"preset": "balanced"}, "small"),
        ("shadow", {"audition": True}, "small"),
        ("shadow", {"budget": 1.0, "policy": "rules"}, "big"),
        ("off", {"policy": "learned", "budget": 1.0}, "big"),
    ],
)
def test_the_policy_overrides_every_mode_but_off(world, mode, options, model):
    plan = world.plan(poems(5), mode, **options)
    assert shares(plan) == {model: 5}
    assert plan.learned == (model == "small")


def test_shadow_mode_logs_what_every_expert_would_have_picked(world):
    (choice,) = world.plan(poems(1), "shadow").choices
    advice = choice.context.advice
    assert (choice.chooser, choice.model, advice.model) == ("rules", "big", "small")
    assert list(advice.recommendations) == ["rule", "ucb", "linucb", "knn", "predictor"]
    assert sum(advice.probabilities.values()) == pytest.approx(1)
    assert advice.quality_gain > 0.2
    assert advice.extra_cost < 0


def test_nothing_is_learned_from_a_decision_made_while_off():
    world = World()
    world.finish(world.plan(poems(1), "off").choices[0])
    assert world.learner.belief().summary().finished == 0


def test_force_holds_in_active_mode_only_and_yields_to_a_pin(world):
    tasks = [demand(), demand(pinned="big")]
    chosen = world.plan(tasks, force="medium").choices
    assert [(each.model, each.chooser) for each in chosen] == [("medium", "forced"), ("big", "pinned")]
    assert world.plan(tasks, "shadow", force="medium").choices[0].chooser == "rules"
    assert world.plan(tasks, force="gone").choices[0].chooser == "learner"


def test_a_task_that_cannot_be_served_keeps_its_place_and_says_why(world):
    tasks = [
        demand(pinned="gone"),
        demand(),
        demand(needs_images=True),
        demand(pinned="big", needs_images=True),
    ]
    chosen = world.plan(tasks, frontier=True).choices
    assert [each.model for each in chosen] == [None, "small", None, None]
    assert "not in the registry" in chosen[0].rationale
    assert "cannot read images" in chosen[3].rationale


@pytest.mark.parametrize("cards", [(), (replace(CARDS[0], unavailable="no key"),)])
def test_a_registry_with_nothing_to_call_refuses_every_task(cards):
    assert shares(World(cards).plan(poems(2), frontier=True, audition=True, budget=1)) == {None: 2}


def test_the_flywheel_keeps_to_the_models_that_can_serve_and_to_an_asked_kind():
    world = World((CARDS[0], replace(CARDS[1], context_window=4_000), replace(CARDS[2], coding=True)))
    world.teach({"small": 0.2, "medium": 0.95, "big": 0.2})
    assert "medium" not in shares(world.plan(poems(200, input_tokens=5_000)))
    assert shares(world.plan(poems(200, kind="coding"))) == {"big": 200}


def test_the_rules_route_when_the_learner_raises(world):
    def broken(texts):
        raise OSError("no weights")

    plan = route(poems(3), CARDS, RouteOptions(), **world.given(mode="active", force=None, embed=broken))
    assert (shares(plan), plan.learned, plan.learner_error) == ({"big": 3}, False, "OSError: no weights")


def test_a_preview_is_the_plan_that_runs_and_teaches_nothing(world):
    before = world.learner.to_bytes()
    assert world.plan(poems(300), seed=7, frontier=True).choices == world.plan(poems(300), seed=7).choices
    assert world.learner.to_bytes() == before


def test_a_learned_choice_says_why(world):
    rationale = world.plan(poems(1)).choices[0].rationale
    assert rationale.startswith("small should answer well ")
    assert rationale.endswith("The rules would pick big.")
