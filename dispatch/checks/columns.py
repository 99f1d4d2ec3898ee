"""The check of a batch's `outputs`. Exports read their columns through it, so the two cannot disagree."""

from collections import Counter
from functools import cached_property
from typing import Any

from dispatch.checks.schema import JsonSchema
from dispatch.checks.spec import CheckSpec


class ColumnsCheck(JsonSchema):
    """It takes "Positive" for the allowed "positive", which is not worth paying for another answer."""

    @cached_property
    def _spellings(self) -> dict[str, dict[str, str]]:
        """By column, the allowed value that each loose spelling can only mean."""
        spellings = {}
        for name, shape in self.value["properties"].items():
            allowed = [each for each in shape.get("items", shape).get("enum", ()) if isinstance(each, str)]
            alike = Counter(map(_loose, allowed))
            if unmistakable := {_loose(each): each for each in allowed if alike[_loose(each)] == 1}:
                spellings[name] = unmistakable
        return spellings

    def read(self, document: Any) -> Any:
        if not isinstance(document, dict):
            return document
        return document | {
            name: [_respelled(each, spellings) for each in given]
            if isinstance(given := document[name], list)
            else _respelled(given, spellings)
            for name, spellings in self._spellings.items()
            if name in document
        }


class ColumnsSpec(CheckSpec):
    """Only `outputs` makes one. A `json_schema` check that a user writes stays strict."""

    @cached_property
    def _check(self) -> ColumnsCheck:
        return ColumnsCheck(value=self.value)

    def compile(self) -> ColumnsCheck:
        return self._check


def _loose(text: str) -> str:
    return text.strip().casefold()


def _respelled(given: object, spellings: dict[str, str]) -> object:
    return spellings.get(_loose(given), given) if isinstance(given, str) else given
