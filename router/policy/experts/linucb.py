"""A linear model of the reward for each tier, plus a bonus where it is unsure."""

import numpy as np

from router.policy.cards import TIERS
from router.policy.experts.experience import TYPES, History, Situations
from router.policy.features import LENGTH, Floats

_BONUS = 0.5
_WIDTH = len(TYPES) + 3
# A type's row: its indicator and the constant. Complexity and length fill the last two places.
_BY_TYPE = np.hstack([np.eye(len(TYPES)), np.ones((len(TYPES), 1)), np.zeros((len(TYPES), 2))])


class LinUcb:
    def __init__(self, history: History) -> None:
        inputs = _inputs(history.situations)
        by_tier = (history.tiers == np.arange(len(TIERS))[:, None])[:, None, :] * inputs.T
        self._inverses = np.linalg.inv(by_tier @ inputs + np.eye(_WIDTH))
        self._weights = np.matvec(self._inverses, by_tier @ history.rewards).T

    def scores(self, tasks: Situations) -> Floats:
        inputs = _inputs(tasks)
        bounds: Floats = (
            inputs @ self._weights + _BONUS * np.sqrt(np.vecdot(inputs @ self._inverses, inputs)).T
        )
        return bounds


def _inputs(tasks: Situations) -> Floats:
    inputs = _BY_TYPE.take(tasks.types, 0)
    inputs[:, -2], inputs[:, -1] = tasks.complexities, tasks.vectors[:, LENGTH] / 4
    return inputs
