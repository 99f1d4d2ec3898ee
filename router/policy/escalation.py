"""Where a task goes after a failed check, and what that adds to its cost."""

import numpy as np

from router.policy.experts.predictor import per_try
from router.policy.features import Floats, Indices, Mask
from router.policy.outlook import Outlook, Run

# How far models fail on the same tasks: 0 if independently, 1 if a weaker one never passes where a stronger
# one has failed.
_SHARED_FAILURES = 0.6


def after_failure(chances: Floats, failed: Floats) -> Floats:
    """Each model's chance, given that a model whose chance was `failed` has missed."""
    beyond = np.maximum(chances - failed[:, None], 0) / np.maximum(1 - failed[:, None], 1e-6)
    return _SHARED_FAILURES * beyond + (1 - _SHARED_FAILURES) * chances


def next_pick(
    outlook: Outlook, chances: Floats, untried: Mask, spent: Floats, answer_value: float
) -> Indices:
    """What a task has cost so far is a floor on its worth, so a dear miss is not followed by junk."""
    table = per_try(outlook.delivered(chances), outlook.costs + spent[:, None], answer_value)
    picks: Indices = np.where(untried, table, -np.inf).argmax(1)
    return picks


def expect(outlook: Outlook, picks: Indices, answer_value: float) -> Run:
    rows, cells = outlook.rows, outlook.cells(picks)
    costs, chance = outlook.costs.take(cells), outlook.chances.take(cells)
    if not outlook.any_escalations:
        return Run(picks, costs, chance)
    untried, chances, latest = outlook.allowed, outlook.chances, picks
    spent, missing = costs, 1 - chance
    for step in range(min(outlook.escalations.max(), len(outlook.lineup.names) - 1)):
        untried[rows, latest] = False
        chances = after_failure(chances, chances[rows, latest])
        latest = next_pick(outlook, chances, untried, spent, answer_value)
        reached = missing * ((outlook.escalations > step) & untried.any(1))
        spent = spent + outlook.costs[rows, latest]
        costs = costs + reached * outlook.costs[rows, latest]
        missing = missing - reached * chances[rows, latest]
    return Run(picks, costs, 1 - missing)
