"""The `regex` and `script` checks. RE2 takes time linear in the answer, whatever the pattern."""

import re
from collections import Counter
from functools import cached_property, lru_cache
from typing import Any, Self

import re2
from pydantic import Field, model_validator

from dispatch.checks.answers import unfenced, without_code
from dispatch.checks.check import PASSED, Check, CheckResult, quoted

_SCRIPT_GROUPS = {
    "cjk": ("Han", "Hiragana", "Katakana", "Hangul"),
    "chinese": ("Han",),
    "japanese": ("Han", "Hiragana", "Katakana"),
    "korean": ("Hangul", "Han"),
}
_NOT_PROSE = re.compile(r"`[^`\n]{1,200}`|https?://[!-~]+")
# One such character says about as much as three letters, so a few Latin names don't outweigh a sentence.
_CJK_WEIGHT = 3


def compile_pattern(pattern: str, *, ignore_case: bool = False) -> Any:
    """Raises ValueError for a pattern that RE2 does not take."""
    options = re2.Options()
    options.log_errors = False
    options.case_sensitive = not ignore_case
    options.max_mem = 2 << 20
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        cause = error.args[0]
        raise ValueError(cause.decode(errors="replace") if isinstance(cause, bytes) else cause) from None


def literal_pattern(text: str) -> str:
    return str(re2.escape(text))


class Regex(Check):
    value: str = Field(min_length=1, max_length=2000)
    ignore_case: bool = False

    @cached_property
    def _pattern(self) -> Any:
        # Python and JavaScript write \u4e00, as in every pattern for Chinese; RE2 writes \x{4e00}.
        pattern = re.sub(r"\\u([0-9a-fA-F]{4})|\\.", lambda m: rf"\x{{{m[1]}}}" if m[1] else m[0], self.value)
        return compile_pattern(pattern, ignore_case=self.ignore_case)

    @model_validator(mode="after")
    def _compiles(self) -> Self:
        try:
            _ = self._pattern
        except ValueError as error:
            raise ValueError(
                f"value: {str(error)[:200]} (patterns are RE2's: no lookaround or backreferences)"
            ) from None
        return self

    def verify(self, answer: str) -> CheckResult:
        if self._pattern.search(answer) or self._pattern.search(unfenced(answer)):
            return PASSED
        return CheckResult(False, f"The answer does not match {quoted(self.value)}.")


class Script(Check):
    value: str = Field(pattern=r"^[A-Za-z_]{2,40}$")
    min_share: float = Field(0.5, gt=0, le=1)

    @model_validator(mode="after")
    def _is_known(self) -> Self:
        try:
            _is_in(self.value, "a")
        except ValueError:
            raise ValueError(
                f"value: unknown script {self.value!r}; give {', '.join(_SCRIPT_GROUPS)}, "
                "or a Unicode script such as latin, cyrillic or arabic"
            ) from None
        return self

    def verify(self, answer: str) -> CheckResult:
        prose = _NOT_PROSE.sub(" ", without_code(unfenced(answer)))
        inside = total = 0
        for character, count in Counter(prose).items():
            # Modifier letters such as ー belong to no script.
            if character.isalpha() and not _is_in("common", character):
                weight = count * (_CJK_WEIGHT if _is_in("cjk", character) else 1)
                total += weight
                inside += weight * _is_in(self.value, character)
        share = inside / total if total else 0
        if share >= self.min_share:
            return PASSED
        return CheckResult(False, f"{share:.0%} of the text is {self.value}; {self.min_share:.0%} is needed.")


@lru_cache(maxsize=32_768)
def _is_in(script: str, character: str) -> bool:
    names = _SCRIPT_GROUPS.get(script.lower(), (script.title(),))
    return bool(compile_pattern("|".join(rf"\p{{{name}}}" for name in names)).match(character))
