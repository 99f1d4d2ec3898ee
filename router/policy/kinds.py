"""Kinds of task: the tag that a model needs for each, and what counts towards its score."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

TAGS = ("reasoning", "coding", "long_context", "fast", "unstable")
TRAITS = (*TAGS, "strength", "speed", "cost", "context_window")
COMMON_ADJUSTMENTS = {"fast": -2.0, "unstable": -4.0}


@dataclass(frozen=True, slots=True)
class Kind:
    """`gate` and the keys of both tables name fields of `ModelCard`. Tags count 1 or 0.

    `adjustments` add to the common ones, or replace them.
    """

    name: str
    gate: str | None
    weights: Mapping[str, float]
    adjustments: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_-]{0,59}", self.name):
            raise ValueError(f"A kind's name is up to 60 lower-case letters, digits, - and _: {self.name!r}")
        if self.gate is not None and self.gate not in TAGS:
            raise ValueError(f"The gate of {self.name} must be one of {', '.join(TAGS)}.")
        for table, allowed in ((self.weights, TRAITS), (self.adjustments, TAGS)):
            for key, amount in table.items():
                if key not in allowed or not math.isfinite(amount):
                    raise ValueError(f"{self.name}: {key} must be a number, for one of {', '.join(allowed)}.")


GENERAL = Kind("general", None, {"strength": 2, "speed": 0.6, "cost": 0.3, "coding": 0.3}, {"reasoning": -2})

BUILTIN_KINDS: Mapping[str, Kind] = {
    kind.name: kind
    for kind in (
        Kind(
            "reasoning", "reasoning", {"reasoning": 3, "strength": 2, "coding": 0.3, "context_window": 4e-6}
        ),
        Kind("coding", "coding", {"coding": 3, "strength": 2.5, "long_context": 0.3}, {"reasoning": -0.5}),
        Kind("longcontext", "long_context", {"context_window": 2e-5, "strength": 0.5, "coding": 0.3}),
        Kind("fast", None, {"speed": 3, "cost": 1.5, "strength": 0.3}, {"fast": 0}),
        GENERAL,
    )
}
