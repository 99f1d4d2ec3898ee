"""The chance of a good answer, learned from verdicts alone: a hierarchical logistic regression.

The full fit is redone only as the ratings grow by a step. The few since then enter by one Newton step from
it, so every rating counts at once, and the result still depends only on the set of ratings.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from router.policy.features import Floats, Indices, log_length, sigmoid, unpack
from router.policy.hierarchy import Posterior, Prior, solve, tally
from router.policy.lineup import Lineup
from router.policy.ratings import TRUST, Rating
from router.policy.topics import find_topics

_TOPICS = 8
_INPUTS = 2 + _TOPICS
# In logits. Inputs: 1, the prompt's log length, the topics. Traits: standing, verbosity.
_PRIOR = Prior(
    shared_mean=(1.0, 0.0, *(0.0,) * _TOPICS, 0.3, 0.15),
    shared_sd=(1.0, 0.4, *(3.0,) * _TOPICS, 0.15, 0.1),
    own_sd=(0.45, 0.15, *(0.8,) * _TOPICS),
)
HALF_LIFE = 3_000  # ratings
_NEWTON_STEPS = 4
_LONGEST_STEP = 64
# In standard deviations: how far a model's recent record must be from its earlier one to count as a change.
_CHANGE = 4.5
_LEFT_AFTER_CHANGE = 0.02


def settled_count(ratings: int) -> int:
    """How many of the ratings the full fit covers."""
    step = min(1 << (ratings // 32).bit_length(), _LONGEST_STEP)
    return ratings - ratings % step


@dataclass(frozen=True, slots=True)
class Chances:
    """Task × model, in logits."""

    mean: Floats
    sd: Floats


class FullFit:
    def __init__(self, ratings: list[Rating], complaint_weights: Mapping[str, float]) -> None:
        self.ratings, self.complaint_weights = ratings, complaint_weights
        self.standings = {rating.model: rating.standing for rating in ratings}
        self.rows = {name: row for row, name in enumerate(self.standings)}
        owners = np.array([self.rows[rating.model] for rating in ratings], np.intp)
        order = np.argsort(owners, kind="stable")
        vectors = unpack(b"".join([rating.features for rating in ratings]))
        self._topics = find_topics(vectors, _TOPICS)
        inputs = self.inputs(vectors, np.array([rating.input_tokens for rating in ratings]))[order]
        scores = np.array([rating.score for rating in ratings])[order]
        fading = 0.5 ** (np.arange(len(ratings))[::-1] / HALF_LIFE)
        trust = (np.array([self.trust(rating) for rating in ratings]) * fading)[order]
        owners = owners[order]
        bounds = np.searchsorted(owners, np.arange(len(self.rows) + 1)).tolist()

        logits = self._converge(inputs, scores, trust, owners, bounds)
        if (kept := _since_last_change(sigmoid(logits), scores, trust, bounds)).min(initial=1) < 1:
            trust *= kept
            self._converge(inputs, scores, trust, owners, bounds)
        self.evidence = np.bincount(owners, trust, len(self.rows))

    def inputs(self, vectors: Floats, input_tokens: Floats) -> Floats:
        inputs = np.empty((len(vectors), _INPUTS), np.float32)
        inputs[:, 0], inputs[:, 1], inputs[:, 2:] = 1, log_length(input_tokens), self._topics.of(vectors)
        return inputs

    def trust(self, rating: Rating) -> float:
        return self.complaint_weights.get(rating.model, 1.0) if rating.is_complaint else TRUST[rating.origin]

    def _converge(
        self, inputs: Floats, scores: Floats, trust: Floats, owners: Indices, bounds: list[int]
    ) -> Floats:
        traits = np.array([(standing, 0.0) for standing in self.standings.values()]).reshape(-1, 2)
        logits = np.zeros(len(inputs))
        for _ in range(_NEWTON_STEPS):
            self.grams, self.moments = tally(inputs, *_linearise(logits, scores, trust), bounds)
            self.weights = solve(_PRIOR, traits, self.grams, self.moments).weights
            logits = np.vecdot(inputs, self.weights[owners])
        return logits


class Quality:
    def __init__(self, full: FullFit, newer: Sequence[Rating]) -> None:
        self._full = full
        self._standings = full.standings | {rating.model: rating.standing for rating in newer}
        self._rows = {name: row for row, name in enumerate(self._standings)}
        # The last row stands for every model that has no rating.
        spare = len(self._rows) - len(full.rows) + 1
        self._grams, self._moments, weights, self._evidence = (
            np.concatenate([table, np.zeros((spare, *table.shape[1:]))])
            for table in (full.grams, full.moments, full.weights, full.evidence)
        )
        if newer:
            owners = np.array([self._rows[rating.model] for rating in newer])
            vectors = unpack(b"".join([rating.features for rating in newer]))
            inputs = full.inputs(vectors, np.array([rating.input_tokens for rating in newer]))
            scores, trust = np.array([(rating.score, full.trust(rating)) for rating in newer]).T
            precisions, targets = _linearise(np.vecdot(inputs, weights[owners]), scores, trust)
            owned = np.arange(len(weights))[:, None] == owners
            weighted = (owned * precisions)[:, None, :] * inputs.T
            self._grams += weighted @ inputs
            self._moments += weighted @ targets
            self._evidence += owned @ trust
        self._fit: tuple[Lineup, Floats, Floats, Floats] | None = None

    def chances(self, lineup: Lineup, verbosity: Floats, vectors: Floats, input_tokens: Floats) -> Chances:
        fit = self._fit
        if fit is None or fit[0] is not lineup or fit[1] is not verbosity:
            posterior = self._posterior(lineup, verbosity)
            models = len(lineup.names)
            covariances = posterior.covariances[:models].reshape(models, -1)
            weights = posterior.weights[:models]
            fit = self._fit = (
                lineup,
                verbosity,
                weights.T.astype(np.float32),
                covariances.T.astype(np.float32),
            )
        inputs = self._full.inputs(vectors, input_tokens)
        pairs = (inputs[:, :, None] * inputs[:, None, :]).reshape(len(inputs), -1)
        return Chances(inputs @ fit[2], np.sqrt(np.abs(pairs @ fit[3])))

    def evidence(self, names: Sequence[str]) -> Floats:
        """How many whole, fresh ratings each model's add up to."""
        return self._evidence[[self._rows.get(name, -1) for name in names]]

    def _posterior(self, lineup: Lineup, verbosity: Floats) -> Posterior:
        """For the lineup's models, then for those that were rated and cannot be called now."""
        absent = [name for name in self._rows if name not in lineup.columns]
        rows = [self._rows.get(name, -1) for name in (*lineup.names, *absent)]
        traits = np.zeros((len(rows), 2))
        traits[:, 0] = [*lineup.standings, *(self._standings[name] for name in absent)]
        traits[: len(verbosity), 1] = verbosity
        return solve(_PRIOR, traits, self._grams[rows], self._moments[rows])


def _linearise(logits: Floats, scores: Floats, trust: Floats) -> tuple[Floats, Floats]:
    """The precisions and targets of the linear regression that is one Newton step from `logits`."""
    chances = sigmoid(logits)
    slopes = np.maximum(chances * (1 - chances), 0.01)
    return trust * slopes, logits + (scores - chances) / slopes


def _since_last_change(chances: Floats, scores: Floats, trust: Floats, bounds: list[int]) -> Floats:
    """A weight for each rating: next to none for those from before their model changed abruptly."""
    kept = np.ones(len(scores))
    for start, stop in zip(bounds, bounds[1:], strict=False):
        rows = slice(start, stop)
        surprise = np.cumsum(trust[rows] * (scores[rows] - chances[rows]))
        variance = np.cumsum(trust[rows] ** 2 * chances[rows] * (1 - chances[rows]))
        share = variance / (variance[-1] + 1e-9)
        contrast = np.abs(surprise - share * surprise[-1]) / np.sqrt(variance * (1 - share) + 1)
        if contrast.max() > _CHANGE:
            kept[start : start + contrast.argmax() + 1] = _LEFT_AFTER_CHANGE
    return kept
