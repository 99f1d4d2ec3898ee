"""Easy tasks to the fast tier, hard ones to the strong, and the rest to the middle."""

import numpy as np

from router.policy.experts.experience import Situations
from router.policy.features import Floats

EASY, HARD = 0.3, 0.7
_BOUNDS = np.array([EASY + 1e-6, HARD - 1e-6], np.float32)
# For an easy, a middling and a hard task. Where its tier is empty, a task moves up before it moves down.
_PREFERENCES = np.array([[3.0, 2.0, 1.0], [1.0, 3.0, 2.0], [1.0, 2.0, 3.0]])


def scores(tasks: Situations) -> Floats:
    return _PREFERENCES.take(_BOUNDS.searchsorted(tasks.complexities), 0)
