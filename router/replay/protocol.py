"""One shuffled pass of a cold router over a recording, and the routing loss that scores it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from router.policy.choice import Choice
from router.policy.demand import RouteOptions
from router.policy.events import Origin, Verdict
from router.policy.features import Indices
from router.replay.recording import Recording
from router.replay.session import Session, Stage

# What the best model's mean cost is worth, in good answers: from quality at any price to thrift.
COST_WEIGHTS = (0.015, 0.04, 0.1, 0.3, 1.0)
WHOLE_ROUTER, RULES = "router", "rules"

_WAVE_GROWTH = 25


@dataclass(frozen=True, slots=True)
class Point:
    """Means over tasks."""

    cost: float
    score: float


def answer_values(recording: Recording) -> list[float]:
    costs = recording.costs.mean(0)
    # Where the best model is free, the scale has to come from the others.
    scale = costs[recording.scores.mean(0).argmax()] or costs.max() or 1.0
    return [float(scale / weight) for weight in COST_WEIGHTS]


def point(recording: Recording, picks: Indices) -> Point:
    cells = np.arange(len(picks)), picks
    return Point(float(recording.costs[cells].mean()), float(recording.scores[cells].mean()))


def best_per_source(recording: Recording, answer_value: float) -> Point:
    """The yardstick, chosen in hindsight."""
    totals = np.zeros((recording.sources.max() + 1, len(recording.models)))
    np.add.at(totals, recording.sources, recording.scores - recording.costs / answer_value)
    return point(recording, totals.argmax(1)[recording.sources])


def loss(recording: Recording, reached: Point, answer_value: float) -> float:
    """In points: hundredths of a good answer a task."""
    best = best_per_source(recording, answer_value)
    return 100 * (best.score - reached.score - (best.cost - reached.cost) / answer_value)


def verdict_on(score: float, draw: float, origin: Origin = "person") -> Verdict:
    """A partial score is the chance of a 👍; `draw` is uniform between 0 and 1."""
    return Verdict(bool(draw < score), None, origin)


def run_pass(
    stage: Stage, router: str, answer_value: float, rated_share: float, seed: int, *, one_by_one: bool
) -> Point:
    """`router` is WHOLE_ROUTER, RULES or an expert, which is then always followed."""
    recording, session = stage.recording, Session(stage)
    random = np.random.default_rng(seed)
    order = random.permutation(len(stage.demands)).tolist()
    rated, draws = random.random(len(order)) < rated_share, random.random(len(order))
    picks = np.empty(len(order), np.intp)
    options = RouteOptions(policy="rules" if router == RULES else None, answer_value=answer_value, seed=seed)
    for wave in waves(order, one_by_one):
        for task, choice in zip(wave, _choose(session, wave, options, router), strict=True):
            picks[task] = column = session.column(choice)
            session.run(
                task, choice, verdict_on(recording.scores[task, column], draws[task]) if rated[task] else None
            )
    return point(recording, picks)


def waves(order: list[int], one_by_one: bool) -> Iterator[list[int]]:
    """Groups that are planned together and learned from after, each a small share of the tasks before it."""
    start = 0
    while start < len(order):
        size = 1 if one_by_one else 1 + start // _WAVE_GROWTH
        yield order[start : start + size]
        start += size


def _choose(session: Session, wave: list[int], options: RouteOptions, router: str) -> list[Choice]:
    demands = [session.stage.demands[task] for task in wave]
    choices = session.plan(demands, options).choices
    if router in (WHOLE_ROUTER, RULES):
        return choices
    advices = [choice.context.advice for choice in choices if choice.context and choice.context.advice]
    pinned = [
        replace(demand, pinned=advice.recommendations[router])
        for demand, advice in zip(demands, advices, strict=True)
    ]
    return session.plan(pinned, options).choices
