from dataclasses import replace
from itertools import pairwise

import pytest

from tests.policy.world import CARDS, World, card, demand, poems, shares

TASKS = poems(400)


@pytest.fixture(scope="module")
def world():
    taught = World()
    taught.teach({"small": 0.5, "medium": 0.85, "big": 0.9}, each=300)
    return taught


def cost(plan):
    return sum(choice.expected_cost for choice in plan.choices)


def test_the_presets_run_from_cheapest_to_best(world):
    plans = [world.plan(TASKS, preset=preset) for preset in ("cheapest", "balanced", "best")]
    assert [shares(plan).most_common(1)[0][0] for plan in plans] == ["small", "medium", "big"]


def test_balanced_is_ten_times_the_best_models_cost_and_at_least_a_tenth_of_a_cent(world):
    plan = world.plan(TASKS, frontier=True)
    assert dict(plan.presets)["balanced"] == pytest.approx(10 * plan.strongest.cost / len(TASKS), rel=0.01)
    assert dict(World((card("free", 0),)).plan(TASKS, frontier=True).presets)["balanced"] == 0.001


def test_the_frontier_rises_in_cost_and_quality_with_the_two_other_plans_beside_it(world):
    plan = world.plan(TASKS, frontier=True)
    assert len(plan.frontier) >= 3
    for cheaper, dearer in pairwise(plan.frontier):
        assert cheaper.cost < dearer.cost
        assert cheaper.quality < dearer.quality
    assert plan.rules.shares == plan.strongest.shares == {"big": 400}
    assert plan.estimate.cost_low < plan.estimate.cost == pytest.approx(cost(plan))


def test_without_ratings_there_is_no_quality_figure_and_costs_are_less_sure(world):
    cold, warm = World().plan(TASKS, frontier=True), world.plan(TASKS, frontier=True)
    assert {each.quality for each in (*cold.frontier, cold.estimate, cold.rules, *cold.choices)} == {None}
    assert cold.rules.cost_high / cold.rules.cost > 2 * warm.rules.cost_high / warm.rules.cost


@pytest.mark.parametrize("budget", [0.03, 0.1, 0.5, 0.8])
def test_a_budget_is_used_up_to_its_margin_even_by_identical_tasks(world, budget):
    tasks = poems(1, max_tokens=300) * 400
    estimate = world.plan(tasks, budget=budget, frontier=True).estimate
    assert 0.9 * budget < estimate.cost_high <= budget


def test_more_budget_buys_more_quality_and_never_more_than_best(world):
    plans = [world.plan(TASKS, budget=budget, frontier=True) for budget in (0.0, 0.1, 1.0, 1e9)]
    qualities = [plan.estimate.quality for plan in plans]
    assert qualities == sorted(set(qualities))
    assert shares(plans[0]) == {"small": 400}
    assert shares(plans[-1])["big"] > 300
    assert plans[-1].estimate.cost <= plans[-1].frontier[-1].cost


def test_a_generous_budget_spends_no_more_than_balanced_without_evidence():
    cold = World((card("good", 1, strength=8), card("lavish", 30, strength=9)))
    assert cost(cold.plan(TASKS, budget=1_000)) == cost(cold.plan(TASKS))
    assert shares(cold.plan(TASKS, budget=1_000, preset="best"))["lavish"] > 350


def test_a_budget_avoids_a_model_whose_one_call_could_not_be_reserved(world):
    assert shares(world.plan(poems(1), budget=0.1)) == {"medium": 1}
    assert shares(world.plan(poems(1, max_tokens=500), budget=0.1)) == {"big": 1}


def test_a_reasoning_model_is_expected_to_think_within_the_output_limit():
    world = World((replace(CARDS[2], reasoning=True),))
    tasks = [demand(), demand(least_reasoning=True), demand(max_tokens=16)]
    thinking, plain, capped = (choice.expected_output_tokens for choice in world.plan(tasks).choices)
    assert thinking > 4 * plain > capped == 16


def test_the_quote_follows_the_lengths_that_were_seen():
    world = World()
    for number, choice in enumerate(world.plan(poems(300, pinned="medium")).choices):
        world.finish(choice, output_tokens=3_000 if number % 4 == 0 else 200)
    expected = [choice.expected_output_tokens for choice in world.plan(poems(100, pinned="medium")).choices]
    assert sum(expected) / 100 == pytest.approx(900, rel=0.1)


def test_a_wrapper_on_short_prompts_does_not_distort_the_quote_for_a_long_one():
    world = World()
    tasks = [demand(input_tokens=10 + number, pinned="medium") for number in range(300)]
    for number, choice in enumerate(world.plan(tasks).choices):
        finished = World().finish(choice)
        world.apply(replace(finished, id=number, input_tokens=finished.input_tokens + 100))
    (long,) = world.plan([demand(input_tokens=100_000, pinned="medium")]).choices
    assert 0.1 < long.expected_cost < 0.15


@pytest.mark.parametrize("budget", [0.03, 0.05, 0.3])
def test_a_budget_keeps_room_for_the_last_calls_reservation(world, budget):
    plan = world.plan(poems(300), budget=budget, preset="best")
    worst = max(4_096 * each.output_price for each in CARDS if each.name in shares(plan))
    assert sum(choice.expected_cost for choice in plan.choices[1:]) + worst <= budget
