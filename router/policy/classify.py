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
    GREETING,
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
_OPENING = 60
_LONGEST_SUM = 120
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
_ANY_CHINESE = re.compile("|".join(sorted(_CHINESE, key=len, reverse=True)))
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
    found = _find_phrases(excerpt) | _find_shapes(excerpt)
    task_type, cues = _strongest_type(found)
    modifiers = [cue for cue in (HARDER, EASIER) if cue in found] if cues else []
    signals = tuple([cue.name for cue in cues + modifiers])
    complexity = _complexity(cues, modifiers, input_tokens) if cues else MIDDLE
    if input_tokens >= LONG_PROMPT_TOKENS:
        return Reading(task_type, complexity, "longcontext", ("a very long prompt", *signals))
    return Reading(task_type, complexity, _kind(task_type, complexity), signals)


def _complexity(cues: list[Cue], modifiers: list[Cue], input_tokens: int) -> float:
    """That of the hardest cue which could stand alone, raised for depth and for length."""
    base = max([cue.complexity for cue in cues if cue.weight >= 1], default=cues[0].complexity)
    doublings = math.log2(max(1, input_tokens / _SHORT_PROMPT_TOKENS))
    length = min(_MOST_FOR_LENGTH, _PER_DOUBLING * doublings)
    return round(min(1.0, base + length + sum([cue.complexity for cue in modifiers])), 2)


def _kind(task_type: TaskType, complexity: float) -> str:
    if task_type == "code":
        return "coding"
    if complexity <= EASY:
        return "fast"
    return "reasoning" if task_type == "maths" else "general"


def _find_phrases(text: str) -> dict[Cue, float]:
    """The weight of each cue that is present."""
    places: list[tuple[Cue, int]] = []
    words = text.encode("utf-8", "replace").translate(_WORDS).split()
    if keywords := _KEYWORDS.intersection(words):
        spaced = b" %b " % b" ".join(words)
        for keyword in sorted(keywords):
            places += [(cue, at) for phrase, cue in _ENGLISH[keyword] if (at := spaced.find(phrase)) >= 0]
    if not text.isascii():
        # A Chinese character says about as much as three letters.
        places += [
            (_CHINESE[each], 3 * text.find(each)) for each in dict.fromkeys(_ANY_CHINESE.findall(text))
        ]

    found: dict[Cue, float] = {}
    for cue, place in places:
        if cue.longest and len(text) > cue.longest:
            continue
        so_far = found.get(cue, 0.0)
        if cue.instruction and place < _OPENING:
            found[cue] = max(so_far, cue.weight * (3 - place / _OPENING))
        elif so_far < 1:  # a weak cue's phrases add up until it can stand alone
            found[cue] = so_far + cue.weight
    for mark, cue in _MARKS:
        if mark in text:
            found.setdefault(cue, cue.weight)
    return found


def _find_shapes(text: str) -> dict[Cue, float]:
    found = []
    shape = b" " + text.encode("utf-8", "replace").translate(_SHAPE)
    if b"0" in shape:
        if shape.count(b" 0") + shape.count(b"+0") >= 2:
            found.append(NUMBERS)
        if b"+0" in shape or b"+ 0" in shape:
            found.append(FORMULA)
        if len(text) <= _LONGEST_SUM and _SUM.match(text):
            found.append(ARITHMETIC)
    if _SECOND_CHOICE.search(text):
        found.append(CHOICES)
    if len(text) < 20 and text.strip(" \n.,!?。！？").lower() in GREETINGS:
        found.append(GREETING)
    return {cue: cue.weight for cue in found}


def _strongest_type(found: dict[Cue, float]) -> tuple[TaskType, list[Cue]]:
    """The type with the most evidence, and its cues, strongest first."""
    totals: dict[TaskType, float] = {}
    for cue, weight in found.items():
        totals[cue.type] = totals.get(cue.type, 0) + weight
    enough = [task_type for task_type, total in totals.items() if total >= 1]
    if not enough:
        return "other", []
    # Nearly anything can be put as a question, so that type yields on a tie.
    best = max(enough, key=lambda task_type: (totals[task_type], task_type != "question"))
    return best, sorted(
        (cue for cue in found if cue.type == best and cue.weight), key=found.__getitem__, reverse=True
    )
