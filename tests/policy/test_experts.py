import pytest

from tests.policy.world import CARDS, World, demand, poems, sums


def advice(world, tasks):
    return [choice.context.advice for choice in world.plan(tasks, "shadow").choices]


def experts(world):
    return {expert.name: expert for expert in world.learner.belief().summary().experts}


def test_the_rule_expert_goes_by_complexity_and_skips_an_empty_tier():
    tasks = [
        demand("hello"),
        demand("Zebras, mostly."),
        demand("Prove the theorem rigorously, step by step."),
    ]
    assert [each.recommendations["rule"] for each in advice(World(), tasks)] == ["small", "medium", "big"]
    assert [each.recommendations["rule"] for each in advice(World(CARDS[::2]), tasks)] == [
        "small",
        "big",
        "big",
    ]


def test_ucb_takes_untried_tiers_first_and_in_turn():
    world = World()
    assert {each.recommendations["ucb"] for each in advice(world, poems(3))} == {"small", "medium", "big"}
    for model in ("small", "big"):
        world.finish(world.plan(poems(1, pinned=model)).choices[0])
    assert {each.recommendations["ucb"] for each in advice(world, poems(3))} == {"medium"}


@pytest.mark.parametrize("expert", ["ucb", "linucb", "knn"])
def test_a_reward_expert_finds_the_best_tier_for_each_sort_of_task(expert):
    world = World()
    for tasks in zip(poems(50), sums(50), strict=True):
        for task, best in zip(tasks, ("big", "small"), strict=True):
            pinned = [demand(task.text, pinned=card.name) for card in CARDS]
            for choice in world.plan(pinned).choices:
                world.finish(choice, reward=1.0 if choice.model == best else 0.2)
    assert [each.recommendations[expert] for each in advice(world, poems(1) + sums(1))] == ["big", "small"]


def test_experts_join_the_pool_as_they_graduate():
    world = World()
    pools = {}
    for number, choice in enumerate(world.plan(poems(50)).choices, 1):
        world.finish(choice)
        pools[number] = {
            name for name, expert in experts(world).items() if expert.joined and expert.probability
        }
    assert pools[29] == {"rule", "ucb", "predictor"}
    assert pools[30] == pools[49] == pools[29] | {"knn"}
    assert pools[50] == pools[30] | {"linucb"}


def test_exp3_lowers_an_expert_whose_advice_is_poor_but_never_to_nothing():
    world = World()
    start = experts(world)
    assert (start["rule"].weight, start["ucb"].weight) == pytest.approx((2.5, 1))
    world.live(poems(400), lambda model, text: 0.95 if model == "big" else 0.3)
    end = experts(world)
    assert (
        end["rule"].weight / end["predictor"].weight < 0.2 * start["rule"].weight / start["predictor"].weight
    )
    assert min(expert.probability for expert in end.values()) >= 0.001
    assert sum(expert.probability for expert in end.values()) == pytest.approx(1)


def test_exp3_draws_the_other_experts_now_and_then():
    plan = World().plan(poems(600), answer_value=0.05)
    followed = [each for each in plan.choices if each.context.advice.expert != "predictor"]
    assert 0 < len(followed) < 60
    assert all(
        each.model == each.context.advice.recommendations[each.context.advice.expert] for each in followed
    )
