"""A price as files, the API and the database write it. Rates are per million tokens."""

from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationInfo,
    model_validator,
)
from pydantic.alias_generators import to_camel

from router.amounts import ExactAmount, parse_amount

Currency = Literal["USD", "CNY"]
Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
DAYS: tuple[Day, ...] = get_args(Day)
RATE_NAMES = ("input", "cache_read", "cache_write", "output")
# Keeps the cost of the largest call within a 64-bit count of nanodollars.
_DEAREST_RATE = 100_000
_CLOCK = r"([01]\d|2[0-3]):[0-5]\d"


class Written(BaseModel):
    """Part of a registry document: camelCase outside, and snake_case is read too."""

    model_config = ConfigDict(
        frozen=True, alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True
    )

    def stated(self) -> dict[str, Any]:
        """As JSON, without the values that go without saying."""
        return self.model_dump(mode="json", exclude_defaults=True)


def _read_rate(value: object, info: ValidationInfo) -> Decimal:
    rate = parse_amount(value, currency=(info.data or {}).get("currency"))
    if rate > _DEAREST_RATE:
        raise ValueError(f"must be at most {_DEAREST_RATE:,} per million tokens")
    return rate


def _read_start(value: object) -> object:
    # pydantic would read a bare number, such as 20270101, as seconds since 1970.
    if isinstance(value, str):
        try:
            return datetime.fromisoformat(value.strip())
        except ValueError:
            pass
    elif isinstance(value, date):
        return value
    raise ValueError("must be a date such as 2027-01-31, or a time such as 2027-01-31T08:00Z")


def _in_utc(moment: datetime) -> datetime:
    if not 2000 <= moment.year <= 2200:
        raise ValueError("must be between the years 2000 and 2200")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def start_text(moment: datetime) -> str:
    return moment.isoformat().removesuffix("T00:00:00+00:00").replace("+00:00", "Z")


def _check_window(window: str) -> str:
    if window[:5] == window[6:]:
        raise ValueError("must end at another time than it starts")
    return window


Rate = Annotated[ExactAmount, BeforeValidator(_read_rate)]
Start = Annotated[
    datetime,
    BeforeValidator(_read_start, json_schema_input_type=date | datetime),
    AfterValidator(_in_utc),
    PlainSerializer(start_text, return_type=str, when_used="json"),
]
Window = Annotated[str, Field(pattern=rf"^{_CLOCK}-({_CLOCK}|24:00)$"), AfterValidator(_check_window)]


class Override(Written):
    """Rates that replace the usual ones for a whole call, when all of the conditions hold."""

    above_prompt_tokens: int | None = Field(default=None, ge=0, le=10**9)
    utc_hours: tuple[Window, ...] = Field(default=(), max_length=12, examples=[["01:00-04:00"]])
    utc_days: tuple[Day, ...] = Field(default=(), max_length=7)
    except_dates: tuple[date, ...] = Field(default=(), max_length=400, description="Such as holidays.")
    input: Rate | None = None
    output: Rate | None = None
    cache_read: Rate | None = None
    cache_write: Rate | None = None

    @model_validator(mode="after")
    def _has_condition_and_rate(self) -> Self:
        if self.above_prompt_tokens is None and not self.timed:
            raise ValueError("needs a condition: abovePromptTokens, utcHours or utcDays")
        if all(getattr(self, name) is None for name in RATE_NAMES):
            raise ValueError("needs a rate: input, output, cacheRead or cacheWrite")
        return self

    @property
    def timed(self) -> bool:
        return bool(self.utc_hours or self.utc_days or self.except_dates)


class Price(Written):
    """Rates per million tokens. A cache rate that is left out is the input rate."""

    # First, so that the rates can check a currency mark against it.
    currency: Annotated[Currency, BeforeValidator(lambda v: v.upper() if isinstance(v, str) else v)] = "USD"
    input: Rate
    output: Rate
    cache_read: Rate | None = None
    cache_write: Rate | None = None
    starts: Start | None = Field(default=None, alias="from", description="When it takes effect, in UTC.")
    as_of: date | None = Field(default=None, description="When it was last read from its source.")
    overrides: tuple[Override, ...] = Field(default=(), max_length=12, description="Later ones win.")

    def starting(self, moment: datetime | None) -> "Price":
        return self.model_copy(update={"starts": moment})

    def same_rates(self, other: "Price") -> bool:
        dates = {"starts", "as_of"}
        return self.model_dump(exclude=dates) == other.model_dump(exclude=dates)


FREE = Price(input=Decimal(0), output=Decimal(0))
