"""Sorts the keys of each given row into a task's fields and the user's own data."""

from collections.abc import Mapping
from typing import Any

from dispatch.intake import limits
from dispatch.intake.names import by_folded, fold, quoted, suggestion
from dispatch.intake.problems import BadTask, PromptColumnNeeded
from dispatch.intake.template import field_names

# fmt: off
FIELDS = by_folded([
    "id", "prompt", "messages", "system", "kind", "reasoning", "coding", "long_context", "fast",
    "max_tokens", "model", "mode", "expected", "check", "files", "tools", "params",
])
# fmt: on


def field_of(column: str, prompt_column: str | None) -> str | None:
    """The task's field that a column fills, in a batch with no template."""
    name = fold(column)
    if prompt_column is not None:
        if name == fold(prompt_column):
            return "prompt"
        if name in ("prompt", "messages"):
            return None
    return FIELDS.get(name)


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and (not value or value.isspace()))


class RowSorter:
    def __init__(self, template: str | None, prompt_column: str | None) -> None:
        self._prompt_column = prompt_column
        self._template_fields = None if template is None else field_names(template)
        self._data_is_column = "data" in by_folded(self._template_fields or ())
        self._fields: dict[str, str | None] = {}  # of the keys seen so far
        self._columns: dict[str, None] = {}  # the user's own

    def sort(self, row: object, index: int) -> dict[str, Any]:
        if isinstance(row, str):
            row = {self._line_column(index): row}
        if not isinstance(row, dict):
            raise BadTask('A task is a prompt in quotes, or an object such as {"prompt": "…"}.', index)
        limits.limit_columns(len(row))
        if self._template_fields is None or self._is_whole_task(row):
            fields = self._split(row, index)
        else:
            fields = {"data": row}
        data = fields.get("data")
        if data and not data.keys() <= self._columns.keys():
            self._columns.update(dict.fromkeys(data))
            limits.limit_columns(len(self._columns))
        return fields

    def key_of(self, field: str | int, row: object) -> str | int:
        """A field's name as this row spells it."""
        keys = row if isinstance(row, dict) else ()
        return next((key for key in keys if self._fields.get(key) == field), field)

    def no_prompt(self, row: object, index: int) -> BadTask | PromptColumnNeeded:
        if {"prompt", "messages"} & set(self._fields.values()) or not self._columns:
            message = "There is no prompt. Fill it in, or remove the task."
            return BadTask(message, index, self.key_of("prompt", row))
        if self._prompt_column is None:
            return PromptColumnNeeded(
                "There is no prompt.", list(self._fields), field=f"tasks[{index}].prompt"
            )
        advice = suggestion(self._prompt_column, self._fields)
        return PromptColumnNeeded(f"There is no {quoted(self._prompt_column)}. {advice}", list(self._fields))

    def _line_column(self, index: int) -> str:
        if self._template_fields is None:
            return self._prompt_column or "prompt"
        if len(self._template_fields) != 1:
            raise BadTask("Plain text can fill a template with one field only. Give named columns.", index)
        return next(iter(self._template_fields))

    def _is_whole_task(self, row: Mapping[str, Any]) -> bool:
        """Under a template, a row with its columns inside `data` may have settings of its own."""
        return isinstance(row.get("data"), dict) and not self._data_is_column

    def _split(self, row: Mapping[str, Any], index: int) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        data: dict[str, Any] = {}
        for key, value in row.items():
            if key not in self._fields:
                self._fields[key] = field_of(str(key), self._prompt_column)
            field = self._fields[key]
            if field is None:
                if key == "data" and isinstance(value, dict) and value.keys().isdisjoint(row):
                    data.update(value)
                else:
                    data[key] = value
            elif not is_blank(value):
                if fields.get(field, value) is not value and fields[field] != value:
                    other = quoted(self.key_of(field, row))
                    raise BadTask(f"This and {other} are one setting, with two values. Keep one.", index, key)
                fields[field] = value
        if data:
            fields["data"] = data
        return fields
