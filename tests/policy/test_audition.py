from collections import Counter

import pytest

from router.policy.events import Verdict
from router.policy.grading import best_answer, final_answer, grade_by_agreement
from tests.policy.world import DOWN, UP, World, card, demand, shares, sums

ABILITIES = {"poor": 0.3, "fair": 0.6, "good": 0.95, "dear": 0.9, "lavish": 0.95}
PRICES = {"poor": 0.3, "fair": 0.5, "good": 0.6, "dear": 3, "lavish": 300}
CARDS = tuple(card(name, price, ranks_guessed=True) for name, price in PRICES.items())


def hold(world, tasks, answer, **options):
    results = {}
    while contenders := (audition := world.audition(**options)).next_round(tasks, results):
        for place, models in contenders.items():
            assert place not in results
            choices = audition.choices(tasks[place], models)
            verdicts = grade_by_agreement({model: answer(model) for model in choices}, choices)
            for model, choice in choices.items():
                assert (choice.model, choice.chooser) == (model, "audition")
                world.rate(world.finish(choice), verdicts.get(model))
            results[place] = {model: model in verdicts for model in choices}
    return results


def by_ability(world):
    return lambda model: "42" if world.draw(ABILITIES[model]) else f"{len(model)}{ord(model[0])}"


def test_agreement_alone_finds_the_model_for_the_rest_and_losers_leave_early():
    world, tasks = World(CARDS), sums(3_000)
    results = hold(world, tasks, by_ability(world), answer_value=0.03)
    calls = Counter(model for outcomes in results.values() for model in outcomes)
    assert 8 < len(results) <= 400
    assert calls["lavish"] == 0
    assert calls["poor"] <= calls["good"]
    assert shares(world.plan(tasks[:200], answer_value=0.03))["good"] > 160


def test_a_bigger_batch_is_worth_a_longer_audition_and_the_plan_quotes_it():
    small, big = (World(CARDS).plan(sums(size), audition=True, frontier=True) for size in (30, 3_000))
    assert 0 < small.audition.tasks < big.audition.tasks
    assert big.estimate.cost == pytest.approx(
        sum(each.expected_cost for each in big.choices) + big.audition.cost
    )


def test_it_takes_at_most_a_quarter_of_a_budget():
    plan = World(CARDS).plan(sums(1_000, max_tokens=100), audition=True, budget=0.5, frontier=True)
    assert 0 < plan.audition.cost <= 0.125
    assert plan.estimate.cost <= 0.5


def test_it_stops_after_one_round_when_nothing_can_be_graded():
    assert len(hold(World(CARDS), sums(3_000), lambda model: "An essay. " * 50)) == 8


def test_pinned_tasks_and_lone_models_are_not_auditioned():
    assert World(CARDS).audition().next_round(sums(50, pinned="fair"), {}) == {}
    assert World(CARDS[:1]).audition().next_round(sums(50), {}) == {}


@pytest.mark.parametrize(
    "alike",
    [
        (
            "1,200",
            "1200.00",
            "**1200**.",
            "Adding them up.\nThe answer is 1200.",
            "So \\boxed{1200}",
            "答案：１２００",
        ),
        ("B", "(b)", "Answer: B", "**Answer:** B"),
        ('{"a": 1, "b": [2]}', '```json\n{"b":[2],"a":1}\n```'),
        ("北京", "北京。"),
    ],
)
def test_trimmings_do_not_make_answers_differ(alike):
    assert len({final_answer(answer) for answer in alike}) == 1


def test_unlike_answers_stay_unlike():
    answers = ["12", "120", "-12", "1.2", "0", "", "A", "[1, 2]", "[2, 1]", "[" * 1_500, "..."]
    assert len({final_answer(answer) for answer in answers}) == len(answers)


@pytest.mark.parametrize(
    ("answers", "grades"),
    [
        (["7", "7.0", "8", ""], {"poor": True, "fair": True, "good": False, "dear": False}),
        (["7", "8", "9"], {}),
        (["7", "7", "8", "8"], {"poor": False, "fair": False, "good": True, "dear": True}),
        (["Paris", "paris.", "It is surely Paris", "word " * 99], {"poor": True, "fair": True}),
    ],
)
def test_the_majority_is_taken_for_right_and_what_cannot_be_compared_is_left_out(answers, grades):
    given = dict(zip(PRICES, answers, strict=False))
    verdicts = grade_by_agreement(given, World(CARDS).audition().choices(demand(), list(given)))
    assert verdicts == {model: Verdict(correct, None, "model") for model, correct in grades.items()}


def test_the_answer_kept_is_the_best_graded_and_then_the_best_models():
    choices = World(CARDS).audition().choices(demand(), ["poor", "fair", "dear"])
    assert best_answer({}, choices) == "dear"
    assert best_answer({"poor": UP, "fair": UP, "dear": DOWN}, choices) == "fair"
    assert (
        best_answer({"poor": Verdict(True, 5, "model"), "fair": Verdict(True, 3, "model")}, choices) == "poor"
    )


def test_a_judge_is_in_the_quote_and_shortens_the_audition():
    def quote(**fields):
        tasks = sums(3_000, **fields)
        return World(CARDS).plan(tasks, audition=True, judge="lavish", answer_value=0.03).audition

    by_agreement, judged = quote(max_tokens=20), quote()
    assert judged.tasks == 8 < by_agreement.tasks
    assert judged.cost > 8 * 3 * 250 * 300e-6
    assert World(CARDS).plan(sums(3_000), audition=True, judge="lavish", budget=2).audition.cost <= 0.5


def test_a_judge_that_turns_out_dear_ends_the_audition():
    audition, tasks = World(CARDS).audition(answer_value=0.03), sums(3_000)
    first = {place: dict.fromkeys(models, True) for place, models in audition.next_round(tasks, {}).items()}
    assert audition.next_round(tasks, first)
    assert not audition.next_round(tasks, first, judging=20)
