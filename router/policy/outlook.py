"""What is expected of every model on every task of a plan, as task × model tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from router.policy.belief import Belief
from router.policy.cards import ModelCard
from router.policy.choice import Reading
from router.policy.demand import Demand
from router.policy.experts.experience import TYPES, Situations
from router.policy.features import (
    BLOCK,
    PACKED_BYTES,
    Embed,
    Floats,
    Indices,
    Mask,
    featureless,
    pack,
    sigmoid,
    unpack,
)
from router.policy.lineup import Field, Lineup
from router.policy.priors import answer_tokens
from router.policy.quality import ENOUGH_RATINGS
from router.policy.rules import Ruling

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
        self._row_starts = self.rows * len(lineup.names)
        amounts = np.array(
            [
                (demand.input_tokens, answer_tokens(reading.type, demand), reading.complexity)
                for demand, reading, *_ in tasks
            ],
            np.float32,
        )
        indices = np.array(
            [
                (
                    TYPES[reading.type],
                    0 if only else demand.escalations,
                    field.rules_column,
                    *field.tier_columns,
                )
                for demand, reading, _, field, only in tasks
            ]
        )
        self._amounts, self._types = amounts, indices[:, 0]
        self.features = b"" if embed is None else pack([task.demand.text for task in tasks], embed)
        self._first_block = self._situations(0)
        self.escalations: Indices = indices[:, 1]
        self.any_escalations = any(task.demand.escalations for task in tasks)
        self.rules_picks: Indices = indices[:, 2]
        self.tier_picks: Indices = indices[:, 3:]

        self.habits = belief.usage.habits(lineup)
        self.skills = belief.quality.skills(lineup, self.habits)
        tables = np.empty((8, len(tasks), len(lineup.names)), np.float32)
        for rows, situations in self.blocks():
            self._fill(tables[:, rows], rows, situations.vectors)
        # 0 where the model is open to the task, and minus infinity where it is not.
        self.barred: Floats = tables[0]
        self.output_limits: Floats = tables[1]
        self.guessed_output: Floats = tables[2]
        self.output_tokens: Floats = tables[3]
        self.costs: Floats = tables[4]
        self.logits: Floats = tables[5]
        self.logit_sds: Floats = tables[6]
        self.own_sds: Floats = tables[7]
        self.chances: Floats = sigmoid(self.logits)
        # Where there is evidence enough to state a chance.
        self.known: Mask = (self.skills.evidence >= ENOUGH_RATINGS) & (self.logit_sds < _TOO_UNSURE)
        self.reliability: Floats | None = None  # while no model has lately ended in errors
        if belief.failure_rates:
            rates = [belief.failure_rates.get(name, 0) for name in lineup.names]
            self.reliability = 1 - np.array(rates, np.float32)

    def blocks(self) -> Iterator[tuple[slice, Situations]]:
        """A block of tasks at a time: the vectors of a whole big batch would not fit in memory."""
        for start in range(0, len(self.tasks), BLOCK):
            yield slice(start, start + BLOCK), self._situations(start) if start else self._first_block

    def _situations(self, start: int) -> Situations:
        amounts = self._amounts[start : start + BLOCK]
        packed = self.features[start * PACKED_BYTES : (start + BLOCK) * PACKED_BYTES]
        vectors = unpack(packed, amounts[:, 0]) if packed else featureless(amounts[:, 0])
        return Situations(self._types[start : start + BLOCK], amounts[:, 2], vectors)

    def _fill(self, tables: Floats, rows: slice, vectors: Floats) -> None:
        amounts, lineup = self._amounts[rows], self.lineup
        fields = np.array([task.field.table for task in self.tasks[rows]])
        limits = fields[:, 1]
        guessed = np.minimum(amounts[:, 1:2] + fields[:, 2], limits)
        read, written = self.habits.tokens(vectors, amounts[:, 0], guessed)
        written = np.minimum(written, limits)
        costs = read * lineup.input_prices + written * lineup.output_prices
        tables[:] = fields[:, 0], limits, guessed, written, costs, *self.skills.logits(vectors)

    @cached_property
    def safe_chances(self) -> Floats:
        """Those that a whole batch may be staked on."""
        unproven = self.skills.unproven
        return sigmoid(self.logits - unproven) if unproven.any() else self.chances

    @cached_property
    def worst_costs(self) -> Floats:
        """About what each call would reserve."""
        demands = (task.demand for task in self.tasks)
        sizes = [max(len(each.text.encode(errors="replace")), 4 * each.input_tokens) for each in demands]
        reading = np.array(sizes, np.float32)[:, None] * self.lineup.input_prices
        return reading + self.output_limits * self.lineup.output_prices

    @property
    def allowed(self) -> Mask:
        return np.isfinite(self.barred)

    def cells(self, picks: Indices) -> Indices:
        """Where a table's `take` finds each task's pick. The last axis of `picks` runs over the tasks."""
        return self._row_starts + picks

    def delivered(self, chances: Floats) -> Floats:
        """The chances that an answer is good and that it arrives."""
        return chances if self.reliability is None else chances * self.reliability

    def best_by(self, table: Floats) -> Indices:
        picks: Indices = (table + self.barred).argmax(1)
        return picks


@dataclass(frozen=True, slots=True)
class Run:
    """What is expected of each task when it starts on the model picked for it, escalations included."""

    picks: Indices
    costs: Floats
    chances: Floats
