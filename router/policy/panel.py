"""Asks every expert about every task, and lets EXP3 draw the one to follow."""

import math
import zlib
from dataclasses import dataclass

import numpy as np

from router.policy.belief import Belief
from router.policy.experts import PREDICTOR, predictor, rule
from router.policy.experts.experience import Situations
from router.policy.features import PACKED_BYTES, Floats, Indices
from router.policy.outlook import Outlook

# In standard deviations: none; the predictor's optimism; and the benefit of the doubt, after which an expert
# whose model would still lose sits the task out.
_OUTLOOKS = np.array([0, predictor.OPTIMISM, 1.5], np.float32)
_GOLDEN = 0.6180339887498949


@dataclass(frozen=True, slots=True)
class Panel:
    recommendations: Indices  # expert × task
    probabilities: Floats  # expert × task
    regrets: Floats  # expert × task
    drawn: Indices
    picks: Indices
    safest: Indices  # the picks without exploring


def consult(outlook: Outlook, answer_value: float, seed: int, settled: Indices | None = None) -> Panel:
    """`settled` gives picks that are already fixed, as by a budget, and that leave no room to explore."""
    belief, rows = outlook.belief, outlook.rows
    # Trying a model teaches nothing unless its answer is rated, as a check always does.
    curiosity = 1.0 if outlook.any_escalations else belief.curiosity
    worth = predictor.hope(outlook, answer_value, _OUTLOOKS * curiosity)
    best = worth.argmax(2)
    safest = best[0] if settled is None else settled

    recommendations = np.empty((PREDICTOR + 1, len(rows)), np.intp)
    for block, tasks in outlook.blocks():
        turn = belief.finished + block.start
        recommendations[:PREDICTOR, block] = _by_tier(belief, tasks, outlook.tier_picks[block], turn)
    recommendations[PREDICTOR] = best[1] if settled is None else settled
    cells = outlook.cells(recommendations)
    bar = worth[0].take(outlook.cells(best[0]))
    awake = worth[2].take(cells) >= bar if settled is None else recommendations == settled
    awake[PREDICTOR] = True
    probabilities = awake * belief.probabilities[:, None]
    running = np.add.accumulate(probabilities)
    drawn = (running > running[-1] * _draws(outlook, seed)).argmax(0)
    picks = recommendations[drawn, rows]

    # Nothing is learned until a plan has run, so it may stake only so many tasks on a hope.
    allowance = 4 + round(2 * math.sqrt(len(rows)))
    if len(rows) > allowance and settled is None:
        safest = predictor.safest(outlook, answer_value)
    if len(rows) > allowance and len(ventures := np.flatnonzero(picks != safest)) > allowance:
        cut = np.delete(ventures, np.linspace(0, len(ventures), allowance, endpoint=False).astype(np.intp))
        picks[cut] = recommendations[PREDICTOR, cut] = safest[cut]
        drawn[cut] = PREDICTOR
        cells = outlook.cells(recommendations)
    regrets = np.minimum(bar - worth[0].take(cells), 1)
    return Panel(recommendations, probabilities / running[-1], regrets, drawn, picks, safest)


def _by_tier(belief: Belief, tasks: Situations, tier_picks: Indices, turn: int) -> Indices:
    """What each expert but the predictor recommends: the rules' pick in its best tier that is not empty."""
    scores = [
        rule.scores(tasks),
        belief.ucb.scores(tasks, turn),
        belief.linucb.scores(tasks),
        belief.knn.scores(tasks),
    ]
    tiers = np.where(tier_picks >= 0, scores, -np.inf).argmax(2)
    picks: Indices = tier_picks[np.arange(len(tier_picks)), tiers]
    return picks


def _draws(outlook: Outlook, seed: int) -> Floats:
    """Evenly spread over [0, 1), from a start that the seed fixes.

    The first prompt moves the start too, for callers who never change their seed.
    """
    start = zlib.crc32(outlook.features[:PACKED_BYTES] + b"%d" % seed) / 2**32
    return (outlook.rows * _GOLDEN + start) % 1
