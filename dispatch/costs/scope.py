"""Which calls a report is about. Days are UTC days, as they are for the daily limit."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Annotated, Any, Literal, Self

from django.utils import timezone
from pydantic import BaseModel, ConfigDict, Field

from router.errors import BadInput
from router.validation import validated

Period = Literal["24h", "7d", "30d", "90d", "month", "all"]
Dimension = Literal["provider", "model", "kind", "batch", "key"]

PERIODS: dict[Period, str] = {
    "24h": "Last 24 hours",
    "7d": "Last 7 days",
    "30d": "Last 30 days",
    "90d": "Last 90 days",
    "month": "This month",
    "all": "All time",
}
DIMENSIONS: dict[Dimension, str] = {
    "provider": "Provider",
    "model": "Model",
    "kind": "Kind",
    "batch": "Batch",
    "key": "API key",
}
# The ledger and its rollups name these columns alike.
COLUMNS: dict[Dimension, str] = {
    "provider": "provider",
    "model": "model",
    "kind": "kind",
    "batch": "batch_id",
    "key": "api_key_id",
}

Name = Annotated[str, Field(max_length=300, pattern=r"^[^\x00]*$")]
Id = Annotated[int, Field(ge=0, lt=2**63)]
Day = Annotated[date, Field(ge=date(1970, 1, 1), le=date(2999, 12, 31))]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def hour_of(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(hours=1)


def time_of(hour: int) -> datetime:
    return _EPOCH + timedelta(hours=hour)


def first_hour(day: date) -> int:
    return (day - _EPOCH.date()).days * 24


@dataclass(frozen=True, slots=True)
class Window:
    """Whole hours since 1970, from `start` up to but not including `end`. None is no bound."""

    start: int | None
    end: int | None


class Scope(BaseModel):
    model_config = ConfigDict(frozen=True)

    period: Period | None = Field(default=None, description="Ends now. `since` and `until` override it.")
    since: Day | None = Field(default=None, description="The first UTC day.")
    until: Day | None = Field(default=None, description="The last UTC day.")
    provider: Name | None = None
    model: Name | None = Field(default=None, description="provider/id")
    kind: Name | None = None
    batch: Id | None = None
    key: Id | None = Field(default=None, description="An API key's id, or 0 for work sent without a key.")

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """From a query string or a command's options, where an empty value is no filter."""
        return validated(cls, {name: value for name, value in given.items() if value not in ("", None)})

    def window(self) -> Window:
        if self.since and self.until and self.until < self.since:
            raise BadInput(f"{self.until} is before the first day, {self.since}.", field="until")
        if self.since or self.until:
            return Window(
                first_hour(self.since) if self.since else None,
                first_hour(self.until) + 24 if self.until else None,
            )
        now = timezone.now()
        today = first_hour(now.date())
        match self.period:
            case None | "all":
                return Window(None, None)
            case "24h":
                return Window(hour_of(now) - 23, hour_of(now) + 1)
            case "month":
                return Window(first_hour(now.date().replace(day=1)), today + 24)
            case days:
                return Window(today - 24 * (int(days.removesuffix("d")) - 1), today + 24)

    def given(self) -> dict[str, str | int]:
        """The filters that are set, as a query string takes them."""
        return self.model_dump(mode="json", include=set(Scope.model_fields), exclude_none=True)

    def equalities(self) -> dict[str, str | int]:
        """Column → the value that it must have."""
        values = {column: getattr(self, dimension) for dimension, column in COLUMNS.items()}
        return {column: value for column, value in values.items() if value is not None}
