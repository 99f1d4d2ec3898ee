"""What a tool is. The built-in tools and those of plugins are written alike."""

import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any

import msgspec
from pydantic import ConfigDict, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from router.plugins import FAULTS, call_off_loop, describe_fault, report_fault

Files = Mapping[str, str]
Definition = dict[str, Any]  # in OpenAI's shape

MAX_RESULT_BYTES = 8000
# The names that every provider accepts.
MAX_NAME_LENGTH = 64
_NAME = re.compile(rf"[A-Za-z_][A-Za-z0-9_-]{{0,{MAX_NAME_LENGTH - 1}}}")


class ToolError(Exception):
    """A failure that the model should hear of, and may be able to correct. It is no fault of the tool."""


class _Untitled(GenerateJsonSchema):
    """Definitions are billed on every call, and a title only repeats the name."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


class Tool:
    """A function that an agent may call. Its annotated parameters are the tool's arguments.

    A parameter named `files` is given the task's files instead. Unless that parameter has a default, the
    tool is offered only to tasks that have files. What the function returns is sent as text or JSON.
    """

    def __init__(self, name: str, description: str, function: Callable[..., object]) -> None:
        if not _NAME.fullmatch(name):
            raise ValueError(f"{name!r} is no tool name: use up to {MAX_NAME_LENGTH} letters, digits, _ or -")
        parameters = dict(inspect.signature(function, eval_str=True).parameters)
        files = parameters.pop("files", None)
        fields: dict[str, Any] = {
            key: (
                Any if p.annotation is p.empty else p.annotation,
                ... if p.default is p.empty else p.default,
            )
            for key, p in parameters.items()
        }
        self.name = name
        self.needs_files = files is not None and files.default is files.empty
        self._takes_files = files is not None
        self._function = function
        self._arguments = create_model(name, __config__=ConfigDict(coerce_numbers_to_str=True), **fields)
        schema = self._arguments.model_json_schema(schema_generator=_Untitled)
        del schema["title"]
        self.definition = define(name, description, schema)

    async def call(self, arguments: dict[str, Any], files: Files) -> str:
        """Raises only ToolError."""
        try:
            given = dict(self._arguments.model_validate(arguments))
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
            raise ToolError(f"Bad arguments. {'; '.join(problems)}") from None
        if self._takes_files:
            given["files"] = files
        try:
            if inspect.iscoroutinefunction(self._function):
                result = await self._function(**given)
            else:
                result = await call_off_loop(lambda: self._function(**given))
            return result if isinstance(result, str) else msgspec.json.encode(result, enc_hook=str).decode()
        except ToolError:
            raise
        except FAULTS as error:
            report_fault(f"tool {self.name}", error)
            raise ToolError(describe_fault(error)) from error


def define(name: str, description: str, parameters: dict[str, Any]) -> Definition:
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }
