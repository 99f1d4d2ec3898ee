"""Prompts as vectors: the mean of WordLlama's static token embeddings, read straight from its wheel.

Importing the `wordllama` package would reset the root logger and load far more than these two files.
"""

import re
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

DIMENSIONS = 256
# A long prompt is known by its two ends: the instruction stands at one, the question often at the other.
HEAD, TAIL = 360, 120

_CACHED_WORDS = 30_000
_CACHED_LENGTH = 40
_SPARE_ROWS = 4_096
_IDEOGRAPH = re.compile("([\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af])")


def embed(texts: Sequence[str]) -> NDArray[np.float32]:
    """One row per text, of no particular length. The first call loads the vocabulary."""
    vocabulary = _vocabulary()
    vectors = np.empty((len(texts), DIMENSIONS), np.float32)
    for row, text in enumerate(texts):
        if len(text) > HEAD + TAIL:
            text = f"{text[:HEAD]} {text[-TAIL:]}"
        tokens = np.fromiter(chain.from_iterable(map(vocabulary.__getitem__, text.split())), np.intp)
        vectors[row] = vocabulary.scales.take(tokens) @ vocabulary.rows.take(tokens, 0).astype(np.float32)
    return vectors


class _Vocabulary(dict[str, list[int]]):
    """Word → its rows. Remembering words is several times faster than tokenizing every text."""

    def __init__(self, folder: Path) -> None:
        from safetensors import safe_open
        from tokenizers import Tokenizer

        self._model = Tokenizer.from_file(str(folder / "tokenizers/l2_supercat_tokenizer_config.json")).model
        with safe_open(folder / "weights/l2_supercat_256.safetensors", "numpy") as file:
            weights = file.get_slice("embedding.weight")
            self._known = weights.get_shape()[0]
            # A byte a number: a quarter of the memory, and quicker to gather.
            self.rows = np.empty((self._known + _SPARE_ROWS, DIMENSIONS), np.int8)
            self.scales = np.empty(len(self.rows), np.float32)
            for start in range(0, self._known, 1_000):
                stop = min(start + 1_000, self._known)
                block = weights[start:stop].astype(np.float32)
                self.scales[start:stop] = np.maximum(np.abs(block).max(1), 1e-6) / 127
                self.rows[start:stop] = np.rint(block / self.scales[start:stop, None])
        # The vocabulary spells most Chinese characters as bytes, which blurs them into one another. Each
        # gets a fixed random direction instead, so that prompts are near when they share characters.
        self.rows[self._known :] = np.random.RandomState(0).randint(
            -64, 65, (_SPARE_ROWS, DIMENSIONS), np.int8
        )
        self.scales[self._known :] = np.median(self.scales[: self._known])

    def __missing__(self, word: str) -> list[int]:
        if word.isascii():
            tokens = self._tokenize("▁" + word)
        elif _IDEOGRAPH.fullmatch(word):
            tokens = [self._model.token_to_id(word) or self._known + ord(word) % _SPARE_ROWS]
        elif len(parts := _IDEOGRAPH.split(word)) > 1:
            return [token for part in parts if part for token in self[part]]
        else:
            tokens = self._tokenize("▁" + word.encode(errors="replace").decode())
        if len(word) <= _CACHED_LENGTH:
            if len(self) >= _CACHED_WORDS:
                self.clear()
            self[word] = tokens
        return tokens

    def _tokenize(self, word: str) -> list[int]:
        return [token.id for token in self._model.tokenize(word)]


@cache
def _vocabulary() -> _Vocabulary:
    package = find_spec("wordllama")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("The wordllama package, which holds the text embedding, is not installed.")
    return _Vocabulary(Path(package.origin).parent)
