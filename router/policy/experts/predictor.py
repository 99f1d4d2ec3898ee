"""The model most worth its price, with the benefit of the doubt for those that are little known."""

import numpy as np

from router.policy.features import Floats, Indices, sigmoid
from router.policy.outlook import Outlook

OPTIMISM = 0.75  # standard deviations
# A try uses up one of a task's few, which is worth this share of a good answer.
_PRICE_OF_A_TRY = 1 / 80


def worth(outlook: Outlook, chances: Floats, answer_value: float) -> Floats:
    """In good answers; minus infinity for a model that is not open to the task."""
    good = outlook.delivered(chances)
    table = good - outlook.costs / answer_value
    if outlook.any_escalations:
        # A miss that a check catches is not final, so what counts is the price per good answer.
        table = np.where(outlook.escalations[:, None] > 0, per_try(good, outlook.costs, answer_value), table)
    return table + outlook.barred


def per_try(chances: Floats, costs: Floats, answer_value: float) -> Floats:
    """Good answers per unit of spending, scaled so that a free model scores its chance."""
    return chances / (1 + costs / (_PRICE_OF_A_TRY * answer_value))


def hope(outlook: Outlook, answer_value: float, optimism: Floats) -> Floats:
    """For each `optimism`, the worth of every model if it is that many standard deviations better."""
    doubt = outlook.own_sds + outlook.skills.novelty
    return worth(outlook, sigmoid(outlook.logits + optimism[:, None, None] * doubt), answer_value)


def safest(outlook: Outlook, answer_value: float) -> Indices:
    """The picks with the most expected worth: no exploring."""
    return worth(outlook, outlook.chances, answer_value).argmax(1)
