"""Routing loss of the whole router, of its parts, and of sending everything to one model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

import numpy as np

from router.policy.experts import EXPERTS
from router.replay.protocol import (
    COST_WEIGHTS,
    RULES,
    WHOLE_ROUTER,
    Point,
    answer_values,
    best_per_source,
    loss,
    point,
    run_pass,
)
from router.replay.recording import Recording
from router.replay.session import Stage

ROUTERS = (WHOLE_ROUTER, *reversed(EXPERTS), RULES)
RATED_SHARES = (1.0, 0.1)
# The others never look at the dial, so one pass of theirs serves for every setting of it.
_DIALLED = (WHOLE_ROUTER, "predictor")


@dataclass(frozen=True, slots=True)
class Result:
    name: str
    rated_share: float | None  # None for a baseline, which learns nothing
    loss: float
    standard_error: float | None  # over the shuffles
    losses: tuple[float, ...]  # one for each cost weight, like the points
    points: tuple[Point, ...]


@dataclass(frozen=True, slots=True)
class Report:
    name: str
    tasks: int
    shuffles: int
    cost_weights: tuple[float, ...]
    routers: tuple[Result, ...]
    hindsight: tuple[Result, ...]
    models: tuple[Result, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Method:
    routers: Sequence[str] = ROUTERS
    rated_shares: Sequence[float] = RATED_SHARES
    shuffles: int = 3
    seed: int = 0
    one_by_one: bool = False

    @property
    def passes(self) -> int:
        settings = sum(len(COST_WEIGHTS) if router in _DIALLED else 1 for router in self.routers)
        return settings * len(self.rated_shares) * self.shuffles


def replay(recording: Recording, method: Method, on_pass: Callable[[], object] = lambda: None) -> Report:
    stage, values = Stage(recording), answer_values(recording)

    def shuffle(router: str, rated_share: float, number: int) -> list[Point]:
        points = []
        for setting, value in enumerate(values if router in _DIALLED else values[:1]):
            seed = (method.seed + number) * len(values) + setting
            points.append(run_pass(stage, router, value, rated_share, seed, one_by_one=method.one_by_one))
            on_pass()
        return points * (len(values) // len(points))

    routers = tuple(
        _result(
            recording, router, share, [shuffle(router, share, number) for number in range(method.shuffles)]
        )
        for router in method.routers
        for share in method.rated_shares
    )
    alone = [
        point(recording, np.full(len(recording.tasks), column)) for column in range(len(recording.models))
    ]
    models = [
        _result(recording, model.id, None, [[reached] * len(values)])
        for model, reached in zip(recording.models, alone, strict=True)
    ]
    best_alone = [max(alone, key=lambda it: it.score - it.cost / value) for value in values]
    hindsight = (
        _result(
            recording,
            "best model per source",
            None,
            [[best_per_source(recording, value) for value in values]],
        ),
        _result(recording, "best single model", None, [best_alone]),
    )
    by_loss = tuple(sorted(models, key=lambda result: result.loss))
    return Report(
        recording.name, len(recording.tasks), method.shuffles, COST_WEIGHTS, routers, hindsight, by_loss
    )


def _result(
    recording: Recording, name: str, rated_share: float | None, shuffles: list[list[Point]]
) -> Result:
    values = answer_values(recording)
    losses = [[loss(recording, *pair) for pair in zip(points, values, strict=True)] for points in shuffles]
    means = [fmean(row) for row in losses]
    return Result(
        name,
        rated_share,
        fmean(means),
        stdev(means) / len(means) ** 0.5 if len(means) > 1 else None,
        tuple(map(fmean, zip(*losses, strict=True))),
        tuple(
            Point(fmean(each.cost for each in points), fmean(each.score for each in points))
            for points in zip(*shuffles, strict=True)
        ),
    )
