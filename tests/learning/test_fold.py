"""A new Follower shares nothing with the live one but the database, like a restarted or second process."""

import pytest
from django.db import transaction

from router import preferences
from router.learning import fold
from router.learning.feedback import rate
from router.learning.flywheel import FlywheelChange, change_flywheel, flywheel_state, reset_flywheel
from router.learning.rankings import rankings
from router.learning.routing import Follower, current_router
from router.models import Decision, LogEntry, Snapshot
from router.notices import open_notices
from router.policy.demand import RouteOptions
from router.storage.clock import read_clock
from tests.learning.history import BIG, MID, SMALL, choose, demand, run

pytestmark = pytest.mark.usefixtures("acme")

LEARNED = RouteOptions(policy="learned", seed=3, frontier=True)


def outlook(router):
    demands = [demand(f"Explain case {number}.") for number in range(8)]
    return router.belief.summary(), dict(router.records), router.plan(demands, LEARNED)


def live_a_little():
    for model, correct in ((MID, True), (SMALL, False), (BIG, None)):
        decisions = run(20, model=model, correct=correct)
        current_router()
    rate(decisions[0], False)
    return decisions


def test_a_restart_believes_exactly_what_the_live_process_does():
    blank = outlook(current_router())
    live_a_little()
    assert outlook(Follower().current()) == outlook(current_router()) != blank


def test_one_process_learns_from_another():
    other = Follower()
    assert other.current().belief.summary().finished == 0
    live_a_little()
    assert outlook(other.current()) == outlook(current_router())


def test_a_start_from_a_snapshot_equals_the_whole_fold_and_skips_what_it_covers(monkeypatch):
    monkeypatch.setattr(fold, "SNAPSHOT_EVERY", 30)
    live_a_little()
    live = outlook(current_router())
    snapshot = Snapshot.objects.get()
    LogEntry.objects.filter(id__lt=snapshot.entry).delete()
    assert outlook(Follower().current()) == live


def test_an_unreadable_snapshot_is_rebuilt_from_the_log(monkeypatch):
    monkeypatch.setattr(fold, "SNAPSHOT_EVERY", 30)
    live_a_little()
    Snapshot.objects.update(state=b"torn")
    assert outlook(Follower().current()) == outlook(current_router())
    assert bytes(Snapshot.objects.get().state) != b"torn"


def test_what_was_rolled_back_is_unlearned():
    run(2)
    with transaction.atomic():
        run(5, correct=False)
        assert current_router().belief.summary().finished == 7
        transaction.set_rollback(True)
    run(9)
    assert outlook(current_router()) == outlook(Follower().current())
    assert (current_router().belief.summary().finished, current_router().records) == (11, {})


def test_a_reset_forgets_and_keeps_the_mode_and_the_ratings():
    blank = current_router().belief.summary()
    live_a_little()
    preferences.update(mode="active")
    before = rankings()
    reset_flywheel()
    state = flywheel_state()
    assert state.learner == Follower().current().belief.summary() == blank
    assert (state.mode, state.weights, rankings()) == ("active", [], before)


def test_a_learner_that_raises_leaves_routing_to_the_rules_until_a_reset():
    preferences.update(mode="active")
    [decision] = run()
    Decision.objects.filter(id=decision).update(context=b"torn")
    router = current_router()
    plan = router.plan([demand()], LEARNED)
    assert (plan.learned, plan.choices[0].chooser, plan.choices[0].model) == (False, "rules", BIG)
    assert plan.learner_error
    assert [notice.link for notice in open_notices() if "learner failed" in notice.text] == ["/flywheel/"]

    reset_flywheel()
    assert choose().chooser == "learner"
    assert not [notice for notice in open_notices() if notice.key == "learner"]


def test_force_holds_in_active_mode_only_and_until_cleared():
    change_flywheel(FlywheelChange(force=SMALL))
    assert choose().model == BIG
    change_flywheel(FlywheelChange(mode="active"))
    assert (choose().model, choose().chooser) == (SMALL, "forced")
    change_flywheel(FlywheelChange(force=None))
    assert choose().chooser == "learner"


def test_planning_is_repeatable_and_neither_stores_nor_teaches(django_assert_num_queries):
    live_a_little()
    router, clock = current_router(), read_clock()
    with django_assert_num_queries(0):
        assert outlook(router) == outlook(router)
    with django_assert_num_queries(2):
        assert current_router() is router
    assert read_clock() == clock


def test_shadow_mode_reports_what_the_flywheel_would_have_changed():
    run(90, model=BIG, correct=False, kind="fast")
    run(90, model=MID, correct=True, kind="fast")
    run(40)
    shadow = flywheel_state().shadow
    assert shadow.compared == 40
    assert 0 < shadow.changed == sum(move.decisions for move in shadow.moves)
    assert {move.rules_model for move in shadow.moves} == {BIG}
    assert shadow.extra_cost.startswith("-")
    assert 0 < shadow.quality_gain_low < shadow.quality_gain < shadow.quality_gain_high
