"""Verdicts on answers. Each can be changed or withdrawn at any time, and everything it moved moves back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from router.errors import BadInput, NotFound
from router.learning import log, totals
from router.learning.routing import task_kinds
from router.learning.totals import Totals
from router.models import Decision, Feedback, Reward
from router.plugins import FeedbackEvent, has_subscribers, notify
from router.policy.events import Origin, Verdict
from router.policy.reward import correction
from router.preferences import in_force
from router.registry.catalog import current_catalog
from router.storage.clock import Transaction, ordered
from router.storage.rows import Columns, among, execute, select

PRECEDENCE: tuple[Origin, ...] = ("person", "check", "model")


class _Given(NamedTuple):
    """A stored verdict, in the order of its columns."""

    id: int
    origin: Origin
    correct: bool
    quality: int | None
    day: int
    adjustment: float
    entry: int | None

    @property
    def verdict(self) -> Verdict:
        return Verdict(bool(self.correct), self.quality, self.origin)


@dataclass(slots=True)
class _Attempt:
    task_id: int
    model: str
    kind: str
    finished: int | None
    reward_entry: int | None
    given: dict[Origin, _Given] = field(default_factory=dict)

    @property
    def counting(self) -> _Given | None:
        return next((self.given[origin] for origin in PRECEDENCE if origin in self.given), None)


_FEEDBACK = Feedback._meta.db_table
_ROW = Columns(Feedback, "decision", "model", "kind", "counts", *_Given._fields)
_ATTEMPTS = (
    f"SELECT d.id, d.task_id, d.model, d.kind, r.finished, r.entry, "
    f"{', '.join(f'f.{name}' for name in _Given._fields)} FROM {Decision._meta.db_table} d "
    f"LEFT JOIN {Reward._meta.db_table} r ON r.decision_id = d.id "
    f"LEFT JOIN {_FEEDBACK} f ON f.decision_id = d.id WHERE d.id IN "
)


def record_verdicts(tx: Transaction, verdicts: Sequence[tuple[int, Verdict]]) -> None:
    """Each verdict replaces its origin's earlier one on that decision."""
    _revise(tx, [(decision, verdict.origin, verdict) for decision, verdict in verdicts])


def rate(decision_id: int, correct: bool | None, quality: int | None = None) -> None:
    """A person's rating. None withdraws it, and a check's or a model's verdict counts again."""
    _check_quality(quality)
    verdict = None if correct is None else Verdict(correct, quality, "person")
    with ordered() as tx:
        if not Decision.objects.filter(id=decision_id).exists():
            raise NotFound(f"There is no decision {decision_id}.")
        _revise(tx, [(decision_id, "person", verdict)])


def rate_outside_work(model: str, kind: str, correct: bool, quality: int | None = None) -> int:
    """A person's rating of work done elsewhere; returns its id.

    It counts in the rankings and their boost. The learner needs the prompt's features, so it is not told.
    """
    _check_quality(quality)
    if model not in current_catalog().entries:
        raise BadInput("No model has this name. `swarm models list` shows the names.", field="model")
    if kind not in task_kinds():
        raise BadInput(f"Must be one of {', '.join(task_kinds())}.", field="kind")
    with ordered() as tx:
        given = _Given(tx.new_id(), "person", correct, quality, totals.day_of(tx.now), 0.0, None)
        _ROW.insert([(None, model, kind, True, *given)])
        _rank_outside_work(tx, model, kind, given, +1)
        notify("swarm_feedback", event=FeedbackEvent(model, kind, correct, quality, "person", None))
    return given.id


def withdraw_outside_rating(feedback_id: int) -> None:
    with ordered() as tx:
        stored = Feedback.objects.filter(id=feedback_id, decision=None)
        if (row := stored.values_list("model", "kind", *_Given._fields).first()) is None:
            raise NotFound(f"There is no rating {feedback_id} of work done elsewhere.")
        model, kind, *given = row
        stored.delete()
        _rank_outside_work(tx, model, kind, _Given(*given), -1)
        notify("swarm_feedback", event=FeedbackEvent(model, kind, None, None, "person", None))


