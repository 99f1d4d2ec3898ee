"""The few directions along which the prompts seen so far differ most."""

from dataclasses import dataclass

import numpy as np

from router.policy.features import DIMENSIONS, Floats

_SWEEPS = 3
# The legacy generator's stream never changes, so the same prompts give the same topics on every version.
_START = np.random.RandomState(0).standard_normal((DIMENSIONS, 32)).astype(np.float32)


@dataclass(frozen=True, slots=True)
class Topics:
    axes: Floats  # one column a topic
    centre: Floats  # of the prompts, along those axes

    def of(self, vectors: Floats) -> Floats:
        return vectors @ self.axes - self.centre


def find_topics(vectors: Floats, count: int) -> Topics:
    """Principal components, by subspace iteration. Those that the prompts do not span are zero."""
    if len(vectors) < 2:
        return Topics(np.zeros((DIMENSIONS, count), np.float32), np.zeros(count, np.float32))
    mean = vectors.mean(0)
    centred = vectors - mean
    axes = _START[:, : count + 4]
    for _ in range(_SWEEPS):
        axes = np.linalg.qr(centred.T @ (centred @ axes)).Q
    along = centred @ axes
    variances, rotation = np.linalg.eigh(along.T @ along / len(vectors))
    axes = (axes @ rotation * (variances > 1e-6))[:, : -count - 1 : -1].astype(np.float32)
    return Topics(axes, mean @ axes)
