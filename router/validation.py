"""Pydantic's complaints as refusals, for the forms and commands that fill in an API schema."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from router.errors import BadInput

Schema = TypeVar("Schema", bound=BaseModel)


def validated(schema: type[Schema], values: Mapping[str, object]) -> Schema:
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        raise as_refusal(problem["msg"], problem["loc"]) from None


def as_refusal(complaint: str, path: Iterable[object]) -> BadInput:
    return BadInput(complaint.removeprefix("Value error, "), field=".".join(map(str, path)))
