"""All that has been learned, at one moment."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from router.policy.experts import EXPERTS, JOINS_AFTER
from router.policy.experts.knn import Knn
from router.policy.experts.linucb import LinUcb
from router.policy.experts.ucb import Ucb
from router.policy.features import Floats
from router.policy.quality import Quality
from router.policy.usage import Usage


@dataclass(frozen=True, slots=True)
class ExpertSummary:
    name: str
    weight: float
    probability: float  # 0 until it joins the pool
    joined: bool
    samples: int  # towards joining, at most `needed`
    needed: int


@dataclass(frozen=True, slots=True)
class Summary:
    experts: tuple[ExpertSummary, ...]
    finished: int  # attempts learned from
    rated: int  # verdicts that stand


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Belief:
    """Never changes what it answers, so any thread may use it."""

    quality: Quality
    usage: Usage
    ucb: Ucb
    linucb: LinUcb
    knn: Knn
    log_weights: Floats
    probabilities: Floats
    failure_rates: Mapping[str, float]  # of the models that have lately ended in errors
    curiosity: float  # from 0 to 1: whether a trial would be rated, and so teach anything
    finished: int
    rated: int

    def summary(self) -> Summary:
        weights = np.exp(np.clip(self.log_weights, -50, 50))
        experts = tuple(
            ExpertSummary(
                name=name,
                weight=float(weight),
                probability=float(probability),
                joined=self.finished >= JOINS_AFTER[name],
                samples=min(self.finished, JOINS_AFTER[name]),
                needed=JOINS_AFTER[name],
            )
            for name, weight, probability in zip(EXPERTS, weights, self.probabilities, strict=True)
        )
        return Summary(experts, self.finished, self.rated)
