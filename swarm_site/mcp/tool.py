"""What a tool is made of, and its schemas as models and their hosts read them best."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import mcp_types
from django.db import connection
from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel, to_snake

from dispatch.intake.schema import batch_schema

T = TypeVar("T")
Schema = dict[str, Any]

# Clients refuse results of some tens of thousands of tokens, and a model has other things to keep in mind.
PAGE_CHARACTERS = 24_000

# The reader reports a size that is too large, and no model comes near one.
_UNSAID = ("$defs", "title", "maxLength", "maxItems", "maxProperties", "propertyNames")

READS = mcp_types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
CHANGES = mcp_types.ToolAnnotations(destructive_hint=False, idempotent_hint=True, open_world_hint=False)
DESTROYS = mcp_types.ToolAnnotations(destructive_hint=True, idempotent_hint=True, open_world_hint=False)
SPENDS = mcp_types.ToolAnnotations(destructive_hint=False, idempotent_hint=False, open_world_hint=True)


class Arguments(BaseModel):
    """An unknown argument is refused, since a misspelt filter would otherwise be ignored in silence."""

    model_config = ConfigDict(extra="forbid", alias_generator=to_camel, validate_by_name=True)


class BatchArguments(Arguments):
    """What the subclass does not name is the batch, for the one reader to judge."""

    model_config = ConfigDict(extra="allow")

    @property
    def batch(self) -> dict[str, Any]:
        return self.model_extra or {}


@dataclass(frozen=True, slots=True)
class Tool:
    """`run` takes and gives pydantic models, which are the schemas. Its docstring is the description."""

    name: str
    title: str
    effect: mcp_types.ToolAnnotations
    run: Callable[..., BaseModel | Awaitable[BaseModel]]

    @property
    def takes(self) -> type[BaseModel]:
        takes: type[BaseModel] = next(iter(inspect.signature(self.run).parameters.values())).annotation
        return takes

    def describe(self) -> mcp_types.Tool:
        gives = inspect.signature(self.run).return_annotation
        return mcp_types.Tool(
            name=self.name,
            title=self.title,
            description=inspect.getdoc(self.run),
            annotations=self.effect,
            input_schema=_input_schema(self.takes),
            output_schema=gives.model_json_schema(by_alias=False, mode="serialization"),
        )


async def in_thread(work: Callable[[], T]) -> T:
    """For database work. The connection is closed after it, as at the end of a request."""

    def run() -> T:
        try:
            return work()
        finally:
            connection.close()

    return await asyncio.to_thread(run)


def fitting(rows: list[T], size: Callable[[T], int]) -> list[T]:
    """The first rows that fit on a page, and always one."""
    room = PAGE_CHARACTERS
    for place, row in enumerate(rows):
        room -= size(row)
        if room < 0:
            return rows[: place or 1]
    return rows


def _input_schema(takes: type[BaseModel]) -> Schema:
    schema = takes.model_json_schema(by_alias=False)
    schema = _plain(schema, schema.get("$defs", {}))
    schema.pop("description", None)
    if issubclass(takes, BatchArguments):
        batch = batch_schema()
        options = _plain(batch, batch["$defs"])["properties"]
        del options["rows"]
        schema["properties"] = {"tasks": options["tasks"]} | options | schema["properties"]
    return schema


def _plain(schema: Schema, definitions: dict[str, Schema]) -> Schema:
    """Without references, nulls, lists of types or second spellings, which cost tokens or trip hosts."""
    schema = {key: value for key, value in schema.items() if key not in _UNSAID}
    if isinstance(schema.get("type"), list):
        schema["anyOf"] = [{"type": each} for each in schema.pop("type")]
    if "$ref" in schema:
        return _plain(definitions[schema.pop("$ref").rpartition("/")[2]] | schema, definitions)
    if "default" in schema and schema["default"] is None:
        del schema["default"]
        # Leaving it out says the same as null.
        forms = [form for form in schema.pop("anyOf", ()) if form != {"type": "null"}]
        return _plain(
            (forms[0] if len(forms) == 1 else {"anyOf": forms} if forms else {}) | schema, definitions
        )
    if "anyOf" in schema:
        schema["anyOf"] = [_plain(form, definitions) for form in schema["anyOf"]]
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            schema[key] = _plain(schema[key], definitions)
    if "properties" in schema:
        schema["properties"] = {
            name: _plain(value, definitions)
            for name, value in schema["properties"].items()
            if name == to_snake(name)
        }
    return schema
