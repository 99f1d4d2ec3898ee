"""Bayesian regression in which models lend each other evidence.

A model's weights are those that all models share, plus a level that follows from its traits (its price, say),
plus a deviation of its own. A model with no evidence gets the first two; evidence moves it off them.
"""

from dataclasses import dataclass, replace

import numpy as np

from router.policy.features import Floats

_FAITH = 2.0  # the first prior counts as much as this many well-known models
_WIDEST = 20


@dataclass(frozen=True, slots=True)
class Prior:
    """Means and standard deviations. The first input is the constant 1, whose weight is the level."""

    shared_mean: tuple[float, ...]  # one for each input, then one for each trait
    shared_sd: tuple[float, ...]
    own_sd: tuple[float, ...]  # one for each input


@dataclass(frozen=True, slots=True)
class Posterior:
    weights: Floats  # model × input
    deviations: Floats  # the part of the weights that is each model's own
    covariances: Floats  # model × input × input
    own_covariances: Floats  # the part of them that is not shared with other models


def solve(prior: Prior, traits: Floats, grams: Floats, moments: Floats) -> Posterior:
    """`grams` and `moments` hold XᵀWX and XᵀWy for each model, W being the precision of each observation.

    The deviations are integrated out model by model, so the work grows only linearly with their number.
    """
    models, inputs = moments.shape
    own_precision = np.array(prior.own_sd) ** -2
    shared_precision = np.array(prior.shared_sd) ** -2
    loadings = np.zeros((models, inputs, len(shared_precision)))
    loadings[:, :, :inputs] = np.eye(inputs)
    loadings[:, 0, inputs:] = traits

    own = np.linalg.inv(grams + np.diag(own_precision))
    own_weights = np.matvec(own, moments)
    inherited = (own * own_precision) @ loadings
    flat = (loadings * own_precision[:, None]).reshape(models * inputs, len(shared_precision))
    shared = np.linalg.inv(np.diag(shared_precision) + flat.T @ (loadings - inherited).reshape(flat.shape))
    shared_weights = shared @ (shared_precision * prior.shared_mean + own_weights.ravel() @ flat)
    weights = own_weights + inherited @ shared_weights
    return Posterior(
        weights, weights - loadings @ shared_weights, own + inherited @ shared @ inherited.mT, own
    )


def widen(first: Prior, current: Prior, posterior: Posterior) -> Prior:
    """One step of empirical Bayes: lets models differ more than `first` expects, on inputs where they do.

    So narrow priors can serve for like models, and a specialist is still found quickly.
    """
    least, now = np.array(first.own_sd), np.array(current.own_sd)
    determined = (1 - posterior.own_covariances.diagonal(axis1=1, axis2=2) / now**2).sum(0)
    variances = ((posterior.deviations**2).sum(0) + _FAITH * least**2) / (determined + _FAITH)
    return replace(first, own_sd=tuple(np.clip(np.sqrt(variances), least, _WIDEST * least)))


def tally(inputs: Floats, precisions: Floats, targets: Floats, bounds: list[int]) -> tuple[Floats, Floats]:
    """Grams and moments of rows that are grouped by model: model m has bounds[m] up to bounds[m + 1]."""
    width = inputs.shape[1]
    grams, moments = np.empty((len(bounds) - 1, width, width)), np.empty((len(bounds) - 1, width))
    weighted = inputs * precisions[:, None]
    for model in range(len(bounds) - 1):
        rows = slice(bounds[model], bounds[model + 1])
        grams[model] = weighted[rows].T @ inputs[rows]
        moments[model] = targets[rows] @ weighted[rows]
    return grams, moments
