"""What a call to one model costs, at any time, in exact integer arithmetic."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Literal, NamedTuple

from router.amounts import amount_text
from router.money import NANOS_PER_USD, Nanos
from router.pricing.price import DAYS, RATE_NAMES, Override, Price

Level = Literal["model", "provider_tier", "tier", "fallback"]
GUESSED_LEVELS: frozenset[Level] = frozenset({"tier", "fallback"})

_MINUTES_A_DAY = 24 * 60


class Tokens(NamedTuple):
    """The first four do not overlap. Reasoning tokens are a part of `output`."""

    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    reasoning: int = 0


class Bill(NamedTuple):
    cost: Nanos
    rates: str  # JSON of the price applied
    level: Level
    guessed: bool


class _Rates:
    """Four rates, as nanodollars per token over one denominator."""

    def __init__(self, per_million: Sequence[Decimal], currency: str, cny_per_usd: Decimal) -> None:
        self.per_million = tuple(per_million)
        per_usd = Fraction(cny_per_usd) if currency == "CNY" else 1
        exact = [Fraction(rate) * NANOS_PER_USD / 10**6 / per_usd for rate in per_million]
        self.denominator = math.lcm(*(rate.denominator for rate in exact))
        self.input, self.cache_read, self.cache_write, self.output = (
            int(rate * self.denominator) for rate in exact
        )
        names = ("input", "cacheRead", "cacheWrite", "output")
        record = dict(zip(names, map(amount_text, per_million), strict=True), currency=currency)
        if currency == "CNY":
            record["cnyPerUsd"] = amount_text(cny_per_usd)
        self.json = json.dumps(record, separators=(",", ":"))


class _Condition:
    def __init__(self, override: Override) -> None:
        self.above = -1 if override.above_prompt_tokens is None else override.above_prompt_tokens
        self.timed = override.timed
        self.windows = [(_minute(window[:5]), _minute(window[6:])) for window in override.utc_hours]
        self._days = {DAYS.index(day) for day in override.utc_days or DAYS}
        self._except = frozenset(override.except_dates)

    def holds(self, prompt_tokens: int, at: datetime) -> bool:
        if prompt_tokens <= self.above:
            return False
        if not self.timed:
            return True
        at = at.astimezone(UTC)
        if at.weekday() not in self._days or at.date() in self._except:
            return False
        minute = at.hour * 60 + at.minute
        return not self.windows or any(
            start <= minute < end if start < end else not end <= minute < start for start, end in self.windows
        )


def _minute(clock: str) -> int:
    return int(clock[:2]) * 60 + int(clock[3:])


class Term:
    """A price at one level, ready to bill."""

    def __init__(self, price: Price, level: Level, cny_per_usd: Decimal) -> None:
        self.price = price
        self.starts = price.starts
        self.level = level
        self.guessed = level in GUESSED_LEVELS
        self._cny_per_usd = cny_per_usd
        self._conditions = [_Condition(override) for override in price.overrides]
        self._rates: dict[tuple[int, ...], _Rates] = {}
        self._ceilings: dict[tuple[int, ...], _Rates] = {}

    def usd_per_token(self, at: datetime | None = None) -> tuple[float, float]:
        """Input and output rates for a short prompt: at a given time, or else the usual ones."""
        rates = self.rates(0, at) if at else self._overridden(())
        return (
            rates.input / rates.denominator / NANOS_PER_USD,
            rates.output / rates.denominator / NANOS_PER_USD,
        )

    def rates(self, prompt_tokens: int, at: datetime) -> _Rates:
        holding = [place for place, when in enumerate(self._conditions) if when.holds(prompt_tokens, at)]
        return self._overridden(tuple(holding))

    def ceiling(self, most_prompt_tokens: int) -> _Rates:
        """The dearest of each rate, at any hour, for any prompt up to this long."""
        possible = tuple([i for i, when in enumerate(self._conditions) if most_prompt_tokens > when.above])
        if (known := self._ceilings.get(possible)) is None:
            # Whatever overrides combine, each rate comes from one of them or from the usual price.
            cases = [self._overridden(()), *(self._overridden((place,)) for place in possible)]
            dearest = [max(rates) for rates in zip(*(case.per_million for case in cases), strict=True)]
            known = self._ceilings[possible] = _Rates(dearest, self.price.currency, self._cny_per_usd)
        return known

    def turns(self, after: datetime) -> Iterator[datetime]:
        """The next times at which an override may begin or end."""
        midnight = after.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
        for condition in self._conditions:
            if condition.timed:
                minutes = [_MINUTES_A_DAY, *(edge for window in condition.windows for edge in window)]
                yield from (turn for m in minutes if (turn := midnight + timedelta(minutes=m)) > after)

    def _overridden(self, places: tuple[int, ...]) -> _Rates:
        if (known := self._rates.get(places)) is None:
            sources: list[Price | Override] = [self.price, *(self.price.overrides[i] for i in places)]
            given = {n: rate for s in sources for n in RATE_NAMES if (rate := getattr(s, n)) is not None}
            per_million = [given.get(name, given["input"]) for name in RATE_NAMES]
            known = self._rates[places] = _Rates(per_million, self.price.currency, self._cny_per_usd)
        return known


@dataclass(frozen=True, slots=True)
class Tariff:
    """Terms in order of precedence: the first that has started applies. The last has always applied."""

    terms: tuple[Term, ...]

    @classmethod
    def of(cls, price: Price, cny_per_usd: Decimal = Decimal(7)) -> "Tariff":
        """One price of the model's own, for all time."""
        return cls((Term(price.starting(None), "model", cny_per_usd),))

    def term(self, at: datetime) -> Term:
        for term in self.terms:
            if term.starts is None or term.starts <= at:
                break
        return term

    def bill(self, tokens: Tokens, at: datetime) -> Bill:
        """Rounded to the nearest nanodollar, but never down to nothing."""
        term = self.term(at)
        plain, read, written, output, _ = tokens
        rates = term.rates(plain + read + written, at)
        exact = plain * rates.input + read * rates.cache_read + written * rates.cache_write
        exact += output * rates.output
        cost = (exact + rates.denominator // 2) // rates.denominator or int(exact > 0)
        return Bill(cost, rates.json, term.level, term.guessed)

    def worst_case(self, input_bytes: int, output_limit: int, at: datetime) -> Bill:
        """A token is at least a byte, and the call may run into dearer hours. Rounded up."""
        term = self.term(at)
        rates = term.ceiling(input_bytes)
        exact = input_bytes * max(rates.input, rates.cache_read, rates.cache_write)
        exact += output_limit * rates.output
        return Bill(-(-exact // rates.denominator), rates.json, term.level, term.guessed)

    def next_change(self, after: datetime) -> datetime | None:
        starts = [term.starts for term in self.terms if term.starts and term.starts > after]
        return min([*starts, *self.term(after).turns(after)], default=None)
