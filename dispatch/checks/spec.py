"""A check as a task carries it, and turning that into something that can run."""

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import Any, Self

import msgspec
from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, model_validator

from dispatch.checks.check import Check, CheckType
from router.plugins import FAULTS, collect_named, describe_fault, register_builtin, report_fault

MAX_CHECK_BYTES = 200_000
# The validation context for a check read back from the database. It was accepted once: if its plugin has
# gone since, the check cannot run, but the task still can.
STORED = {"stored": True}


class CheckSpec(BaseModel):
    """`type` names the check, `value` says what to look for, and other keys are that type's settings."""

    model_config = ConfigDict(frozen=True, extra="allow")

    type: str
    value: Any = None

    @model_validator(mode="after")
    def _can_run(self, info: ValidationInfo) -> Self:
        if info.context is not STORED:
            self.compile()
        return self

    def compile(self) -> Check:
        """Raises ValueError, with the cause, for a check that makes no sense."""
        try:
            settings = msgspec.json.encode((self.value, self.__pydantic_extra__))
        except (TypeError, UnicodeError, RecursionError) as error:
            raise ValueError(f"a check's settings must be plain JSON: {error}") from None
        if len(settings) > MAX_CHECK_BYTES:
            raise ValueError(f"a check may be at most {MAX_CHECK_BYTES:,} bytes long")
        return _compile(self.type, settings)


class All(Check):
    """Several checks as one."""

    value: list[CheckSpec] = Field(min_length=1, max_length=20)


def flattened(checks: Iterable[CheckSpec]) -> Iterator[CheckSpec]:
    for check in checks:
        if check.type == "all":
            yield from flattened(CheckSpec.model_validate(part, context=STORED) for part in check.value)
        else:
            yield check


@cache
def check_types() -> dict[str, CheckType]:
    from dispatch.checks import builtin

    register_builtin(builtin.__name__, builtin)
    return collect_named("swarm_checks", CheckType)


@lru_cache(maxsize=512)
def _compile(name: str, settings: bytes) -> Check:
    check_type = check_types().get(name)
    if check_type is None:
        raise ValueError(f"unknown check type {name[:40]!r}; the types are {', '.join(check_types())}")
    value, others = msgspec.json.decode(settings)
    try:
        return check_type.check.model_validate(others if value is None else {**others, "value": value})
    except ValidationError as error:
        problem = error.errors()[0]
        cause = problem["msg"].removeprefix("Value error, ")
        raise ValueError(": ".join([f"{name} check", *map(str, problem["loc"][:1]), cause])) from None
    except FAULTS as error:
        report_fault(f"check {name}", error)
        raise ValueError(f"{name} check: {describe_fault(error)}") from None
