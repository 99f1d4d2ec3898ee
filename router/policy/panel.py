"""Asks every expert about every task, and lets EXP3 draw the one to follow."""

import math
import zlib
from dataclasses import dataclass
from random import Random

import numpy as np

from router.policy.experts import PREDICTOR, predictor, rule
from router.policy.features import PACKED_BYTES, Floats, Indices
from router.policy.outlook import Outlook

# An expert sits a task out when its model would lose even if this many standard deviations better.
_BENEFIT_OF_DOUBT = 1.5


@dataclass(frozen=True, slots=True)
class Panel:
    recommendations: Indices  # task × expert
    probabilities: Floats  # task × expert
    regrets: Floats  # task × expert
    drawn: Indices
    picks: Indices
    safest: Indices  # the picks without exploring


def consult(outlook: Outlook, answer_value: float, seed: int, settled: Indices | None = None) -> Panel:
    """`settled` gives picks that a budget has fixed, and that leave no room to explore."""
    belief, rows, tasks = outlook.belief, outlook.rows, outlook.situations
    by_row = rows[:, None]
    worth = predictor.worth(outlook, outlook.chances, answer_value)
    safest = worth.argmax(1) if settled is None else settled

    by_tier = np.array(
        [
            rule.scores(tasks),
            belief.ucb.scores(tasks, belief.finished),
            belief.linucb.scores(tasks),
            belief.knn.scores(tasks),
        ]
    )
    tiers = np.where(outlook.tier_picks >= 0, by_tier, -np.inf).argmax(2).T
    recommendations = np.empty((len(rows), PREDICTOR + 1), np.intp)
    recommendations[:, :PREDICTOR] = outlook.tier_picks[by_row, tiers]

    if settled is None:
        # Trying a model teaches nothing unless its answer is rated, as a check always does.
        curiosity = 1.0 if outlook.any_escalations else belief.curiosity
        recommendations[:, PREDICTOR] = predictor.hope(
            outlook, answer_value, predictor.OPTIMISM * curiosity
        ).argmax(1)
        at_best = predictor.hope(outlook, answer_value, _BENEFIT_OF_DOUBT * curiosity)
        awake = at_best[by_row, recommendations] >= worth[rows, safest][:, None]
    else:
        recommendations[:, PREDICTOR] = settled
        awake = recommendations == settled[:, None]
    awake[:, PREDICTOR] = True
    probabilities = awake * belief.probabilities
    probabilities /= probabilities.sum(1, keepdims=True)

    # The first prompt is mixed in, so that callers who leave the seed alone do not all get the same draw.
    chance = Random(seed << 32 | zlib.crc32(outlook.features[:PACKED_BYTES])).random
    draws = np.array([chance() for _ in rows])
    drawn = (probabilities[:, :PREDICTOR].cumsum(1) <= draws[:, None]).sum(1)

    # Nothing is learned until a plan has run, so it may stake only so many tasks on a hope.
    if len(rows) > (allowance := 4 + round(2 * math.sqrt(len(rows)))):
        ventures = np.flatnonzero(recommendations[rows, drawn] != safest)
        if len(ventures) > allowance:
            spread = np.linspace(0, len(ventures), allowance, endpoint=False).astype(np.intp)
            cut = np.delete(ventures, spread)
            recommendations[cut, PREDICTOR], drawn[cut] = safest[cut], PREDICTOR
    regrets = np.minimum(worth.max(1, keepdims=True) - worth[by_row, recommendations], 1)
    return Panel(recommendations, probabilities, regrets, drawn, recommendations[rows, drawn], safest)
