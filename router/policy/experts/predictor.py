"""The model most worth its price, with the benefit of the doubt for those that are little known."""

import numpy as np

from router.policy.features import BLOCK, Floats, Indices, sigmoid
from router.policy.outlook import Outlook

OPTIMISM = 0.75  # standard deviations
_WORTH_OF_DETAIL = 0.5  # of the doubt about one prompt, beside that about the model as a whole
# A try uses up one of a task's few, which is worth this share of a good answer.
_PRICE_OF_A_TRY = 1 / 80


def worth(outlook: Outlook, chances: Floats, answer_value: float, rows: slice) -> Floats:
    """On these tasks, in good answers; minus infinity for a model that is not open to one."""
    good, costs = outlook.delivered(chances), outlook.costs[rows]
    table = good - costs / answer_value
    if outlook.any_escalations:
        # A miss that a check catches is not final, so what counts is the price per good answer.
        table = np.where(outlook.escalations[rows, None] > 0, per_try(good, costs, answer_value), table)
    return table + outlook.barred[rows]


def per_try(chances: Floats, costs: Floats, answer_value: float) -> Floats:
    """Good answers per unit of spending, scaled so that a free model scores its chance."""
    return chances / (1 + costs / (_PRICE_OF_A_TRY * answer_value))


def hope(outlook: Outlook, answer_value: float, optimism: Floats) -> Floats:
    """For each `optimism`, the worth of every model if it is that many standard deviations better."""
    tables = np.empty((len(optimism), *outlook.logits.shape), np.float32)
    for start in range(0, len(outlook.rows), BLOCK):
        rows = slice(start, start + BLOCK)
        doubt = _WORTH_OF_DETAIL * outlook.own_sds[rows] + outlook.skills.novelty
        chances = sigmoid(outlook.logits[rows] + optimism[:, None, None] * doubt)
        tables[:, rows] = worth(outlook, chances, answer_value, rows)
    return tables


def safest(outlook: Outlook, answer_value: float) -> Indices:
    """The picks with the most expected worth: no exploring."""
    picks: Indices = worth(outlook, outlook.safe_chances, answer_value, slice(None)).argmax(1)
    return picks
