"""EXP3 over the experts: whom to follow, and how an outcome moves their weights."""

from collections.abc import Sequence

import numpy as np

from router.policy.choice import Context
from router.policy.experts import EXPERTS, JOINS_AFTER
from router.policy.features import Floats

STARTING_WEIGHTS = {"rule": 2.5, "ucb": 1.0, "linucb": 1.0, "knn": 1.0, "predictor": 500.0}
FLOOR = 0.005  # of the probability is shared equally among the pool
HALF_LIFE = 500  # credits
NO_CREDIT = (0.0,) * len(EXPERTS)

_RATE = 0.05
_LEAST_PROPENSITY = 0.1
_START = np.log([STARTING_WEIGHTS[expert] for expert in EXPERTS])
_JOINS_AFTER = np.array(list(JOINS_AFTER.values()))


def credits(context: Context, model: str, score: float) -> tuple[float, ...]:
    """A doubly robust estimate of what following each expert would have gained, each within ±1 or so.

    All are charged the regret that was expected of them. Those that named the model which ran also get the
    surprise of its score, weighted by how seldom it is chosen, which cancels any bias in that expectation.
    """
    advice = context.advice
    if advice is None or len(advice.regrets) != len(EXPERTS):
        return NO_CREDIT
    surprise = (score - context.chance) / max(context.propensity, _LEAST_PROPENSITY)
    return tuple(
        surprise * (advice.recommendations[expert] == model) - regret
        if expert in advice.probabilities
        else 0.0
        for expert, regret in zip(EXPERTS, advice.regrets, strict=True)
    )


def add_up(credited: Sequence[tuple[float, ...]], earlier: Floats | None = None) -> Floats:
    """The sum of credits, oldest first, faded. `earlier` is such a sum of those that came before them."""
    fading = 0.5 ** (np.arange(len(credited), -1, -1) / HALF_LIFE)
    total: Floats = fading @ np.array([NO_CREDIT if earlier is None else earlier, *credited])
    return total


def log_weights(credit: Floats) -> Floats:
    logs: Floats = _START + _RATE * credit
    return logs


def probabilities(logs: Floats, finished: int) -> Floats:
    """Zero for an expert that has not joined the pool."""
    pool = finished >= _JOINS_AFTER
    weights = np.exp(np.where(pool, logs - logs[pool].max(), -np.inf))
    shares: Floats = (1 - FLOOR) * weights / weights.sum() + FLOOR * pool / np.count_nonzero(pool)
    return shares
