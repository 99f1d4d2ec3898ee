"""Decisions and their outcomes, written in bulk inside the caller's ordered transaction."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b

from router.learning import log, totals
from router.learning.totals import Totals
from router.models import Decision, Feedback, Reward, Shortlist
from router.money import NANOS_PER_USD, Nanos
from router.policy.choice import Candidate, Choice
from router.policy.events import Verdict
from router.policy.reward import Reward as Earned
from router.policy.reward import reward
from router.preferences import in_force
from router.storage.clock import Transaction
from router.storage.rows import Columns, among, execute, select

_DECISIONS, _REWARDS, _FEEDBACK = (model._meta.db_table for model in (Decision, Reward, Feedback))
_DECISION = Columns(
    Decision,
    *("id", "task_id", "model", "kind", "chooser", "rules_model", "shortlist_id", "quality", "rationale"),
    "context",
)
_REWARD = Columns(Reward, "decision", "finished", "entry", "answered", "value", *totals.TERMS)
_ADD_SHORTLIST = (
    f"INSERT INTO {Shortlist._meta.db_table} (id, candidates) VALUES (%s, %s) ON CONFLICT (id) DO NOTHING"
)
_UNFINISHED = (
    f"SELECT d.id, d.model, d.kind, COALESCE(f.adjustment, 0), f.entry FROM {_DECISIONS} d "
    f"LEFT JOIN {_REWARDS} r ON r.decision_id = d.id "
    f"LEFT JOIN {_FEEDBACK} f ON f.decision_id = d.id AND f.counts "
    "WHERE r.decision_id IS NULL AND d.id IN "
)
_ANSWERED = (
    "SELECT r.decision_id, r.finished, r.entry, r.tools_term, f.correct, f.quality, f.origin, f.entry "
    f"FROM {_REWARDS} r LEFT JOIN {_FEEDBACK} f ON f.decision_id = r.decision_id AND f.counts "
    "WHERE r.answered AND r.decision_id IN "
)
_TOOLS_TERM = Columns(Reward, "decision", "value", "tools_term")


@dataclass(frozen=True, slots=True)
class Outcome:
    decision: int
    answered: bool
    tool_failures: int
    retries: int
    cost: Nanos
    seconds: float
    input_tokens: int
    output_tokens: int


def record_decisions(tx: Transaction, choices: Sequence[tuple[int, Choice]]) -> Sequence[int]:
    """Stores each task's choice, which must have a model. Returns the decisions' ids, in order."""
    ids = tx.new_ids(len(choices))
    # The tasks of a plan share a few tuples of candidates, so each is encoded and stored once.
    shared = {id(choice.candidates): choice.candidates for _, choice in choices}
    shortlists = {identity: _store_shortlist(candidates) for identity, candidates in shared.items()}
    _DECISION.insert(
        [
            (
                decision,
                task_id,
                choice.model,
                choice.kind,
                choice.chooser,
                choice.rules_model,
                shortlists[id(choice.candidates)],
                choice.quality,
                choice.rationale,
                log.encode(choice.context),
            )
            for decision, (task_id, choice) in zip(ids, choices, strict=True)
        ]
    )
    return ids


def discard_decisions(ids: Sequence[int]) -> None:
    """Drops decisions that were planned and never run. One that has a reward or a rating stays."""
    if ids:
        execute(
            f"DELETE FROM {_DECISIONS} WHERE id IN {among(ids)} "
            f"AND NOT EXISTS (SELECT 1 FROM {_REWARDS} r WHERE r.decision_id = {_DECISIONS}.id) "
            f"AND NOT EXISTS (SELECT 1 FROM {_FEEDBACK} f WHERE f.decision_id = {_DECISIONS}.id)"
        )


def record_outcomes(tx: Transaction, outcomes: Sequence[Outcome]) -> None:
    """Rewards each attempt and tells the learner. A decision's second outcome is ignored."""
    if not outcomes:
        return
    preferences = in_force(tx)
    cny_per_nano = float(preferences.cny_per_usd) / NANOS_PER_USD
    unfinished = {
        row[0]: row[1:] for row in select(_UNFINISHED + among([each.decision for each in outcomes]))
    }
    now, day = int(tx.now.timestamp()), totals.day_of(tx.now)
    attempts, sums = Totals(totals.ATTEMPTS), Totals(totals.REWARDS)
    rewards = []
    entries: list[tuple[int, int, log.Payload]] = []
    for outcome in outcomes:
        if (known := unfinished.pop(outcome.decision, None)) is None:
            continue
        model, kind, adjustment, rating_entry = known
        answered, error = outcome.answered, int(not outcome.answered)
        earned = reward(
            answered,
            outcome.tool_failures,
            outcome.retries,
            outcome.cost * cny_per_nano,
            outcome.seconds,
            preferences.reward,
        )
        terms = _penalties(earned)
        entry = None
        if preferences.mode != "off":
            entry = tx.new_id()
            # A rating that came first had no reward to correct, so its correction travels with the reward.
            value = earned.value + (adjustment if rating_entry and rating_entry > log.last_reset() else 0)
            ended = log.Ended(value, answered, outcome.input_tokens, outcome.output_tokens)
            entries.append((entry, outcome.decision, ended))
        rewards.append((outcome.decision, now, entry, answered, earned.value, *terms))
        attempts.add((day, model, kind), 1, error, outcome.cost, outcome.seconds if answered else 0.0)
        sums.add((now // 60,), 1, error, *terms, adjustment)
    _REWARD.insert(rewards)
    log.append(tx, entries)
    attempts.save()
    sums.save()


def record_tool_failures(tx: Transaction, failures: Sequence[tuple[int, int]]) -> None:
    """Corrects the rewards of finished decisions whose tools turn out to have failed.

    Each count is the decision's whole count, so a report that is repeated changes nothing.
    """
    if not failures:
        return
    counts, weights, reset = dict(failures), in_force(tx).reward, log.last_reset()
    corrections = Totals(totals.CORRECTIONS)
    changes = []
    entries: list[tuple[int, int, log.Payload]] = []
    for decision, finished, entry, applied, *rating, rating_entry in select(_ANSWERED + among(list(counts))):
        term = _penalties(reward(True, counts[decision], 0, 0.0, 0.0, weights))[0]
        if (change := term - applied) >= 0:
            continue
        changes.append((decision, change, term))
        corrections.add((finished // 60,), change, 0.0)
        if (entry or 0) > reset:
            verdict = Verdict(bool(rating[0]), *rating[1:]) if (rating_entry or 0) > reset else None
            entries.append((tx.new_id(), decision, log.Corrected(verdict, verdict, change)))
    _TOOLS_TERM.update(changes, adding=["value"])
    log.append(tx, entries)
    corrections.save()


def _penalties(earned: Earned) -> list[float]:
    """In the order of their columns."""
    terms = dict(earned.terms)
    return [terms.get(name, 0.0) for name in totals.TERMS.values()]


def _store_shortlist(candidates: tuple[Candidate, ...]) -> int:
    encoded = log.encode(candidates)
    digest = int.from_bytes(blake2b(encoded, digest_size=8).digest(), signed=True)
    execute(_ADD_SHORTLIST, [digest, encoded])
    return digest
