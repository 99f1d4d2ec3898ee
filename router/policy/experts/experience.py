"""What the experts that learn from rewards see of tasks, past and present."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, get_args

import numpy as np

from router.policy.cards import TIERS, Tier
from router.policy.choice import TaskType
from router.policy.features import Floats, Indices, unpack

KEPT = 1_000
TYPES: dict[TaskType, int] = {name: number for number, name in enumerate(get_args(TaskType))}
# Rewards are held as whole millionths, so that a correction and its reversal cancel exactly.
MILLIONTHS = 1_000_000


class Experience(NamedTuple):
    type: TaskType
    complexity: float
    input_tokens: int
    features: bytes
    tier: Tier
    reward: int


@dataclass(frozen=True, slots=True)
class Situations:
    types: Indices
    complexities: Floats
    vectors: Floats


@dataclass(frozen=True, slots=True)
class History:
    situations: Situations
    tiers: Indices
    rewards: Floats


def tabulate(experiences: Sequence[Experience]) -> History:
    lengths = np.array([each.input_tokens for each in experiences], np.float32)
    situations = Situations(
        np.array([TYPES[each.type] for each in experiences], np.intp),
        np.array([each.complexity for each in experiences]),
        unpack(b"".join([each.features for each in experiences]), lengths),
    )
    tiers = np.array([TIERS.index(each.tier) for each in experiences], np.intp)
    return History(situations, tiers, np.array([each.reward for each in experiences]) / MILLIONTHS)
