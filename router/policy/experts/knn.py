"""The tier with the best mean reward among the nearest experiences."""

import numpy as np

from router.policy.cards import TIERS
from router.policy.experts.experience import History, Situations
from router.policy.features import Floats

NEIGHBOURS = 5
_DIMENSIONS = 64  # the embedding is trained so that its first numbers can stand alone
_ROWS_AT_ONCE = 256
_UNSEEN = -10.0


class Knn:
    def __init__(self, history: History) -> None:
        vectors = history.situations.vectors[:, :_DIMENSIONS]
        self._opposites = np.ascontiguousarray(-vectors.T / np.linalg.norm(vectors, axis=1))
        pulled = np.eye(len(TIERS))[history.tiers]
        self._outcomes = np.hstack([pulled, pulled * (history.rewards[:, None] - _UNSEEN)])

    def scores(self, tasks: Situations) -> Floats:
        """A tier that none of the neighbours used scores 0, below any that one did."""
        sums = np.zeros((len(tasks.vectors), 2 * len(TIERS)))
        if count := min(NEIGHBOURS, len(self._outcomes)):
            for start in range(0, len(sums), _ROWS_AT_ONCE):
                rows = slice(start, start + _ROWS_AT_ONCE)
                distances = tasks.vectors[rows, :_DIMENSIONS] @ self._opposites
                sums[rows] = self._outcomes.take(distances.argpartition(count - 1)[:, :count], 0).sum(1)
        return sums[:, len(TIERS) :] / np.maximum(sums[:, : len(TIERS)], 1)
