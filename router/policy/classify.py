"""Reads a prompt's type and complexity from cues. A prompt is easy only on evidence that it is."""

import math
import re
import string

from router.policy.choice import Reading, TaskType
from router.policy.cues import (
    ARITHMETIC,
    CHOICES,
    CUES,
    EASIER,
    FORMULA,
    GREETINGS,
    HARDER,
    MIDDLE,
    NUMBERS,
    Cue,
)

LONG_PROMPT_TOKENS = 32_000
EASY = 0.3

# Instructions stand at the start or the end. Reading only those bounds the time at any length.
_HEAD, _TAIL = 600, 300
_OPENING_BYTES = 60
_SHORT_PROMPT_TOKENS = 60
_PER_DOUBLING, _MOST_FOR_LENGTH = 0.03, 0.2


def _byte_table(keep: str, into: str) -> bytes:
    """For `bytes.translate`: maps `keep` to `into`, and all else to a space."""
    mapped = dict(zip(keep.encode(), into.encode(), strict=True))
    return bytes(mapped.get(byte, ord(" ")) for byte in range(256))


_WORDS = _byte_table(string.ascii_letters + "_", string.ascii_lowercase * 2 + "_")
_SHAPE = _byte_table(string.digits + ".,+*^=", "0" * 10 + "..++++")

# An English phrase is filed under its longest word, so one set intersection finds the few worth a search.
_ENGLISH: dict[bytes, list[tuple[bytes, Cue]]] = {}
_CHINESE: dict[str, Cue] = {}
for _cue in (*CUES, HARDER, EASIER):
    for _phrase in filter(None, _cue.phrases.split(", ")):
        if _phrase.isascii():
            _ENGLISH.setdefault(max(_phrase.encode().split(), key=len), []).append(
                (f" {_phrase} ".encode(), _cue)
            )
        else:
            _CHINESE[_phrase] = _cue
_KEYWORDS = frozenset(_ENGLISH)
_CHINESE_PHRASE = re.compile("|".join(sorted(_CHINESE, key=len, reverse=True)))
_MARKS = [(mark, cue) for cue in CUES for mark in cue.marks]

_SUM = re.compile(
    r"(?:what is|what's|how much is|calculate|compute|请?计算)?[\s:：(]*"
    r"\d[\d.,]{0,6}(?:[\s)]*(?:[-+*/x×÷]|plus|minus|times|divided by|[加减乘除]以?)[\s(]*\d[\d.,]{0,6}){1,3}"
    r"[\s)=]*(?:等于|是)?(?:多少|几)?\s*(?:$|[?？。.](?!\d)\D*$)",
    re.IGNORECASE,
)
_SECOND_CHOICE = re.compile(r"\n\(?B[.):．、]")


def classify(text: str, input_tokens: int) -> Reading:
    excerpt = text if len(text) <= _HEAD + _TAIL else f"{text[:_HEAD]}\n{text[-_TAIL:]}"
    found = _find_cues(excerpt)
    task_type, cues = _strongest_type(found)
    signals = [cue.name for cue in cues]
    complexity = cues[0].complexity if cues else MIDDLE
    if not cues and len(text) < 20 and text.strip(" \n.,!?。！？").lower() in GREETINGS:
        complexity, signals = 0.1, ["a greeting"]
    if signals or HARDER in found:
        for modifier in (HARDER, EASIER):
            if modifier in found:
                complexity += modifier.complexity
                signals.append(modifier.name)
    if input_tokens > _SHORT_PROMPT_TOKENS:
        complexity += min(
            _MOST_FOR_LENGTH, _PER_DOUBLING * math.log2(input_tokens / _SHORT_PROMPT_TOKENS)
        ) * bool(signals)
    complexity = round(min(complexity, 1.0), 2)

    if input_tokens >= LONG_PROMPT_TOKENS:
        return Reading(task_type, complexity, "longcontext", ("a very long prompt", *signals))
    return Reading(task_type, complexity, _kind(task_type, complexity), tuple(signals))


def _kind(task_type: TaskType, complexity: float) -> str:
    if task_type == "code":
        return "coding"
    if complexity <= EASY:
        return "fast"
    return "reasoning" if task_type == "maths" else "general"


def _find_cues(text: str) -> dict[Cue, float]:
    """The weight of each cue that is present."""
    found: dict[Cue, float] = {}
    encoded = text.encode("utf-8", "replace")
    words = encoded.translate(_WORDS).split()
    if keywords := _KEYWORDS.intersection(words):
        spaced = b" %b " % b" ".join(words)
        for keyword in sorted(keywords):
            for phrase, cue in _ENGLISH[keyword]:
                if (place := spaced.find(phrase)) >= 0:
                    _add(found, cue, place)
    if not text.isascii():
        for match in _CHINESE_PHRASE.finditer(text):
            _add(found, _CHINESE[match[0]], 3 * match.start())
    for mark, cue in _MARKS:
        if mark in text:
            found.setdefault(cue, cue.weight)

    shape = encoded.translate(_SHAPE)
    if b"0" in shape:
        if (b" " + shape).count(b" 0") + shape.count(b"+0") >= 2:
            found[NUMBERS] = NUMBERS.weight
        if b"+0" in shape or b"+ 0" in shape:
            found[FORMULA] = FORMULA.weight
        if len(text) < 120 and _SUM.match(text):
            found[ARITHMETIC] = ARITHMETIC.weight
    if "\n" in text and _SECOND_CHOICE.search(text):
        found[CHOICES] = CHOICES.weight
    return found


def _add(found: dict[Cue, float], cue: Cue, place: int) -> None:
    """A second phrase of one cue doubles a weak cue at most; an instruction that opens the prompt triples."""
    if cue.instruction and place < _OPENING_BYTES:
        found[cue] = max(found.get(cue, 0), cue.weight * (3 - place / _OPENING_BYTES))
    elif cue not in found:
        found[cue] = cue.weight
    elif cue.type == "code":
        found[cue] = max(found[cue], min(found[cue] + cue.weight * 0.6, 1.1))


def _strongest_type(found: dict[Cue, float]) -> tuple[TaskType, list[Cue]]:
    """The type with the most evidence, and its cues, strongest first."""
    totals: dict[TaskType, float] = {}
    for cue, weight in found.items():
        totals[cue.type] = totals.get(cue.type, 0) + weight
    enough = [task_type for task_type, total in totals.items() if total >= 0.999]
    if not enough:
        return "other", []
    # Nearly anything can be put as a question, so that type yields on a tie.
    best = max(enough, key=lambda task_type: (totals[task_type], task_type != "question"))
    return best, sorted((cue for cue in found if cue.type == best), key=found.__getitem__, reverse=True)
