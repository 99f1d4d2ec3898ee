"""How many tokens a model will read and write, learned from the attempts that it has finished."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from router.policy.features import Floats, unpack
from router.policy.hierarchy import Prior, solve, tally
from router.policy.lineup import Lineup
from router.policy.topics import find_basis

KEPT_PER_MODEL = 256
_TOPICS = 8
# Added before taking logs: one token against five is no news, 100 against 500 is.
_PAD = 30.0
_NOISE = 0.6
_BORROWED_USES = 3
# Inputs: 1, length, digits, symbols, the topics, and last the log of the guessed output, which the evidence
# may thus overrule. The target is the log of the real count over the guessed one.
_PRIOR = Prior(
    shared_mean=(0.0,) * (5 + _TOPICS),
    shared_sd=(0.6, 0.4, 2.0, 2.0, *(2.0,) * _TOPICS, 0.6),
    own_sd=(0.7, 0.15, 0.5, 0.5, *(0.7,) * _TOPICS, 0.15),
)


class Use(NamedTuple):
    features: bytes
    guessed_input: int
    guessed_output: int
    input_tokens: int
    output_tokens: int


@dataclass(frozen=True, slots=True, eq=False)
class Habits:
    """Of the models of one lineup."""

    weights: Floats  # (reading, writing) × vector × model
    guess_weights: Floats  # (reading, writing) × 1 × model
    uncertainty: Floats  # the standard deviation of the log of each model's mean output
    verbosity: Floats  # the log of how much more each writes than the others, on the same prompts
    unheard: Floats  # near 1 for a model that has never answered, near 0 once it has

    def tokens(self, vectors: Floats, guessed_input: Floats, guessed_output: Floats) -> tuple[Floats, Floats]:
        """Expected input and output tokens, task × model."""
        padded = guessed_output + _PAD
        factors = np.exp(vectors @ self.weights + _log_guess(padded) * self.guess_weights)
        factors[0] *= guessed_input[:, None] + _PAD
        factors[1] *= padded
        tokens = np.maximum(factors - _PAD, 1)
        return tokens[0], tokens[1]


class Usage:
    def __init__(self, uses: Mapping[str, Sequence[Use]]) -> None:
        self._rows = {name: row for row, name in enumerate(uses)}
        every = [use for group in uses.values() for use in group]
        features, *columns = zip(*every, strict=True) if every else [()] * len(Use._fields)
        counts = np.array(columns, np.float32)
        vectors = unpack(b"".join(features), counts[0])
        guessed_input, guessed_output, real_input, real_output = counts + _PAD
        self._basis = find_basis(vectors, _TOPICS)
        inputs = np.column_stack([vectors @ self._basis, _log_guess(guessed_output)])
        # The last row stands for every model that has not run yet.
        bounds = [0, *accumulate(map(len, uses.values())), len(every)]
        reading, _ = _learn(inputs, guessed_input, real_input, bounds)
        writing, self._uncertainty = _learn(inputs, guessed_output, real_output, bounds)
        self._weights = np.array([reading.T, writing.T], np.float32)
        self._unheard = 1 / (1 + 3 * np.diff(bounds))
        self._habits: tuple[Lineup, Habits] | None = None

    def habits(self, lineup: Lineup) -> Habits:
        known = self._habits
        if known is None or known[0] is not lineup:
            rows = [self._rows.get(name, -1) for name in lineup.names]
            weights = self._weights[:, :, rows]
            habits = Habits(
                self._basis @ weights[:, :-1],
                weights[:, -1:],
                self._uncertainty[rows],
                weights[1, 0] - self._weights[1, 0, -1],
                self._unheard[rows],
            )
            known = self._habits = lineup, habits
        return known[1]


def _log_guess(padded_output: Floats) -> Floats:
    return np.log(padded_output / 300)


def _learn(inputs: Floats, guessed: Floats, real: Floats, bounds: list[int]) -> tuple[Floats, Floats]:
    """Each model's weights for log(real / guessed), and the uncertainty of its level."""
    models = len(bounds) - 1
    owners = np.repeat(np.arange(models), np.diff(bounds))
    grams, moments = tally(inputs, np.full(len(inputs), _NOISE**-2), np.log(real / guessed), bounds)
    posterior = solve(_PRIOR, np.empty((models, 0)), grams, moments)
    weights = posterior.weights.copy()
    if len(inputs):
        # A fit to logs gives medians, and a bill is a sum: scale each model to the total that it really used.
        fitted = guessed * np.exp(np.vecdot(inputs, weights[owners]))
        used = np.bincount(owners, real, models) + _BORROWED_USES * real.mean()
        weights[:, 0] += np.log(used / (np.bincount(owners, fitted, models) + _BORROWED_USES * fitted.mean()))
    return weights, np.sqrt(posterior.covariances[:, 0, 0])
