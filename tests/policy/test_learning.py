from dataclasses import replace

import pytest

from router.policy.events import Verdict
from tests.policy.world import CARDS, DOWN, UP, World, card, demand, poems, shares, sums

UNRANKED = tuple(replace(each, ranks_guessed=True) for each in CARDS)


def test_ranks_are_the_prior_unless_they_were_guessed():
    bargain, dear = card("bargain", 1, strength=9), card("dear", 10, strength=4)
    assert shares(World((bargain, dear)).plan(poems(3), preset="best")) == {"bargain": 3}
    guessed = World(tuple(replace(each, ranks_guessed=True) for each in (bargain, dear)))
    assert shares(guessed.plan(poems(3), preset="best")) == {"dear": 3}


def test_it_finds_a_cheap_model_that_is_as_good():
    picked = World(UNRANKED).live(poems(400), lambda model, text: 0.3 if model == "small" else 0.9)
    assert picked[-100:].count("medium") > 85


def test_it_learns_which_model_suits_which_prompts():
    world = World((card("poet", 1), card("clerk", 1)))
    tasks = [task for pair in zip(poems(150), sums(150), strict=True) for task in pair]
    world.live(tasks, lambda model, text: 0.9 if (model == "poet") == ("poem" in text) else 0.2)
    assert shares(world.plan(poems(50)))["poet"] > 45
    assert shares(world.plan(sums(50)))["clerk"] > 45


def test_stated_quality_comes_near_the_truth_however_far_apart_the_models_are():
    world = World()
    world.teach({"small": 0.9, "big": 0.2}, each=150)
    for model, truth in (("small", 0.9), ("big", 0.2)):
        estimate = world.plan(poems(500, pinned=model), frontier=True).estimate
        assert estimate.quality == pytest.approx(truth, abs=0.07)
        assert estimate.quality_low < estimate.quality < estimate.quality_high


@pytest.mark.parametrize("cards", [CARDS, UNRANKED])
def test_clean_calls_without_feedback_do_not_lead_to_the_cheapest(cards):
    picked = World(cards).live(poems(2_000), None, wave=100)
    assert picked[-500:].count("small") < 10


def test_a_few_complaints_among_thousands_do_not_topple_a_model_and_a_run_of_them_does():
    world = World()
    ((favourite, _),) = shares(world.plan(poems(200))).most_common(1)
    finished = [world.finish(choice) for choice in world.plan(poems(3_000, pinned=favourite)).choices]
    for each in finished[:8]:
        world.rate(each, DOWN)
    assert shares(world.plan(poems(100)))[favourite] > 90
    for each in finished[-40:]:
        world.rate(each, DOWN)
    assert shares(world.plan(poems(100)))[favourite] < 20


def test_a_model_whose_quality_halves_is_dropped_however_long_its_record():
    world = World()
    world.teach({"small": 0.7}, each=100)
    world.teach({"medium": 0.95}, each=3_000)
    assert shares(world.plan(poems(100)))["medium"] > 90
    world.live(poems(300), lambda model, text: {"small": 0.7, "medium": 0.47, "big": 0.7}[model])
    assert shares(world.plan(poems(100)))["medium"] < 20


def test_a_new_model_gets_its_chance():
    world = World()
    world.teach({"small": 0.3, "medium": 0.7, "big": 0.7}, each=200)
    world.cards = (*CARDS, card("new", 1, strength=6))
    picked = world.live(poems(300), lambda model, text: {"new": 0.95, "small": 0.3}.get(model, 0.7))
    assert picked[-100:].count("new") > 80


def test_a_person_outweighs_a_check_and_a_check_a_model():
    def after(verdict):
        world = World()
        for choice in world.plan(poems(5, pinned="medium")).choices:
            world.rate(world.finish(choice), verdict)
        return world.chance("medium")

    assert after(DOWN) < after(Verdict(False, None, "check")) < after(Verdict(False, None, "model"))
    assert after(Verdict(True, 2, "person")) < after(Verdict(True, 5, "person"))


def test_errors_count_against_reliability_and_not_quality_and_are_forgiven():
    world = World()
    world.teach({"small": 0.7, "medium": 0.9, "big": 0.5}, each=100)
    chance = world.chance("medium")
    for choice in world.plan(poems(15, pinned="medium")).choices:
        world.finish(choice, answered=False, reward=0)
    assert world.chance("medium") == pytest.approx(chance, abs=0.01)
    assert shares(world.plan(poems(50)))["medium"] < 5
    for choice in world.plan(poems(2_000, pinned="small")).choices:
        world.finish(choice)
    assert shares(world.plan(poems(50)))["medium"] > 45


def test_a_rating_teaches_most_where_least_is_known():
    world = World()
    world.teach({"medium": 0.8}, each=200)
    known, unknown = world.plan([*poems(1, pinned="medium"), *poems(1, pinned="small")]).choices
    assert unknown.doubt > 2 * known.doubt
    assert (known.quality is None, unknown.quality is None) == (False, True)


def test_a_big_plan_stakes_few_tasks_on_a_hope():
    world = World((card("known", 1, strength=6), card("hopeful", 1.01, strength=6)))
    for choice in world.plan(poems(10, pinned="hopeful")).choices:
        world.finish(choice)
    world.teach({"known": 0.75}, each=400)
    assert world.plan(poems(1)).choices[0].model == "hopeful"
    assert shares(world.plan(poems(1) * 2_500))["hopeful"] == 104


def test_exploration_leaves_out_a_model_that_cannot_pay_for_itself():
    world = World()
    picked = world.live(
        [demand(f"Prove rigorously that {n} is prime.") for n in range(400)], None, answer_value=0.002
    )
    assert "big" not in picked


ABILITIES = {"small": 0.35, "medium": 0.9, "big": 0.85}


def batches_rated(world, batches, *, praised, noticed):
    """The models of batches of 100, whose right and wrong answers are rated with these chances."""
    used = []
    for seed in range(batches):
        plan = world.plan(poems(100), seed=seed)
        for finished in [world.finish(choice) for choice in plan.choices]:
            right = world.draw(ABILITIES[finished.model])
            if world.draw(praised if right else noticed):
                world.rate(finished, UP if right else DOWN)
        used.append(shares(plan))
    return used


@pytest.mark.parametrize("noticed", [1, 0.3])
@pytest.mark.parametrize("rated_in_full", [0, 3])
def test_rating_only_mistakes_leads_to_the_model_that_makes_fewest(rated_in_full, noticed):
    world = World(UNRANKED)
    batches_rated(world, rated_in_full, praised=1, noticed=1)
    used = batches_rated(world, 14, praised=0, noticed=noticed)
    assert sum(each["medium"] for each in used[-5:]) > 400
    assert sum(each["small"] for each in used) < (75 if noticed == 1 else 200)
    assert world.chance("medium") > 0.5


def test_a_model_that_breaks_is_dropped_though_few_answers_are_rated():
    world = World()
    for finished in map(world.finish, world.plan(poems(2_000, pinned="medium")).choices):
        if finished.id % 10 == 0:
            world.rate(finished, UP if world.draw(0.9) else DOWN)
    for finished in map(world.finish, world.plan(poems(200, pinned="medium")).choices):
        if finished.id % 10 == 0:
            world.rate(finished, DOWN)
    assert world.chance("medium") < 0.4


def test_a_batch_is_not_staked_on_a_cheap_model_that_nobody_has_rated():
    world = World(UNRANKED)
    world.teach({"medium": 0.9}, each=200)
    assert 0 < shares(world.plan(poems(400)))["small"] <= 44
    assert shares(world.plan(poems(400), preset="cheapest")) == {"small": 400}
