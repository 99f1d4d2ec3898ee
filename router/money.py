"""Money is a whole number of nanodollars inside, and a decimal string in USD outside."""

from decimal import ROUND_FLOOR, Decimal
from typing import TypeAlias

Nanos: TypeAlias = int

NANOS_PER_USD = 10**9


def to_nanos(usd: Decimal | float) -> Nanos:
    return round(usd * NANOS_PER_USD)


def limit_to_nanos(usd: Decimal) -> Nanos:
    """Rounded down, so that a limit is never larger than the one that was given."""
    return int((usd * NANOS_PER_USD).to_integral_value(ROUND_FLOOR))


def to_usd(amount: Nanos) -> str:
    """The exact amount, with no exponent and no trailing zeros."""
    dollars, fraction = divmod(abs(amount), NANOS_PER_USD)
    return f"{'-' if amount < 0 else ''}{dollars}.{fraction:09d}".rstrip("0").rstrip(".")


def show(amount: Nanos, symbol: str = "$") -> str:
    """Rounded for people. An amount above zero never shows as zero."""
    size = abs(amount)
    places = 2 if size == 0 or size >= NANOS_PER_USD else min(9, 12 - len(str(size)))
    whole, _, fraction = f"{Decimal(size) / NANOS_PER_USD:,.{places}f}".partition(".")
    return f"{'−' if amount < 0 else ''}{symbol}{whole}.{fraction.rstrip('0').ljust(2, '0')}"
