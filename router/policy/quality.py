"""The chance of a good answer, learned from verdicts alone: a hierarchical logistic regression.

The full fit is redone only as the ratings grow by a step. The few since then enter by one Newton step from
it, so every rating counts at once, and the result still depends only on the set of ratings.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from router.policy.complaints import QUIET_SCORE, Complaint, Weighed
from router.policy.features import Floats, Indices, sigmoid, unpack
from router.policy.hierarchy import Prior, solve, tally, widen
from router.policy.lineup import Lineup
from router.policy.ratings import TRUST, Rating
from router.policy.topics import find_basis
from router.policy.usage import Habits

_TOPICS = 12
# In logits. Inputs: 1, length, digits, symbols, the topics. Traits: the model's standing, and its verbosity,
# since a model that thinks at length before it answers tends to answer better.
_VERBOSITY = 0.42
_PRIOR = Prior(
    shared_mean=(1.0, 0.0, 0.0, 0.0, *(0.0,) * _TOPICS, 0.35, _VERBOSITY),
    shared_sd=(0.7, 0.3, 1.5, 1.5, *(1.1,) * _TOPICS, 0.3, 0.07),
    own_sd=(0.28, 0.07, 0.6, 0.6, *(0.22,) * _TOPICS),
)
# With few ratings, differences by digits and symbols are mostly chance, so they are let in as ratings grow.
_SHAPE_SD, _RATINGS_FOR_SHAPE = 1.5, 2_500
HALF_LIFE = 3_000  # ratings
# A model needs this many ratings before a figure is put on its quality.
ENOUGH_RATINGS = 8

_NEWTON_STEPS = 6
_LONGEST_STEP = 128
# In standard deviations: how far a model's recent record must be from its earlier one to count as a change.
_CHANGE = 4.0
_LEFT_AFTER_CHANGE = 0.02
# Until ratings come, nothing would reveal a cheap model as a poor one, so standing counts for this much more.
_CAUTION_BY_RANK, _CAUTION_BY_PRICE = 0.8, 1.2
_REASSURING_RATINGS, _REASSURING_SHARE = 2, 0.005
# Every call shows how long a model thinks, rated or not, so that doubt is the cheaper one to settle.
_EAGERNESS_TO_HEAR = 2.7
# What a rating says of a model's level serves every later task, and not only those like this one.
_EAGERNESS_TO_RANK = 0.55
# A latecomer faces a leader that has proved better than its price, so it needs a head start to be tried.
_WELCOME, _TRIAL_RATINGS = 3.0, 10
# Some models are far worse than their price suggests, so a whole batch is not staked on a prior.
_UNPROVEN = 1.0


def settled_count(ratings: int) -> int:
    """How many of the ratings the full fit covers."""
    step = min(1 << (ratings // 24).bit_length(), _LONGEST_STEP)
    return ratings - ratings % step


@dataclass(frozen=True, slots=True, eq=False)
class Skills:
    """Of the models of one lineup, in logits."""

    basis: Floats
    weights: Floats  # input × model
    # (whole, own) × pair of inputs × model. The own part leaves out the doubt that all models share, such as
    # how hard a prompt is, which is no reason to prefer one of them.
    covariances: Floats
    evidence: Floats  # how many whole, fresh ratings each model's add up to
    novelty: Floats  # doubt about a model as a whole, by what it is worth to settle
    unproven: Floats  # what is taken off a model that has few ratings, where another has enough

    def logits(self, vectors: Floats) -> tuple[Floats, Floats, Floats]:
        """Means, standard deviations, and the own part of those: each task × model."""
        inputs = vectors @ self.basis
        pairs = (inputs[:, :, None] * inputs[:, None, :]).reshape(len(inputs), -1)
        sds = np.sqrt(np.abs(pairs @ self.covariances))
        return inputs @ self.weights, sds[0], sds[1]


class FullFit:
    def __init__(self, ratings: list[Rating], complaints: Mapping[int, Complaint]) -> None:
        self.ratings, self.complaints = ratings, complaints
        self.standings = {rating.model: rating.standing for rating in ratings}
        self.rows = {name: row for row, name in enumerate(self.standings)}
        owners = np.array([self.rows[rating.model] for rating in ratings], np.intp)
        vectors, scores, trust = _tabulate(ratings, complaints)
        trust *= 0.5 ** (np.arange(len(ratings))[::-1] / HALF_LIFE)
        self.basis = find_basis(vectors, _TOPICS)

        order = np.argsort(owners, kind="stable")
        inputs, scores, trust, owners = (
            (vectors @ self.basis)[order],
            scores[order],
            trust[order],
            owners[order],
        )
        bounds = np.searchsorted(owners, np.arange(len(self.rows) + 1)).tolist()
        logits = self._converge(inputs, scores, trust, owners, bounds)
        if (kept := _since_last_change(sigmoid(logits), scores, trust, bounds)).min(initial=1) < 1:
            trust *= kept
            self._converge(inputs, scores, trust, owners, bounds)
        self.evidence = np.bincount(owners, trust, len(self.rows))

    def _converge(
        self, inputs: Floats, scores: Floats, trust: Floats, owners: Indices, bounds: list[int]
    ) -> Floats:
        traits = np.array([(standing, 0.0) for standing in self.standings.values()]).reshape(-1, 2)
        logits = np.full(len(inputs), _PRIOR.shared_mean[0])
        self.prior = first = _first_prior(len(inputs))
        for _ in range(_NEWTON_STEPS):
            self.grams, self.moments = tally(inputs, *_linearise(logits, scores, trust), bounds)
            posterior = solve(self.prior, traits, self.grams, self.moments)
            self.weights, self.prior = posterior.weights, widen(first, self.prior, posterior)
            logits = np.vecdot(inputs, self.weights[owners])
        return logits


class Quality:
    def __init__(self, full: FullFit, newer: Sequence[Rating], weighed: Weighed) -> None:
        self._basis, self._prior, self._quiet = full.basis, full.prior, weighed.quiet
        self._standings = full.standings | {rating.model: rating.standing for rating in newer}
        self._rows = {name: row for row, name in enumerate(self._standings)}
        # The last row stands for every model that has no rating.
        spare = len(self._rows) - len(full.rows) + 1
        self._grams, self._moments, weights, self._evidence = (
            _padded(table, spare) for table in (full.grams, full.moments, full.weights, full.evidence)
        )
        if newer:
            owners = np.array([self._rows[rating.model] for rating in newer])
            vectors, scores, trust = _tabulate(newer, weighed.complaints)
            inputs = vectors @ full.basis
            precisions, targets = _linearise(np.vecdot(inputs, weights[owners]), scores, trust)
            owned = np.arange(len(weights))[:, None] == owners
            weighted = (owned * precisions)[:, None, :] * inputs.T
            self._grams += weighted @ inputs
            self._moments += weighted @ targets
            self._evidence += owned @ trust
        self._skills: tuple[Habits, Skills] | None = None

    def skills(self, lineup: Lineup, habits: Habits) -> Skills:
        """`habits` are those of the same lineup."""
        known = self._skills
        if known is None or known[0] is not habits:
            known = self._skills = habits, self._work_out(lineup, habits)
        return known[1]

    def _work_out(self, lineup: Lineup, habits: Habits) -> Skills:
        models = len(lineup.names)
        # Models that cannot be called now still say which prompts are hard.
        absent = [name for name in self._rows if name not in lineup.columns]
        rows = [self._rows.get(name, -1) for name in (*lineup.names, *absent)]
        caution = np.exp(-self._evidence.sum() / (_REASSURING_RATINGS + _REASSURING_SHARE * habits.attempts))
        guessed = np.array([card.ranks_guessed for card in lineup.cards], np.bool_)
        # A rank already says what verbosity would hint at.
        hinted = (1 - caution) * guessed
        traits = np.zeros((len(rows), 2))
        traits[:, 0] = [*lineup.standings, *(self._standings[name] for name in absent)]
        traits[:models, 1] = hinted * habits.verbosity
        grams, moments = self._grams[rows], self._moments[rows]
        # Quiet speaks of a model's level alone.
        quiet = np.array([self._quiet.get(name, 0) for name in lineup.names])
        grams[:models, 0, 0] += (precision := quiet * QUIET_SCORE * (1 - QUIET_SCORE))
        moments[:models, 0] += precision * math.log(QUIET_SCORE / (1 - QUIET_SCORE))
        posterior = solve(self._prior, traits, grams, moments)

        weights = posterior.weights[:models]
        weights[:, 0] += caution * np.where(guessed, _CAUTION_BY_PRICE, _CAUTION_BY_RANK) * traits[:models, 0]
        covariances = np.array(
            [posterior.covariances[:models], posterior.own_covariances[:models]], np.float32
        )
        evidence = self._evidence[rows[:models]]
        late = habits.newcomers * self._prior.own_sd[0] / (1 + evidence / _TRIAL_RATINGS)
        novelty = _EAGERNESS_TO_HEAR * _VERBOSITY * hinted * habits.verbosity_sd + _WELCOME * late
        novelty += _EAGERNESS_TO_RANK * np.sqrt(posterior.own_covariances[:models, 0, 0])
        lacking = np.maximum(1 - (evidence + quiet) / ENOUGH_RATINGS, 0)
        unproven = _UNPROVEN * (lacking - lacking.min())
        return Skills(
            self._basis,
            weights.T.astype(np.float32),
            covariances.reshape(2, models, -1).mT,
            evidence,
            novelty.astype(np.float32),
            unproven.astype(np.float32),
        )


def _first_prior(ratings: int) -> Prior:
    level, length, digits, _, *topics = _PRIOR.own_sd
    shape = max(digits, _SHAPE_SD * min(1, ratings / _RATINGS_FOR_SHAPE))
    return replace(_PRIOR, own_sd=(level, length, shape, shape, *topics))


def _tabulate(
    ratings: Sequence[Rating], complaints: Mapping[int, Complaint]
) -> tuple[Floats, Floats, Floats]:
    """Their vectors, their scores, and how much each counts."""
    lengths = np.array([rating.input_tokens for rating in ratings], np.float32)
    vectors = unpack(b"".join([rating.features for rating in ratings]), lengths)
    weighed = [complaints.get(rating.id) or (TRUST[rating.origin], rating.score) for rating in ratings]
    trust, scores = np.array(weighed, np.float64).reshape(-1, 2).T
    return vectors, scores, trust


def _padded(table: NDArray[Any], rows: int) -> NDArray[Any]:
    return np.concatenate([table, np.zeros((rows, *table.shape[1:]))])


def _linearise(logits: Floats, scores: Floats, trust: Floats) -> tuple[Floats, Floats]:
    """The precisions and targets of the linear regression that is one Newton step from `logits`."""
    chances = sigmoid(logits)
    slopes = np.maximum(chances * (1 - chances), 0.03)
    return trust * slopes, logits + (scores - chances) / slopes


def _since_last_change(chances: Floats, scores: Floats, trust: Floats, bounds: list[int]) -> Floats:
    """A weight for each rating: next to none for those from before their model changed abruptly."""
    kept = np.ones(len(scores))
    for start, stop in pairwise(bounds):
        rows = slice(start, stop)
        surprise = np.cumsum(trust[rows] * (scores[rows] - chances[rows]))
        variance = np.cumsum(trust[rows] ** 2 * chances[rows] * (1 - chances[rows]))
        share = variance / (variance[-1] + 1e-9)
        contrast = np.abs(surprise - share * surprise[-1]) / np.sqrt(variance * (1 - share) + 1)
        if contrast.max() > _CHANGE:
            kept[start : start + contrast.argmax() + 1] = _LEFT_AFTER_CHANGE
    return kept
