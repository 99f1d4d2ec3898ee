"""The `json_schema` check."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from pydantic import model_validator

from dispatch.checks.answers import json_values
from dispatch.checks.check import PASSED, Check, CheckResult

if TYPE_CHECKING:
    import jsonschema_rs

_MOST_EXPANDED_PARTS = 200_000


class JsonSchema(Check):
    value: dict[str, Any]

    @cached_property
    def _validator(self) -> "jsonschema_rs.Validator":
        import jsonschema_rs

        if _expanded_size(self.value, self.value, {}) > _MOST_EXPANDED_PARTS:
            raise ValueError("value: the schema is too large once its $refs are followed")
        try:
            return jsonschema_rs.validator_for(
                self.value,
                offline=True,
                validate_formats=True,
                pattern_options=jsonschema_rs.RegexOptions(),  # the engine that never backtracks
            )
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            raise ValueError(
                f"value: {_describe(error)} (a $ref must point inside the schema, "
                "and a pattern cannot use lookaround or backreferences)"
            ) from None

    @model_validator(mode="after")
    def _compiles(self) -> Self:
        try:
            _ = self._validator
        except RecursionError:
            raise ValueError("value: the schema is nested too deeply") from None
        return self

    def read(self, document: Any) -> Any:
        """An answer's JSON as it is judged."""
        return document

    def verify(self, answer: str) -> CheckResult:
        # Only the likeliest value is judged: it is the one that an export's columns are read from.
        for document in json_values(answer):
            try:
                self._validator.validate(self.read(document))
            except ValueError as error:
                return CheckResult(False, _describe(error))
            return PASSED
        return CheckResult(False, "The answer holds no valid JSON.")


def _describe(error: Exception) -> str:
    message = str(error).partition("\n")[0]
    if len(message) > 300:  # it quotes the value first and gives the cause last
        message = f"{message[:100]}…{message[-200:]}"
    path = ".".join(map(str, getattr(error, "instance_path", ())))[:100]
    return f"{path}: {message}" if path else message


def _expanded_size(part: Any, root: dict[str, Any], sizes: dict[str, int]) -> int:
    """How many parts a schema has with its references written out, which can double at every level."""
    if isinstance(part, list):
        return sum(_expanded_size(item, root, sizes) for item in part)
    if not isinstance(part, dict):
        return 0
    size = 1 + sum(_expanded_size(item, root, sizes) for item in part.values())
    if isinstance(reference := part.get("$ref"), str) and reference.startswith("#/"):
        if reference not in sizes:
            sizes[reference] = 1  # what it counts for inside itself
            target: Any = root
            for key in reference.split("/")[1:]:
                target = target.get(key) if isinstance(target, dict) else None
            sizes[reference] = _expanded_size(target, root, sizes)
        size += sizes[reference]
    return size
