import pytest

from tests.policy.world import CARDS, World, card, demand, poems, shares


def tried(*models, **fields):
    return demand(excluded=frozenset(models), **fields)


@pytest.mark.parametrize("mode", ["active", "shadow", "off"])
def test_a_failed_check_moves_up_through_the_untried_models(mode):
    world = World()
    steps = [world.reroute(tried(*models), "escalation", mode) for models in (["small"], ["small", "medium"])]
    assert [(step.model, step.chooser) for step in steps] == [("medium", "escalation"), ("big", "escalation")]
    assert steps[0].rationale.startswith("small failed the check.")
    assert steps[1].rationale.startswith("The last model failed the check.")
    assert world.reroute(tried("small", "medium", "big"), "escalation", mode).model is None


def test_it_passes_over_a_cheap_model_that_is_known_to_fail():
    world = World((*CARDS, card("junk", 0.5, strength=6)))
    world.teach({"junk": 0.0, "medium": 0.8}, origin="check")
    assert world.reroute(tried("small"), "escalation").model == "medium"


def test_the_strongest_models_miss_is_not_followed_by_the_weakest():
    assert World().reroute(tried("big"), "escalation").model == "medium"


def test_a_fallback_is_the_next_choice_of_whoever_routes():
    world = World()
    world.teach({"small": 0.95, "medium": 0.5})
    assert world.reroute(tried("big"), "fallback", "shadow").model == "medium"
    assert world.reroute(tried("big"), "fallback", "active").model == "small"


def test_pinned_and_forced_tasks_never_move():
    assert World().reroute(tried("small", pinned="small"), "fallback").model is None
    assert World().reroute(tried("small"), "escalation", force="small").model is None


def test_a_check_lets_a_task_start_cheap_and_the_quote_counts_its_escalations():
    world = World()
    world.teach({"small": 0.6, "medium": 0.8, "big": 0.95}, each=150)
    checked = world.plan(poems(100, escalations=2), frontier=True)
    alone = world.plan(poems(100, pinned="small"), frontier=True)
    assert shares(world.plan(poems(100)))["small"] == 0
    assert shares(checked)["small"] > 90
    assert 3 * alone.estimate.cost < checked.estimate.cost < checked.strongest.cost / 2
    assert checked.estimate.quality > 0.9
