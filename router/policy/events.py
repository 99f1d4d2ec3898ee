"""The events that the learner's state is a fold over."""

from dataclasses import dataclass
from typing import Literal

from router.policy.choice import Context

Origin = Literal["person", "check", "model"]


@dataclass(frozen=True, slots=True)
class Verdict:
    correct: bool
    quality: int | None  # 1 to 5
    origin: Origin


@dataclass(frozen=True, slots=True)
class Finished:
    """An attempt ended. This says what it took, not whether its answer was right."""

    id: int  # of the decision
    model: str
    context: Context
    reward: float
    answered: bool  # False when it ended in an error
    input_tokens: int
    output_tokens: int


@dataclass(frozen=True, slots=True)
class Rated:
    """The verdict that counts for an attempt changed from `before` to `after`.

    `before` is None too where the earlier verdict came before the last reset.
    """

    id: int  # of the decision
    model: str
    context: Context
    before: Verdict | None
    after: Verdict | None
    correction: float  # added to the reward already applied


@dataclass(frozen=True, slots=True)
class Reset:
    """Forget everything learned so far."""


Event = Finished | Rated | Reset
