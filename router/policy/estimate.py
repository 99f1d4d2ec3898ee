"""What a whole plan will cost and how good it will be, with 90% intervals."""

import math

import numpy as np

from router.policy.choice import Estimate
from router.policy.outlook import Outlook, Run

_Z = 1.645
# Standard deviations of logs: one answer's length about its mean, and what a new batch may differ by.
_ANSWER_SPREAD = 0.7
_BATCH_SPREAD = 0.05
_INPUT_SHARE_OF_DOUBT = 0.25
_KNOWN_SHARE = 0.8


def cost_range(outlook: Outlook, run: Run) -> tuple[float, float, float]:
    """The expected cost, then the ends of its interval."""
    cost = float(run.costs.sum(dtype=np.float64))
    if not cost:
        return 0.0, 0.0, 0.0
    rows, picks, prices = outlook.rows, run.picks, outlook.lineup.output_prices[run.picks]
    first = outlook.costs[rows, picks]
    writing, escalating = outlook.output_tokens[rows, picks] * prices, run.costs - first
    unsure = writing + escalating + _INPUT_SHARE_OF_DOUBT * (first - writing)
    # Errors about models' habits do not average out over tasks; those about single answers do.
    systematic = unsure @ outlook.habits.uncertainty[picks]
    noise = _ANSWER_SPREAD * np.linalg.norm(unsure)
    factor = math.exp(_Z * math.hypot(systematic / cost, noise / cost, _BATCH_SPREAD))
    headroom = float((outlook.output_limits[rows, picks] * prices - writing).sum(dtype=np.float64))
    ceiling = math.inf if outlook.any_escalations else 1.5 * cost + headroom
    return cost, cost / factor, min(cost * factor, ceiling)


def estimate(outlook: Outlook, run: Run, answer_value: float | None = None) -> Estimate:
    rows, picks, names = outlook.rows, run.picks, outlook.lineup.names
    counts = np.bincount(picks, minlength=len(names))
    shares = {
        names[column]: int(counts[column]) for column in np.argsort(-counts, kind="stable") if counts[column]
    }
    costs = cost_range(outlook, run)
    if outlook.known[rows, picks].mean() < _KNOWN_SHARE:
        return Estimate(*costs, None, None, None, shares, answer_value)
    quality = float(run.chances.mean(dtype=np.float64))
    variances = run.chances * (1 - run.chances)
    by_model = np.bincount(picks, variances * outlook.logit_sds[rows, picks])
    margin = _Z * math.sqrt(by_model @ by_model + variances.sum()) / len(rows)
    return Estimate(
        *costs, quality, max(quality - margin, 0.0), min(quality + margin, 1.0), shares, answer_value
    )
