"""Prompts as numbers, in the form in which they are stored, so that routing and learning see the same."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Embed = Callable[[Sequence[str]], Floats]

DIMENSIONS = 256
PACKED_BYTES = DIMENSIONS // 2

# Sixteen levels over ±2.7 standard deviations of a unit vector's numbers lose about 1% of its variance.
_STEP = 0.335 / DIMENSIONS**0.5
_LEVELS = (np.arange(16, dtype=np.float32) - 7.5) * np.float32(_STEP)
_PAIRS = np.stack([np.repeat(_LEVELS, 16), np.tile(_LEVELS, 16)], axis=1)


def pack(vectors: Floats) -> bytes:
    """The direction of each row, at four bits a number."""
    lengths = np.sqrt(np.vecdot(vectors, vectors))[:, None]
    levels = np.minimum(np.maximum(vectors / (lengths * _STEP + 1e-12) + 8, 0), 15).astype(np.uint8)
    return (levels[:, ::2] * 16 + levels[:, 1::2]).tobytes()


def unpack(packed: bytes) -> Floats:
    return _PAIRS.take(np.frombuffer(packed, np.uint8), axis=0).reshape(-1, DIMENSIONS)


def log_length(input_tokens: Floats) -> Floats:
    """Near 0 for an everyday prompt."""
    return np.log((input_tokens + 10) / 150)


def sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)
