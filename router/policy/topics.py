"""The few directions along which the prompts seen so far differ most."""

import numpy as np

from router.policy.features import CONSTANT, DIGITS, EMBEDDED, LENGTH, SYMBOLS, WIDTH, Floats

BASICS = 4  # the inputs that come before the topics

_SWEEPS = 3
_SAMPLE = 1_024
# The legacy generator's stream never changes, so the same prompts give the same topics on every version.
_START = np.random.RandomState(0).standard_normal((EMBEDDED, 32)).astype(np.float32)
# Topics are brought part of the way to this variance, so that one prior suits wide and narrow traffic.
_TYPICAL_VARIANCE, _NOISE_VARIANCE, _WHITENING = 0.03, 0.003, 0.3


def find_basis(vectors: Floats, topics: int) -> Floats:
    """The matrix that turns a prompt's vector into inputs: 1, length, digits, symbols, then its topics.

    Topics are principal components, found by subspace iteration. Those that the prompts do not span are zero.
    """
    basis = np.zeros((WIDTH, BASICS + topics), np.float32)
    basis[[CONSTANT, LENGTH, DIGITS, SYMBOLS], range(BASICS)] = 1
    if not len(vectors):
        return basis
    # A stride of 2, 3 or 4 could keep missing a kind of task that comes in turns; this one has no period.
    sample = vectors[np.modf(np.arange(len(vectors)) * 0.6180339887)[0] < _SAMPLE / len(vectors)]
    mean = sample.mean(0)
    centred = (sample - mean)[:, :EMBEDDED]
    axes = _START[:, : topics + 4]
    for _ in range(_SWEEPS):
        axes = np.linalg.qr(centred.T @ (centred @ axes)).Q
    along = centred @ axes
    variances, rotation = np.linalg.eigh(along.T @ along / len(sample))
    scales = (variances > 1e-6) * (_TYPICAL_VARIANCE / (variances + _NOISE_VARIANCE)) ** _WHITENING
    basis[:EMBEDDED, BASICS:] = (axes @ rotation * scales)[:, : -topics - 1 : -1]
    basis[CONSTANT, 1:] = -mean @ basis[:, 1:]
    return basis
