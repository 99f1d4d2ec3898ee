"""Names as people write them: `Max Tokens`, `maxTokens` and `max_tokens` are one name."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache
from itertools import islice

_SEPARATORS = re.compile(r"[\s_\-\ufeff\u200b]+")
_SHOWN_NAMES = 12
_SHOWN_CHARACTERS = 60


def fold(name: str) -> str:
    return _fold_remembered(name) if len(name) <= _SHOWN_CHARACTERS else _fold(name)


def _fold(name: str) -> str:
    return _SEPARATORS.sub("", unicodedata.normalize("NFKC", name)).casefold()


_fold_remembered = lru_cache(maxsize=4096)(_fold)


def by_folded(names: Iterable[str]) -> dict[str, str]:
    return {fold(name): name for name in names}


def quoted(value: object) -> str:
    """A user's value for a message: short, and with control codes written out."""
    text = str(value)
    return repr(text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}…")


def listed(names: Iterable[str]) -> str:
    shown = [quoted(name) for name in islice(names, _SHOWN_NAMES + 1)]
    return ", ".join(shown if len(shown) <= _SHOWN_NAMES else [*shown[:_SHOWN_NAMES], "…"])


def suggestion(name: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or else lists them."""
    known = by_folded(choices)
    if close := get_close_matches(fold(name[:_SHOWN_CHARACTERS]), known, n=1, cutoff=0.65):
        return f"Did you mean {quoted(known[close[0]])}?"
    return f"Use one of {listed(known.values())}."
