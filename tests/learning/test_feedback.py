import random

import pytest
from django.db.models import F

from router import preferences
from router.errors import BadInput, NotFound
from router.learning import log
from router.learning.decisions import explain
from router.learning.feedback import rate, rate_outside_work, record_verdicts, withdraw_outside_rating
from router.learning.flywheel import FlywheelChange, change_flywheel, flywheel_state, reset_flywheel
from router.learning.rankings import RankingFilter, rankings, wilson_interval
from router.learning.routing import current_router
from router.models import Feedback, Standing
from router.policy.demand import RouteOptions
from router.policy.events import Finished, Rated, Verdict
from router.storage.clock import ordered
from tests.learning.history import BIG, MID, choose, decide, demand, finish, run

pytestmark = pytest.mark.usefixtures("acme")


def votes(model=BIG):
    return next((row.trials, row.successes) for row in rankings().models if row.model == model)


def judge(decision, correct, origin):
    with ordered() as tx:
        record_verdicts(tx, [(decision, Verdict(correct, None, origin))])


def let_days_pass(days):
    for table in (Standing, Feedback):
        table.objects.update(day=F("day") - days)


def events():
    stretch = log.read_after(log.last_reset())
    return list(stretch.events) if stretch else []


def reward_as_learned(decision):
    own = [event for event in events() if event.id == decision]
    return sum(event.reward if isinstance(event, Finished) else event.correction for event in own)


def test_a_rating_is_one_vote_however_often_it_is_given_changed_or_withdrawn():
    [decision] = run(cost=0)
    rate(decision, True)
    rate(decision, True)
    assert (votes(), reward_as_learned(decision)) == ((1, 1), pytest.approx(1.1))
    let_days_pass(1)
    rate(decision, False)
    assert (votes(), reward_as_learned(decision)) == ((1, 0), pytest.approx(0.5))
    rate(decision, None)
    assert (votes(), reward_as_learned(decision)) == ((0, 0), pytest.approx(1))
    assert flywheel_state().learner.rated == 0


def test_a_person_outweighs_a_check_and_a_check_a_model():
    [decision] = run()
    judge(decision, False, "check")
    judge(decision, True, "model")
    assert (votes(), explain(decision).verdict.origin) == ((1, 0), "check")
    rate(decision, True, quality=4)
    assert (votes(), rankings().models[0].mean_quality) == ((1, 1), 4)
    rate(decision, None)
    assert (votes(), rankings().models[0].mean_quality) == ((1, 0), None)


def test_a_withdrawal_is_exact_after_the_constants_have_changed():
    [decision] = run(cost=0, correct=False)
    change_flywheel(FlywheelChange(reward={"thumbs_down": 0.9}))
    rate(decision, None)
    assert reward_as_learned(decision) == pytest.approx(1)


def test_a_rating_that_comes_before_the_outcome_corrects_it_once():
    [decision] = decide()
    rate(decision, False)
    finish([decision], cost=0)
    assert (
        reward_as_learned(decision) == explain(decision).reward.value == flywheel_state().rewards.mean == 0.5
    )


def test_after_a_reset_a_changed_rating_undoes_nothing_that_was_forgotten():
    [decision] = run(correct=True)
    reset_flywheel()
    rate(decision, False)
    [event] = events()
    assert (event.before, event.after.correct, event.correction) == (None, False, 0)
    assert votes() == (1, 0)


def test_a_rating_withdrawn_while_learning_is_off_leaves_the_learner_too():
    [decision] = run(correct=False)
    preferences.update(mode="off")
    rate(decision, None)
    assert flywheel_state().learner.rated == 0


def test_totals_and_the_log_agree_with_the_verdicts_after_any_history():
    dice = random.Random(5)
    decisions, given = run(6, cost=0), {}
    for _ in range(60):
        picks = [
            (dice.choice(decisions), dice.choice(["check", "model"]), dice.random() < 0.5) for _ in range(2)
        ]
        if dice.random() < 0.7:
            picks = [(dice.choice(decisions), "person", dice.choice([True, False, None]))]
            rate(picks[0][0], picks[0][2])
        else:
            with ordered() as tx:
                record_verdicts(tx, [(id, Verdict(correct, None, origin)) for id, origin, correct in picks])
        given |= {(id, origin): correct for id, origin, correct in picks}

        standing = {
            id: correct
            for origin in ("model", "check", "person")
            for (id, by), correct in given.items()
            if by == origin and correct is not None
        }
        assert votes() == (len(standing), sum(standing.values()))
    heard = {}
    for event in (each for each in events() if isinstance(each, Rated)):
        assert event.before == heard.get(event.id)
        heard[event.id] = event.after
    for decision in decisions:
        expected = {True: 1.1, False: 0.5, None: 1}[standing.get(decision)]
        assert reward_as_learned(decision) == pytest.approx(expected)
        assert explain(decision).reward.value == expected


def test_three_bad_answers_change_the_very_next_decision_unless_rankings_are_ignored():
    run(2, correct=False)
    assert choose().model == BIG
    run(correct=False)
    assert choose().model == MID
    assert current_router().plan([demand()], RouteOptions(use_rankings=False)).choices[0].model == BIG


def test_a_demoted_model_comes_back_after_thirty_days():
    run(3, correct=False)
    let_days_pass(29)
    assert rankings().rankings[0].boost == -3
    let_days_pass(1)
    assert rankings().rankings == []
    [old] = rankings(RankingFilter(days=90)).rankings
    assert (old.trials, old.boost) == (3, 0)


def test_an_outage_counts_against_reliability_and_not_against_quality():
    run(3, correct=True, cost=2_000_000)
    run(1, correct=False, cost=2_000_000)
    run(12, answered=False, cost=0)
    [row] = rankings().rankings
    assert (row.success_rate, row.reliability, row.boost) == (0.75, 0.25, 0)
    assert (row.cost_per_answer, row.cost_per_good_answer) == ("0.002", "0.002666667")


def test_one_lucky_answer_does_not_outrank_a_long_record():
    run(1, model=BIG, correct=True)
    run(9, model=MID, correct=True)
    run(1, model=MID, correct=False)
    assert [row.model for row in rankings().models] == [MID, BIG]
    assert wilson_interval(9, 10) == pytest.approx((0.652, 0.977), abs=0.001)


def test_work_done_elsewhere_moves_the_boost_and_has_no_known_cost():
    ratings = [rate_outside_work(MID, "general", True) for _ in range(3)]
    assert choose().model == MID
    assert rankings().rankings[0].cost_per_good_answer is None
    withdraw_outside_rating(ratings[0])
    assert choose().model == BIG


@pytest.mark.parametrize(
    ("given", "field"),
    [
        (("acme/none", "general", True), "model"),
        ((MID, "odd", True), "kind"),
        ((MID, "fast", True, 6), "quality"),
    ],
)
def test_a_bad_rating_is_refused_by_field(given, field):
    with pytest.raises(BadInput) as refusal:
        rate_outside_work(*given)
    assert refusal.value.field == field


def test_an_unknown_decision_cannot_be_rated():
    with pytest.raises(NotFound):
        rate(10**30, True)
