"""How many tokens a model will read and write, learned from the attempts that it has finished."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from router.policy.features import CONSTANT, EMBEDDED, LENGTH, WIDTH, Floats, unpack
from router.policy.hierarchy import Prior, solve, tally
from router.policy.lineup import Lineup
from router.policy.topics import find_basis

KEPT_PER_MODEL = 256
_TOPICS = 8
# Added before taking logs: one token against five is no news, 100 against 500 is.
_PAD = 35.0
_NOISE = 0.6
_VERBOSITY_SPREAD = 0.6  # between models, until some have been heard
_BORROWED_USES = 1
_EARLY_DAYS = 200  # attempts
# A count further than this factor above its guess is believed only if so many answers reach it.
_FREAK_READING, _FREAK_WRITING, _WITNESSES = 3.0, 8.0, 3
# How far, in standard deviations, a prompt lies from those seen where it begins to be strange, and wholly is.
_STRANGE, _ALIEN = 3.0, 5.0
_LEAST_SPREAD = 0.04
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
    usual_guess: float
    familiarity: Floats  # times a prompt's vector: 1 or more if it is like those seen, 0 or less if not
    uncertainty: Floats  # the standard deviation of the log of each model's mean output
    verbosity: Floats  # the log of how much more each writes than the others, on the same prompts
    verbosity_sd: Floats
    newcomers: Floats  # 1 for a model that did not run in the router's early days
    longest: float  # the log length of the longest prompt seen: trends are not carried beyond it
    attempts: int  # that have finished, up to a few thousand

    def tokens(self, vectors: Floats, guessed_input: Floats, guessed_output: Floats) -> tuple[Floats, Floats]:
        """Expected input and output tokens, task × model."""
        padded = guessed_output + _PAD
        within = vectors.copy()
        within[:, LENGTH] = np.minimum(vectors[:, LENGTH], self.longest)
        logs = within @ self.weights + np.log(padded / self.usual_guess) * self.guess_weights
        familiarity = vectors @ self.familiarity
        if familiarity.min() < 1:
            # Short answers to other prompts are no promise for these, and a low quote skips a confirmation.
            logs = np.maximum(logs, logs * np.clip(familiarity, 0, 1)[:, None])
        factors = np.exp(logs)
        factors[0] *= guessed_input[:, None] + _PAD
        factors[1] *= padded
        tokens = np.maximum(factors - _PAD, 1)
        return tokens[0], tokens[1]


class Usage:
    def __init__(self, uses: Mapping[str, Sequence[Use]], debuts: Mapping[str, int], attempts: int) -> None:
        self._debuts = debuts
        self._rows = {name: row for row, name in enumerate(uses)}
        every = [use for group in uses.values() for use in group]
        features, *columns = zip(*every, strict=True) if every else [()] * len(Use._fields)
        counts = np.array(columns, np.float32)
        vectors = unpack(b"".join(features), counts[0])
        guessed_input, guessed_output, real_input, real_output = counts + _PAD
        self._basis = find_basis(vectors, _TOPICS)
        self._familiarity = _familiarity(vectors)
        self._usual_guess = float(guessed_output.mean()) if every else 1.0
        inputs = np.column_stack([vectors @ self._basis, np.log(guessed_output / self._usual_guess)])
        # The last row stands for every model that has not run yet.
        bounds = [0, *accumulate(map(len, uses.values())), len(every)]
        reading, _ = _learn(inputs, guessed_input, real_input, bounds, _FREAK_READING)
        writing, self._uncertainty = _learn(inputs, guessed_output, real_output, bounds, _FREAK_WRITING)
        self._weights = np.array([reading.T, writing.T], np.float32)
        self._counts = np.diff(bounds)
        # The guess may be wrong for the models seen so far, and still right that an untried one thinks long.
        self._weights[:, -1, -1] = 0
        self._longest, self._attempts = float(vectors[:, LENGTH].max(initial=-3)), attempts
        heard = writing[:-1, 0] - writing[-1, 0]
        self._verbosity = np.append(heard, 0)
        self._spread = (heard @ heard + 2 * _VERBOSITY_SPREAD**2) / (len(heard) + 2)
        self._habits: tuple[Lineup, Habits] | None = None

    def habits(self, lineup: Lineup) -> Habits:
        known = self._habits
        if known is None or known[0] is not lineup:
            rows = [self._rows.get(name, -1) for name in lineup.names]
            weights = self._weights[:, :, rows]
            habits = Habits(
                self._basis @ weights[:, :-1],
                weights[:, -1:],
                self._usual_guess,
                self._familiarity,
                self._uncertainty[rows],
                self._verbosity[rows],
                (1 / self._spread + self._counts[rows] / _NOISE**2) ** -0.5,
                np.array(
                    [self._debuts.get(name, self._attempts) > _EARLY_DAYS for name in lineup.names], "f"
                ),
                self._longest,
                self._attempts,
            )
            known = self._habits = lineup, habits
        return known[1]


def _familiarity(vectors: Floats) -> Floats:
    """Goes by how well a prompt points the way that those seen do on the whole."""
    weights = np.zeros(WIDTH, np.float32)
    weights[CONSTANT] = 1
    if len(vectors):
        usual = vectors[:, :EMBEDDED].mean(0)
        usual /= np.linalg.norm(usual) + 1e-9
        likeness = vectors[:, :EMBEDDED] @ usual
        spread = max(float(likeness.std()), _LEAST_SPREAD)
        weights[:EMBEDDED], weights[CONSTANT] = usual / spread, _ALIEN - likeness.mean() / spread
        weights /= _ALIEN - _STRANGE
    return weights


def _without_freaks(ratios: Floats, freak: float) -> Floats:
    """One runaway answer must not multiply every later quote."""
    witnessed = np.partition(ratios, -_WITNESSES)[-_WITNESSES] if len(ratios) >= _WITNESSES else 0
    return np.minimum(ratios, max(freak, witnessed))


def _learn(
    inputs: Floats, guessed: Floats, real: Floats, bounds: list[int], freak: float
) -> tuple[Floats, Floats]:
    """Each model's weights for log(real / guessed), and the uncertainty of its level."""
    models = len(bounds) - 1
    owners = np.repeat(np.arange(models), np.diff(bounds))
    real = guessed * _without_freaks(real / guessed, freak)
    grams, moments = tally(inputs, np.full(len(inputs), _NOISE**-2), np.log(real / guessed), bounds)
    posterior = solve(_PRIOR, np.empty((models, 0)), grams, moments)
    weights = posterior.weights.copy()
    if len(inputs):
        # A fit to logs gives medians, and a bill is a sum: scale each model to the total that it really used.
        fitted = guessed * np.exp(np.vecdot(inputs, weights[owners]))
        used = np.bincount(owners, real, models) + _BORROWED_USES * real.mean()
        weights[:, 0] += np.log(used / (np.bincount(owners, fitted, models) + _BORROWED_USES * fitted.mean()))
    return weights, np.sqrt(posterior.covariances[:, 0, 0])
