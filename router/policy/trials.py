"""Which models an audition should try next, by what knowing more of them is worth to the batch."""

import math
from dataclasses import dataclass, replace

import numpy as np

from router.policy.features import Floats
from router.policy.outlook import Outlook
from router.policy.ratings import TRUST

FIRST_ROUND = 8
LARGEST_ROUND = 48
MOST_TASKS = 400
LEAST_PANEL = 3  # fewer cannot outvote a wrong answer
LARGEST_PANEL = 8
SHARE_OF_BATCH = 0.2
SHARE_OF_BUDGET = 0.25

# One round seldom changes the leader by itself, so its worth is judged as a part of a longer run.
_LOOK_AHEAD = 3


@dataclass(frozen=True, slots=True)
class Survey:
    """The batch as a whole, by model. Worth is in good answers."""

    tasks: int
    answer_value: float
    chances: Floats
    costs: Floats  # USD a task; infinite for a model that is out of the running
    sds: Floats  # of the chances
    grading: float = 0.0  # USD an answer


def survey(outlook: Outlook, tasks: int, answer_value: float) -> Survey:
    """`outlook` covers a sample of the batch's `tasks`."""
    open_to = outlook.allowed.sum(0)
    shares = outlook.allowed / np.maximum(open_to, 1)
    chances = (shares * outlook.delivered(outlook.chances)).sum(0)
    slopes = (shares * outlook.chances * (1 - outlook.chances)).sum(0)
    costs = np.where(open_to > 0, (shares * outlook.costs).sum(0), np.inf)
    _, situations = next(outlook.blocks())
    _, _, own_sds = outlook.skills.logits(situations.vectors.mean(0, keepdims=True))
    return Survey(tasks, answer_value, chances, costs, slopes * own_sds[0])


def next_trial(state: Survey, done: int, allowance: float) -> tuple[int, list[int]] | None:
    """How many more tasks to try, and on which columns. None if it would not pay or fit `allowance`."""
    most = min(max(FIRST_ROUND, int(SHARE_OF_BATCH * state.tasks)), MOST_TASKS, state.tasks)
    size = min(max(FIRST_ROUND, min(done, LARGEST_ROUND)), most - done)
    running = np.flatnonzero(np.isfinite(state.costs)).tolist()
    if size <= 0 or len(running) < 2:
        return None
    prices = state.costs / state.answer_value
    worth = state.chances - prices
    leader = int(worth.argmax())
    prices += state.grading / state.answer_value  # of a try, which must be graded too
    horizon = min(_LOOK_AHEAD * max(size, done), most - done)
    learnable = state.sds**2 - _sds_after(state, horizon) ** 2
    gains = {
        column: (state.tasks - done - size)
        * _expected_upset(worth[leader] - worth[column], math.sqrt(learnable[column] + learnable[leader]))
        - horizon * prices[column]
        for column in running
        if column != leader
    }
    rivals = sorted(gains, key=gains.__getitem__, reverse=True)
    panel = [leader, *[column for column in rivals if gains[column] > 0][: LARGEST_PANEL - 1]]
    if len(panel) == 1 and done:
        return None
    referees = sorted(set(running) - set(panel), key=lambda column: -worth[column])
    panel += referees[: max(LEAST_PANEL - len(panel), 0)]
    # The first round always runs: the user asked for it, and its answers are worth seeing side by side.
    if done and sum(gains[column] for column in panel[1:] if gains[column] > 0) < horizon * sum(
        prices[column] for column in panel[1:] if gains[column] <= 0
    ):
        return None
    if (each := extra_cost(state, panel)) * size > allowance:
        size = int(allowance / each)
    return (size, panel) if size > 0 else None


def extra_cost(state: Survey, panel: list[int]) -> float:
    """For one task, over running it on the leader alone."""
    return float(state.costs[panel[1:]].sum()) + len(panel) * state.grading


def rehearse(state: Survey, allowance: float) -> tuple[int, float]:
    """The tasks and the extra cost of an audition that brings no surprises."""
    done, cost = 0, 0.0
    while trial := next_trial(state, done, allowance - cost):
        size, panel = trial
        done, cost = done + size, cost + size * extra_cost(state, panel)
        sds = state.sds.copy()
        sds[panel] = _sds_after(state, size)[panel]
        state = replace(state, sds=sds)
    return done, cost


def _sds_after(state: Survey, tasks: int) -> Floats:
    noise = np.maximum(state.chances * (1 - state.chances), 0.01) / TRUST["model"]
    return state.sds / np.sqrt(1 + tasks * state.sds**2 / noise)


def _expected_upset(gap: float, sd: float) -> float:
    """The mean gain from switching to a rival that trails by `gap`, once an error of `sd` is known."""
    z = gap / max(sd, 1e-9)
    return sd * (math.exp(-z * z / 2) / math.sqrt(2 * math.pi) - z * math.erfc(z / math.sqrt(2)) / 2)