def _revise(tx: Transaction, changes: Sequence[tuple[int, Origin, Verdict | None]]) -> None:
    if not changes:
        return
    attempts = _load([decision for decision, _, _ in changes])
    stored = {decision: attempt.counting for decision, attempt in attempts.items()}
    weights, today, subscribed = in_force(tx).reward, totals.day_of(tx.now), has_subscribers("swarm_feedback")
    changed: dict[int, _Attempt] = {}
    for decision, origin, verdict in changes:
        if (attempt := attempts.get(decision)) is None:
            continue
        earlier = attempt.given.get(origin)
        if verdict == (earlier.verdict if earlier else None):
            continue
        changed[decision] = attempt
        correct, quality = (verdict.correct, verdict.quality) if verdict else (None, None)
        if correct is None:
            del attempt.given[origin]
        else:
            adjustment = correction(None, verdict, weights)
            attempt.given[origin] = _Given(tx.new_id(), origin, correct, quality, today, adjustment, None)
        if subscribed:
            event = FeedbackEvent(attempt.model, attempt.kind, correct, quality, origin, attempt.task_id)
            notify("swarm_feedback", event=event)

    _pass_on(
        tx, [(id, attempt, stored[id]) for id, attempt in changed.items() if attempt.counting != stored[id]]
    )
    if replaced := [decision for decision in changed if stored[decision]]:
        execute(f"DELETE FROM {_FEEDBACK} WHERE decision_id IN {among(replaced)}")
    _ROW.insert(
        [
            (decision, attempt.model, attempt.kind, given is attempt.counting, *given)
            for decision, attempt in changed.items()
            for given in attempt.given.values()
        ]
    )


def _pass_on(tx: Transaction, changes: Sequence[tuple[int, _Attempt, _Given | None]]) -> None:
    """Brings the rankings, the reward totals and the learner from each old verdict to the one that counts."""
    learning, reset = in_force(tx).mode != "off", log.last_reset()
    ratings, corrections = Totals(totals.RATINGS), Totals(totals.CORRECTIONS)
    entries: list[tuple[int, int, log.Payload]] = []
    for decision, attempt, old in changes:
        new, entry = attempt.counting, tx.new_id()
        for given, sign in ((old, -1), (new, +1)):
            if given:
                _count(ratings, attempt.model, attempt.kind, given, sign)
                if attempt.finished is not None:
                    corrections.add((attempt.finished // 60,), 0.0, sign * given.adjustment)

        heard = old if old and (old.entry or 0) > reset else None
        # Even with learning off, a verdict that the learner has heard must be corrected when it changes.
        told = bool(heard or (learning and new))
        if new:
            attempt.given[new.origin] = new._replace(entry=entry if told else None)
        if not told:
            entries.append((entry, decision, log.Ranked()))
            continue
        amount = (new.adjustment if new else 0.0) - (heard.adjustment if heard else 0.0)
        applied = (attempt.reward_entry or 0) > reset
        before, after = heard.verdict if heard else None, new.verdict if new else None
        entries.append((entry, decision, log.Corrected(before, after, amount if applied else 0.0)))
    log.append(tx, entries)
    ratings.save()
    corrections.save()


def _load(decisions: Sequence[int]) -> dict[int, _Attempt]:
    attempts: dict[int, _Attempt] = {}
    for row in select(_ATTEMPTS + among(decisions)):
        attempt = attempts.setdefault(row[0], _Attempt(*row[1:6]))
        if row[6] is not None:
            given = _Given(*row[6:])
            attempt.given[given.origin] = given
    return attempts


def _count(ratings: Totals, model: str, kind: str, given: _Given, sign: int) -> None:
    amounts = 1, given.correct, given.origin == "model", given.quality is not None, given.quality or 0
    ratings.add((given.day, model, kind), *(sign * amount for amount in amounts))


def _rank_outside_work(tx: Transaction, model: str, kind: str, given: _Given, sign: int) -> None:
    ratings = Totals(totals.RATINGS)
    _count(ratings, model, kind, given, sign)
    ratings.save()
    log.append(tx, [(tx.new_id(), None, log.Ranked())])


def _check_quality(quality: int | None) -> None:
    if quality is not None and not 1 <= quality <= 5:
        raise BadInput("Must be from 1 to 5.", field="quality")
