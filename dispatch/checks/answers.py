"""Getting at what a model said through the ways that models dress it up."""

import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

_THOUGHT_OPENS = re.compile(r"<(?:think|thinking|thought|reasoning)>")
_THOUGHT_CLOSES = re.compile(r"</(?:think|thinking|thought|reasoning)>")
_FENCE = re.compile(
    r"^[ \t]*+(`{3,}+|~{3,}+)[ \t]*+([\w+#-]*+)[^\n`]*+\n(.*?)(?:\1[ \t\r]*+$|\Z)", re.DOTALL | re.MULTILINE
)
_LABEL = re.compile(
    r"\b(?:answer|final result)(?:\*\*)?(?:\s?[:：]| is\b:?)(?:\*\*)?"
    r"|(?:答案|最终结果)(?:\*\*)?[是为:：][:：]?|答[:：]",
    re.IGNORECASE,
)
_BOXED = re.compile(r"\\boxed\{((?:[^{}]|\{[^{}]{0,80}\}){1,200}+)\}")
_EMPHASIS = re.compile(r"\*\*|`")
_TYPOGRAPHY = str.maketrans("‘’“”–—−", "''\"\"---", "\u200b\ufeff")
_JSON_OPENS = re.compile(r"[\[{]")
_MEANT_AS_JSON = re.compile(r"""\{\s*["']|\[\s*["'\[{]""")
_MOST_JSON_STARTS = 200
_scanner = json.JSONDecoder()


class CodeBlock(NamedTuple):
    language: str
    text: str


def without_thoughts(answer: str) -> str:
    """The answer without the reasoning that some models write ahead of it."""
    answer = answer.strip()
    if "<" not in answer:
        return answer
    opening, closing = _THOUGHT_OPENS.search(answer), _THOUGHT_CLOSES.search(answer)
    if opening and opening.start() > 0:
        return answer  # it is writing about such tags
    if closing:  # some chat templates supply the opening tag themselves
        return answer[closing.end() :].lstrip()
    return "" if opening else answer


def code_blocks(text: str) -> list[CodeBlock]:
    return [CodeBlock(match[2].lower(), match[3]) for match in _FENCE.finditer(text)]


def without_code(text: str) -> str:
    return _FENCE.sub(" ", text)


def unfenced(text: str) -> str:
    """The inside of a text that is one code block; any other text as it is."""
    match = _FENCE.match(text)
    return match[3].strip() if match and match.end() == len(text) else text


def marked_answer(text: str) -> str | None:
    r"""What is last in `\boxed{}`, or else the line after the last label such as "Answer:"."""
    if boxed := _BOXED.findall(text):
        return str(boxed[-1])
    if labels := list(_LABEL.finditer(text)):
        return text[labels[-1].end() :].lstrip().partition("\n")[0]
    return None


def fold(text: str, *, keep_case: bool = False) -> str:
    """Text with differences of width, typography, emphasis, spacing and case removed."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    text = " ".join(_EMPHASIS.sub("", text).split())
    return text if keep_case else text.casefold()


def extract_json(answer: str) -> Any:
    """The JSON value that an answer gives, or None."""
    return next(json_values(without_thoughts(answer)), None)


def json_values(text: str) -> Iterator[Any]:
    """The JSON in a text, likeliest first: all of it, the last code block, the longest in prose."""
    for candidate in _json_candidates(text):
        try:
            yield msgspec.json.decode(candidate)
        except (ValueError, RecursionError):
            continue


def _json_candidates(text: str) -> Iterator[str]:
    yield text
    yield from (block.text for block in reversed(code_blocks(text)))
    yield from sorted(_bracketed(text), key=len, reverse=True)


def _bracketed(text: str) -> list[str]:
    found: list[str] = []
    position = 0
    for _ in range(_MOST_JSON_STARTS):
        if not (opening := _JSON_OPENS.search(text, position)):
            break
        try:
            _, position = _scanner.raw_decode(text, opening.start())
            found.append(text[opening.start() : position])
        except (ValueError, RecursionError):
            if _MEANT_AS_JSON.match(text, opening.start()):
                break  # a sound piece of a broken document is not the answer
            position = opening.end()
    return found
