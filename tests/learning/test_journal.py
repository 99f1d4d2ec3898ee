import json

import pytest

from router import preferences
from router.errors import NotFound
from router.learning import decisions
from router.learning.decisions import DecisionFilter, decision_page, explain, export_decisions
from router.learning.feedback import rate
from router.learning.flywheel import FlywheelChange, change_flywheel, flywheel_state
from router.learning.journal import discard_decisions, record_tool_failures
from router.models import Decision, Shortlist
from router.storage.clock import ordered
from tests.learning.history import BIG, MID, SMALL, decide, finish, run

pytestmark = pytest.mark.usefixtures("acme")


def listed(**wanted):
    return [each.id for each in decision_page(DecisionFilter(**wanted)).decisions]


def test_a_decision_keeps_its_ranking_and_every_experts_advice():
    why = explain(decide(pinned=SMALL)[0])
    assert (why.model, why.chooser, why.rules_model, why.differs) == (SMALL, "pinned", BIG, True)
    assert [each.model for each in why.candidates[:3]] == [BIG, MID, SMALL]
    assert len(why.flywheel.experts) == 5
    assert sum(each.drawn for each in why.flywheel.experts) == 1
    assert sum(each.probability or 0 for each in why.flywheel.experts) == pytest.approx(1, abs=0.01)
    assert why.reward is None


def test_tasks_share_one_stored_shortlist():
    decide(20)
    decide(20)
    assert (Decision.objects.count(), Shortlist.objects.count()) == (40, 1)


def test_a_reward_is_stored_with_its_terms():
    [decision] = run(tool_failures=1, retries=3, cost=1_000_000, seconds=45)
    reward = explain(decision).reward
    assert reward.terms == {
        "answered": 1,
        "tool failures": -0.2,
        "retries": -0.4,
        "cost": -0.14,
        "latency": -0.1,
    }
    assert reward.value == 0.16


def test_changing_the_constants_leaves_past_rewards_alone():
    [before] = run(retries=1, cost=0)
    change_flywheel(FlywheelChange(reward={"retry": 0.3}))
    [after] = run(retries=1, cost=0)
    assert (explain(before).reward.value, explain(after).reward.value) == (0.8, 0.7)


def test_only_the_first_outcome_counts():
    [decision] = decide()
    finish([decision, decision], cost=0)
    finish([decision], answered=False)
    state = flywheel_state()
    assert (explain(decision).reward.value, state.learner.finished, state.rewards.attempts) == (1, 1, 1)


def test_a_late_tool_failure_lowers_the_reward_once():
    [decision] = run(cost=0)
    for _ in range(2):
        with ordered() as tx:
            record_tool_failures(tx, [(decision, 2)])
    assert explain(decision).reward.value == flywheel_state().rewards.mean == 0.6


def test_mode_off_logs_the_decision_and_teaches_nothing():
    preferences.update(mode="off")
    [decision] = run(correct=True)
    assert listed() == [decision]
    assert (flywheel_state().learner.finished, flywheel_state().learner.rated) == (0, 0)


def test_the_log_shows_decisions_that_ran_and_those_cannot_be_discarded():
    [ran], [planned] = run(), decide()
    assert listed() == [ran]
    discard_decisions([ran, planned])
    assert listed() == [ran]
    with pytest.raises(NotFound):
        explain(planned)


def test_the_log_is_filtered_and_searched():
    [usual], [pinned], [coding] = run(), run(model=SMALL), run(kind="coding")
    assert listed() == [coding, pinned, usual]
    assert listed(model=SMALL) == listed(chooser="pinned") == listed(differs=True) == [pinned]
    assert listed(kind="coding") == listed(q="ASKS coding") == [coding]
    assert listed(q=str(explain(usual).task_id)) == listed(task_id=explain(usual).task_id) == [usual]
    assert listed(q="%%") == listed(q="' OR 1=1") == listed(q="9" * 30) == []


def test_paging_finds_every_match_beyond_the_span_of_one_search(monkeypatch):
    monkeypatch.setattr(decisions, "SEARCH_SPAN", 4)
    rare = run(2, model=SMALL)
    run(9)
    rare += run(3, model=SMALL)
    found, page = [], decision_page(DecisionFilter(model=SMALL), limit=2)
    while page.next:
        found += page.decisions
        page = decision_page(DecisionFilter(model=SMALL, before=page.next), limit=2)
    assert [each.id for each in found + page.decisions] == rare[::-1]


def test_the_export_has_a_line_per_decision_and_sums_to_the_trend():
    ids = run(1_005) + run(2, answered=False)
    rate(ids[0], False)
    lines = [json.loads(line) for line in b"".join(export_decisions(DecisionFilter())).splitlines()]
    assert [line["id"] for line in lines] == ids[::-1]
    mean = sum(line["reward"]["value"] for line in lines) / len(lines)
    assert flywheel_state().rewards.mean == pytest.approx(mean, abs=1e-6)
