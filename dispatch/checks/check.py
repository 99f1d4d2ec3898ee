"""What a type of check is. The built-in types and those of plugins are written alike."""

from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel


@dataclass(frozen=True, slots=True)
class CheckResult:
    passed: bool | None  # None: the check could not run, which says nothing of the answer
    detail: str = ""
    model_judged: bool = False


PASSED = CheckResult(True)


class Check(BaseModel):
    """A check's settings, as fields. One instance serves every task that has the same settings."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        alias_generator=to_camel,
        validate_by_name=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    def verify(self, answer: str) -> CheckResult:
        raise NotImplementedError(f"{type(self).__name__} has no verify method")


@dataclass(frozen=True, slots=True)
class CheckType:
    name: str  # what a task gives as the check's "type"
    check: type[Check]


def quoted(text: str, limit: int = 80) -> str:
    """Text as it is shown in a result's detail."""
    return repr(text if len(text) <= limit else text[:limit] + "…")
