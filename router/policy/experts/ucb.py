"""The best upper bound on the reward, per type and tier."""

import numpy as np

from router.policy.cards import TIERS
from router.policy.experts.experience import TYPES, History, Situations
from router.policy.features import Floats

_UNTRIED = 100.0
_ROTATIONS = np.array([np.roll([2e-9, 1e-9, 0.0], turn) for turn in range(len(TIERS))])


class Ucb:
    def __init__(self, history: History) -> None:
        arms = history.situations.types * len(TIERS) + history.tiers
        pulls = np.bincount(arms, minlength=len(TYPES) * len(TIERS)).reshape(-1, len(TIERS))
        totals = np.bincount(arms, history.rewards, pulls.size).reshape(pulls.shape)
        some = np.maximum(pulls, 1)
        bounds = totals / some + np.sqrt(2 * np.log(some.sum(1, keepdims=True)) / some)
        self._bounds = np.where(pulls > 0, bounds, _UNTRIED)

    def scores(self, tasks: Situations, turn: int) -> Floats:
        """Ties go to a different tier on each turn, and each task is a turn."""
        turns = np.arange(turn, turn + len(tasks.types))
        bounds: Floats = self._bounds.take(tasks.types, 0) + _ROTATIONS.take(turns, 0, mode="wrap")
        return bounds
