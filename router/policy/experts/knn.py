"""The tier with the best mean reward among the nearest experiences."""

import numpy as np

from router.policy.cards import TIERS
from router.policy.experts.experience import History, Situations
from router.policy.features import Floats

NEIGHBOURS = 5
_DIMENSIONS = 64  # the embedding is trained so that its first numbers can stand alone
_REMEMBERED = 512
_ROWS_AT_ONCE = 256
_UNSEEN = -10.0


class Knn:
    def __init__(self, history: History) -> None:
        vectors = history.situations.vectors[-_REMEMBERED:, :_DIMENSIONS]
        self._opposites = np.ascontiguousarray(-vectors.T / np.linalg.norm(vectors, axis=1))
        pulled = np.eye(len(TIERS))[history.tiers]
        # Summed over the neighbours, these give each tier's pulls and its total reward.
        outcomes = [pulled + 1e-12, pulled * (history.rewards[:, None] - _UNSEEN)]
        self._outcomes = np.array(outcomes)[:, -_REMEMBERED:].copy()
        self._ones = np.ones(min(NEIGHBOURS, len(vectors)))

    def scores(self, tasks: Situations) -> Floats:
        """A tier that none of the neighbours used scores 0, below any that one did."""
        means = np.zeros((len(tasks.vectors), len(TIERS)))
        if count := len(self._ones):
            for start in range(0, len(means), _ROWS_AT_ONCE):
                rows = slice(start, start + _ROWS_AT_ONCE)
                distances = tasks.vectors[rows, :_DIMENSIONS] @ self._opposites
                sums = self._ones @ self._outcomes.take(distances.argpartition(count - 1)[:, :count], 1)
                means[rows] = sums[1] / sums[0]
        return means
