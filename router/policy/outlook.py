"""What is expected of every model on every task of a plan, as task × model tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from router.policy.belief import Belief
from router.policy.cards import ModelCard
from router.policy.choice import Reading
from router.policy.demand import Demand
from router.policy.experts.experience import TYPES, Situations
from router.policy.features import Embed, Floats, Indices, Mask, featureless, pack, sigmoid, unpack
from router.policy.lineup import Field, Lineup
from router.policy.priors import answer_tokens
from router.policy.rules import Ruling

# A model needs this many ratings before a figure is put on its quality.
ENOUGH_RATINGS = 8
# In logits: a prompt unlike any that was rated leaves more doubt than this.
_TOO_UNSURE = 0.8


class Task(NamedTuple):
    """A demand that some model can serve, with what the rules made of it."""

    demand: Demand
    reading: Reading
    ruling: Ruling
    field: Field
    only: ModelCard | None  # the model that it is pinned or forced to


class Outlook:
    """`embed` is None where learning is off; every prompt then counts as an average one."""

    def __init__(self, tasks: Sequence[Task], lineup: Lineup, belief: Belief, embed: Embed | None) -> None:
        self.tasks, self.lineup, self.belief = tasks, lineup, belief
        self.rows: Indices = np.arange(len(tasks))
        numbers = np.array(
            [
                (
                    demand.input_tokens,
                    answer_tokens(reading.type, demand.input_tokens),
                    reading.complexity,
                    TYPES[reading.type],
                    demand.escalations if demand.pinned is None else 0,
                    field.rules_column,
                    *field.tier_columns,
                )
                for demand, reading, _, field, _ in tasks
            ]
        )
        input_tokens, answers = numbers[:, :2].T.astype(np.float32)
        indices = numbers[:, 3:].astype(np.intp)
        self.features = b"" if embed is None else pack([task.demand.text for task in tasks], embed)
        vectors = unpack(self.features, input_tokens) if self.features else featureless(input_tokens)
        self.situations = Situations(indices[:, 0], numbers[:, 2], vectors)
        self.escalations: Indices = indices[:, 1]
        self.any_escalations = bool(np.count_nonzero(self.escalations))
        self.rules_picks: Indices = indices[:, 2]
        self.tier_picks: Indices = indices[:, 3:]
        self.allowed: Mask = np.array([task.field.allowed for task in tasks])
        self.output_limits: Floats = np.array([task.field.output_limits for task in tasks])

        thinking = np.array([task.field.thinking_tokens for task in tasks])
        self.guessed_output: Floats = np.minimum(answers[:, None] + thinking, self.output_limits)
        self.habits = belief.usage.habits(lineup)
        read, written = self.habits.tokens(vectors, input_tokens, self.guessed_output)
        self.output_tokens: Floats = np.minimum(written, self.output_limits)
        self.costs: Floats = read * lineup.input_prices + self.output_tokens * lineup.output_prices

        self.skills = belief.quality.skills(lineup, self.habits)
        self.logits, self.logit_sds, self.own_sds = self.skills.logits(vectors)
        self.chances: Floats = sigmoid(self.logits)
        self.reliability: Floats | float = 1.0
        if belief.failure_rates:
            self.reliability = 1 - np.array([belief.failure_rates.get(name, 0) for name in lineup.names], "f")

    @cached_property
    def known(self) -> Mask:
        """Where there is evidence enough to state a chance."""
        return (self.skills.evidence >= ENOUGH_RATINGS) & (self.logit_sds < _TOO_UNSURE)

    @cached_property
    def strongest(self) -> Indices:
        """The model believed best on each task."""
        return self.best_by(self.logits)

    def narrow(self, affordable: Mask) -> None:
        """Closes the other models to each task. At least one of those open to it must remain."""
        self.allowed &= affordable

    def best_by(self, table: Floats) -> Indices:
        return np.where(self.allowed, table, -np.inf).argmax(1)


@dataclass(frozen=True, slots=True)
class Run:
    """What is expected of each task when it starts on the model picked for it, escalations included."""

    picks: Indices
    costs: Floats
    chances: Floats
