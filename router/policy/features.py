"""Prompts as numbers, in the form in which they are stored, so that routing and learning see the same.

A prompt's vector is the direction of its embedding, then the shares of digits and of symbols in its text
(which an embedding hardly shows), then its log length, then the constant 1.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Embed = Callable[[Sequence[str]], Floats]

WIDTH = 256
EMBEDDED = 252
DIGITS, SYMBOLS, LENGTH, CONSTANT = range(EMBEDDED, WIDTH)
PACKED_BYTES = WIDTH // 2
BLOCK = 1_024  # tasks that are worked on at once

# Sixteen levels over ±2.7 standard deviations of a unit vector's numbers lose about 1% of its variance.
_STEP = 0.335 / EMBEDDED**0.5
_LEVELS = (np.arange(16, dtype=np.float32) - 7.5) * np.float32(_STEP)
_PAIRS = np.stack([np.repeat(_LEVELS, 16), np.tile(_LEVELS, 16)], axis=1)
_CLAMPED = np.arange(16, dtype=np.uint8)
_EXCERPT = 800


def pack(texts: Sequence[str], embed: Embed) -> bytes:
    """Four bits a number. The length and the constant are left for `unpack` to fill in."""
    if len(texts) > BLOCK:
        starts = range(0, len(texts), BLOCK)
        return b"".join([pack(texts[start : start + BLOCK], embed) for start in starts])
    embedded = embed(texts)[:, :EMBEDDED]
    levels = np.zeros((len(texts), WIDTH), np.float32)
    lengths = np.sqrt(np.vecdot(embedded, embedded) + 1e-12)[:, None]
    levels[:, :EMBEDDED] = embedded / (lengths * _STEP) + 8
    levels[:, DIGITS : SYMBOLS + 1] = [_shape(text) for text in texts]
    nibbles = _CLAMPED.take(levels.astype(np.intp), mode="clip")
    return (nibbles[:, ::2] * 16 + nibbles[:, 1::2]).tobytes()


def unpack(packed: bytes, input_tokens: Floats) -> Floats:
    vectors = _PAIRS.take(np.frombuffer(packed, np.uint8), axis=0).reshape(-1, WIDTH)
    vectors[:, LENGTH], vectors[:, CONSTANT] = log_length(input_tokens), 1
    return vectors


def featureless(input_tokens: Floats) -> Floats:
    """The vectors of prompts of which only the length is known."""
    vectors = np.zeros((len(input_tokens), WIDTH), np.float32)
    vectors[:, LENGTH], vectors[:, CONSTANT] = log_length(input_tokens), 1
    return vectors


def log_length(tokens: Floats) -> Floats:
    """Near 0 for an everyday prompt."""
    logs: Floats = np.log((tokens + 10) / 150)
    return logs


def sigmoid(logits: Floats) -> Floats:
    chances: Floats = 0.5 + 0.5 * np.tanh(0.5 * logits)
    return chances


def _shape(text: str) -> tuple[float, float]:
    """Levels that grow with the square roots of the shares."""
    excerpt = text[:_EXCERPT].encode(errors="replace")
    size = len(excerpt) or 1
    digits = len(excerpt) - len(excerpt.translate(None, b"0123456789"))
    symbols = len(excerpt) - len(excerpt.translate(None, b"=+*/^<>\\{}[]_|$%"))
    return 28 * (digits / size) ** 0.5, 36 * (symbols / size) ** 0.5
