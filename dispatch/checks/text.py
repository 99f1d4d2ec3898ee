"""The `contains` and `equals` checks."""

import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from dispatch.checks.answers import fold, marked_answer, unfenced
from dispatch.checks.check import PASSED, Check, CheckResult, quoted
from dispatch.checks.quantities import lone_quantity, quantities

# Letters of the scripts that put spaces between words and inflect little enough for a word to be sought.
_LETTER = "a-zA-Z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u0370-\u052f"
# Each matches at a position that is inside a word or a number.
_INSIDE = re.compile(
    rf"""(?<=[{_LETTER}])(?=[{_LETTER}])
    |(?<=[0-9])(?=[0-9]|\.[0-9]|,[0-9]{{3}}(?![0-9]))
    |(?<=[0-9]\.)(?=[0-9])
    |(?<=[0-9],)(?=[0-9]{{3}}(?![0-9]))""",
    re.VERBOSE,
)
_AFTER_MINUS = re.compile(r"(?<=-)(?<![\w)-]-)(?=[0-9])")
_PLURAL = re.compile(rf"(?<=[a-zA-Z]{{3}})e?s(?![{_LETTER}])")
_ARTICLE = re.compile(r"(?:^|(?<=[.!?] ))A (?!is\b|and\b|or\b|because\b)(?=[a-z])")
_HEADING = re.compile(r"^#{1,6} ")
_CHOICE = re.compile(r"\([a-z]\)")
_WRAPPING = " *_\"'「」"
_STOPS = ".!。"


def _as_texts(value: object) -> object:
    values = value if isinstance(value, list) else [value]
    if any(isinstance(item, str) and not item.strip() for item in values):
        raise ValueError("must not be blank")
    return [str(item).lower() if isinstance(item, bool) else item for item in values]


Texts = Annotated[list[str], Field(min_length=1), BeforeValidator(_as_texts)]


class Contains(Check):
    value: Texts
    match: Literal["all", "any", "none"] = "all"
    exact: bool = False

    def verify(self, answer: str) -> CheckResult:
        found = [value for value in self.value if self._occurs(value, answer)]
        if self.match == "none":
            return CheckResult(False, f"The answer contains {quoted(found[0])}.") if found else PASSED
        if len(found) == len(self.value) or (found and self.match == "any"):
            return PASSED
        missing = [quoted(value) for value in self.value if value not in found]
        return CheckResult(False, f"The answer does not contain {' or '.join(missing[:5])}.")

    def _occurs(self, value: str, answer: str) -> bool:
        if self.exact:
            return value in answer
        if len(value) == 1 and "A" <= value <= "Z":  # the letter of a choice, not the word "a"
            text = _ARTICLE.sub("", fold(answer, keep_case=True))
            return _has_whole(text, value) or _bare(answer) == value.lower()
        if not (sought := fold(value)):  # nothing but emphasis marks, such as a code fence
            return value in answer
        return _has_whole(fold(answer), sought) or _has_number(answer, value)


class Equals(Check):
    value: Texts  # any one of them
    exact: bool = False

    def verify(self, answer: str) -> CheckResult:
        if answer in self.value or (not self.exact and self._means_the_same(answer)):
            return PASSED
        expected = " or ".join(map(quoted, self.value[:5]))
        return CheckResult(False, f"Expected {expected}; the answer is {quoted(answer)}.")

    def _means_the_same(self, answer: str) -> bool:
        for given in filter(None, map(_bare, (unfenced(answer), marked_answer(answer) or ""))):
            for value in self.value:
                if given == _bare(value) or (lone_quantity(given) and _has_number(given, value)):
                    return True
        return False


def _bare(text: str) -> str:
    text = _HEADING.sub("", fold(text)).lstrip(_WRAPPING).rstrip(_WRAPPING + _STOPS)
    return text[1] if _CHOICE.fullmatch(text) else text


def _has_whole(text: str, sought: str) -> bool:
    start = text.find(sought)
    while start >= 0:
        end = start + len(sought)
        begins = not (_INSIDE.match(text, start) or _AFTER_MINUS.match(text, start))
        if begins and (not _INSIDE.match(text, end) or _PLURAL.match(text, end)):
            return True
        start = text.find(sought, start + 1)
    return False


def _has_number(text: str, value: str) -> bool:
    """Whether the value is a number that the text writes another way, as 1,000 for 1000."""
    if value[0] == "0" and value[1:2].isdigit():
        return False  # a code, such as 007
    wanted = lone_quantity(value)
    return wanted is not None and any(given.value == wanted.value for given in quantities(text))
