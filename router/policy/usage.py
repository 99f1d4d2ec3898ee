"""How many tokens a model will read and write, learned from the attempts that it has finished."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from router.policy.features import Floats, log_length, unpack
from router.policy.hierarchy import Prior, solve, tally
from router.policy.lineup import Lineup
from router.policy.topics import find_topics

KEPT_PER_MODEL = 256
_TOPICS = 8
_TOPIC_SAMPLE = 512
# Added before taking logs: one token against five is no news, 100 against 500 is.
_PAD = 20.0
_NOISE = 0.6
# Inputs: 1, the prompt's log length, the log of the guessed output, the topics.
# Targets: the logs of the real output and input over the guessed.
_PRIOR = Prior(
    shared_mean=(0.0,) * (3 + _TOPICS),
    shared_sd=(0.8, 0.4, 0.6, *(3.0,) * _TOPICS),
    own_sd=(0.7, 0.2, 0.2, *(1.0,) * _TOPICS),
)


class Use(NamedTuple):
    features: bytes
    guessed_input: int
    guessed_output: int
    input_tokens: int
    output_tokens: int


@dataclass(frozen=True, slots=True)
class _Fit:
    output_weights: Floats  # input × model
    input_weights: Floats
    verbosity: Floats
    uncertainty: Floats


class Usage:
    def __init__(self, uses: Mapping[str, Sequence[Use]]) -> None:
        self._rows = {name: row for row, name in enumerate(uses)}
        every = [use for group in uses.values() for use in group]
        vectors = unpack(b"".join([use.features for use in every]))
        counts = np.array([use[1:] for use in every], np.float32).reshape(-1, 4)
        guessed_input, guessed_output, real_input, real_output = counts.T
        self._topics = find_topics(vectors[:: 1 + len(every) // _TOPIC_SAMPLE], _TOPICS)
        inputs = np.column_stack(
            [
                np.ones(len(every)),
                log_length(guessed_input),
                log_length(guessed_output),
                self._topics.of(vectors),
            ]
        )
        # The last row stands for every model that has not run yet.
        bounds = [0, *accumulate(map(len, uses.values())), len(every)]
        self._output, self.uncertainty = _learn(inputs, guessed_output + _PAD, real_output + _PAD, bounds)
        self._input, _ = _learn(inputs, guessed_input + _PAD, real_input + _PAD, bounds)
        self._fits: dict[Lineup, _Fit] = {}

    def tokens(
        self, lineup: Lineup, vectors: Floats, input_tokens: Floats, guessed_output: Floats
    ) -> tuple[Floats, Floats]:
        """Expected input and output tokens, task × model."""
        fit = self._fit(lineup)
        inputs = np.empty((len(vectors), 3 + _TOPICS), np.float32)
        inputs[:, 0], inputs[:, 1], inputs[:, 2] = 1, log_length(input_tokens), 0
        inputs[:, 3:] = self._topics.of(vectors)
        guesses = log_length(guessed_output)
        read = np.exp(inputs @ fit.input_weights + guesses * fit.input_weights[2])
        written = np.exp(inputs @ fit.output_weights + guesses * fit.output_weights[2])
        return (
            np.maximum(read * (input_tokens + _PAD)[:, None] - _PAD, 1),
            np.maximum(written * (guessed_output + _PAD) - _PAD, 1),
        )

    def verbosity(self, lineup: Lineup) -> Floats:
        """The log of how much more each model writes than others do on the same prompts."""
        return self._fit(lineup).verbosity

    def uncertainty_of(self, lineup: Lineup) -> Floats:
        """The standard deviation of the log of each model's mean output."""
        return self._fit(lineup).uncertainty

    def _fit(self, lineup: Lineup) -> _Fit:
        if (fit := self._fits.get(lineup)) is None:
            rows = [self._rows.get(name, -1) for name in lineup.names]
            output = self._output[rows]
            fit = _Fit(
                output.T.astype(np.float32),
                self._input[rows].T.astype(np.float32),
                output[:, 0] - self._output[-1, 0],
                self.uncertainty[rows],
            )
            self._fits = {lineup: fit}
        return fit


def _learn(inputs: Floats, guessed: Floats, real: Floats, bounds: list[int]) -> tuple[Floats, Floats]:
    """Each model's weights for log(real / guessed), and the uncertainty of its level."""
    models = len(bounds) - 1
    owners = np.repeat(np.arange(models), np.diff(bounds))
    grams, moments = tally(inputs, np.full(len(inputs), _NOISE**-2), np.log(real / guessed), bounds)
    posterior = solve(_PRIOR, np.empty((models, 0)), grams, moments)
    weights = posterior.weights.copy()
    # A fit to logs gives medians, and a bill is a sum: scale each model to the total that it really used.
    fitted = guessed * np.exp(np.vecdot(inputs, weights[owners]))
    if len(inputs):
        borrowed = 3 / len(inputs)
        used = np.bincount(owners, real, models) + borrowed * real.sum()
        weights[:, 0] += np.log(used / (np.bincount(owners, fitted, models) + borrowed * fitted.sum()))
    return weights, np.sqrt(posterior.covariances[:, 0, 0])
