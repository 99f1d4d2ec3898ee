"""The columns that a batch asks each answer to fill."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Literal

import msgspec
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from dispatch.checks.columns import ColumnsSpec
from dispatch.intake import limits
from dispatch.intake.names import fold, quoted, suggestion
from dispatch.intake.values import Line, from_json_text, plain_json

OutputType = Literal["string", "integer", "number", "boolean", "list"]

_TYPES: dict[str, OutputType] = {
    **dict.fromkeys(["string", "str", "text", "enum", "choice"], "string"),
    **dict.fromkeys(["integer", "int"], "integer"),
    **dict.fromkeys(["number", "float", "decimal"], "number"),
    **dict.fromkeys(["boolean", "bool"], "boolean"),
    **dict.fromkeys(["list", "array"], "list"),
}
_KEYS = {
    **{name: name for name in ["name", "type", "description"]},
    **dict.fromkeys(["values", "enum", "allowed", "allowedvalues", "choices", "options"], "values"),
}
_VALUE_TYPES: dict[OutputType, tuple[type, ...]] = {
    "string": (str,),
    "list": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (),
}


class Output(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: Annotated[Line, StringConstraints(min_length=1)]
    type: OutputType = "string"
    values: tuple[str | int | float, ...] = Field((), max_length=1000, description="The allowed values.")
    description: str = Field("", max_length=2000)

    @model_validator(mode="before")
    @classmethod
    def _read(cls, given: Any) -> Any:
        if isinstance(given, str):
            name, _, rest = given.replace("：", ":").partition(":")
            given = {"name": name, **_described(rest)}
        if not isinstance(given, dict):
            return given
        fields = {}
        for key, value in plain_json(given).items():
            if fold(key) not in _KEYS:
                advice = suggestion(key, cls.model_fields)
                raise ValueError(f"{quoted(key)} is not a key of an output. {advice}")
            if value is not None:
                fields[_KEYS[fold(key)]] = value
        if isinstance(kind := fields.get("type"), str):
            if fold(kind) not in _TYPES:
                raise ValueError(f"{quoted(kind)} is not a type. {suggestion(kind, _VALUE_TYPES)}")
            fields["type"] = _TYPES[fold(kind)]
        if isinstance(values := fields.get("values"), str):
            fields["values"] = _choices(values, fields.get("type"))
        if "type" not in fields and isinstance(values := fields.get("values"), list) and values:
            kinds = {type(value) for value in values}
            fields["type"] = "integer" if kinds == {int} else "number" if kinds <= {int, float} else "string"
        return fields

    @model_validator(mode="after")
    def _values_fit(self) -> "Output":
        for value in self.values:
            if type(value) not in _VALUE_TYPES[self.type]:
                raise ValueError(f"{value!r} cannot be a value of the {self.type} {quoted(self.name)}.")
        return self

    def json_schema_of_value(self) -> dict[str, Any]:
        one: dict[str, Any] = {"type": "string" if self.type == "list" else self.type}
        if self.values:
            one["enum"] = list(dict.fromkeys(self.values))
        schema = {"type": "array", "items": one} if self.type == "list" else one
        return schema | {"description": self.description} if self.description else schema

    def in_words(self) -> str:
        allowed = ", ".join(msgspec.json.encode(value).decode() for value in self.values)
        if self.type == "list":
            shape = f"a list of any of {allowed}" if allowed else "a list of strings"
        elif allowed:
            shape = f"one of {allowed}"
        else:
            shape = {"boolean": "true or false", "integer": "an integer"}.get(self.type, f"a {self.type}")
        return f"- {msgspec.json.encode(self.name).decode()}: {shape}. {self.description}".rstrip()


def _choices(text: str, kind: object) -> list[Any]:
    choices = [each.strip() for each in re.split(r"\|" if "|" in text else "[,，、]", text) if each.strip()]
    if kind not in ("string", "list") and all(re.fullmatch(r"-?(0|[1-9][0-9]{0,8})", c) for c in choices):
        return [int(choice) for choice in choices]
    if kind == "number" and all(re.fullmatch(r"-?[0-9]{1,9}(\.[0-9]{1,9})?", c) for c in choices):
        return [float(choice) for choice in choices]
    return choices


def _described(shape: Any) -> dict[str, Any]:
    """What follows an output's name: its type, its allowed values, or its other keys."""
    if isinstance(shape, dict):
        return shape
    if isinstance(shape, str) and not re.search("[|,，、]", shape):
        return {"type": shape} if shape.strip() else {}
    return {"values": shape}


def _as_list(given: Any) -> Any:
    if isinstance(given, str) and given.lstrip().startswith(("[", "{")):
        given = from_json_text(given)
    if isinstance(given, dict):
        return [{"name": name, **_described(shape)} for name, shape in given.items()]
    if isinstance(given, str):
        entries = re.split("[\n;；]" if re.search("[:：]", given) else "[\n;；,，]", given)
        return [entry for entry in entries if entry.strip()]
    return given


def _distinct(outputs: tuple[Output, ...]) -> tuple[Output, ...]:
    names = [output.name for output in outputs]
    for place, name in enumerate(names):
        if name in names[:place]:
            raise ValueError(f"Two outputs are named {quoted(name)}. Rename one.")
    return outputs


Outputs = Annotated[
    tuple[Output, ...],
    Field(max_length=limits.MAX_OUTPUTS),
    BeforeValidator(
        _as_list,
        json_schema_input_type=list[Output | str] | dict[str, str | list[Any] | dict[str, Any]] | str,
    ),
    AfterValidator(_distinct),
]


@dataclass(frozen=True, slots=True)
class OutputRequest:
    response_format: dict[str, Any]
    instruction: str  # for models that take no schema; the others lose nothing by it
    check: ColumnsSpec


@lru_cache(maxsize=32)
def request_outputs(outputs: tuple[Output, ...]) -> OutputRequest:
    lenient = {
        "type": "object",
        "properties": {output.name: output.json_schema_of_value() for output in outputs},
        "required": [output.name for output in outputs],
    }
    strict = lenient | {"additionalProperties": False}
    lines = ["Answer with one JSON object and nothing else. Its keys:", *(o.in_words() for o in outputs)]
    return OutputRequest(
        {"type": "json_schema", "json_schema": {"name": "outputs", "strict": True, "schema": strict}},
        "\n".join(lines),
        # A key too many spoils no column, so it is not worth paying for another answer.
        ColumnsSpec(type="json_schema", value=lenient),
    )
