"""Prices in words, for pages and commands."""

from decimal import Context, Decimal

from router.amounts import amount_text
from router.pricing.price import DAYS, RATE_NAMES, Override, Price
from router.pricing.tariff import Level

LEVEL_NAMES: dict[Level, str] = {
    "model": "Its own price",
    "provider_tier": "Provider's tier",
    "tier": "Generic tier",
    "fallback": "Fallback",
}
_SYMBOLS = {"USD": "$", "CNY": "¥"}
_FIVE_FIGURES = Context(prec=5)


def rate_text(rate: Decimal | str | None, currency: str) -> str:
    if rate is None:
        return "–"
    whole, _, fraction = amount_text(_FIVE_FIGURES.plus(Decimal(rate))).partition(".")
    return f"{_SYMBOLS[currency]}{whole}.{fraction.ljust(2, '0')}"


def price_text(price: Price) -> str:
    return "; ".join(
        [_rates_text(price, price.currency), *(override_text(o, price.currency) for o in price.overrides)]
    )


def override_text(override: Override, currency: str) -> str:
    return f"{_condition_text(override)}: {_rates_text(override, currency)}"


def _rates_text(rates: Price | Override, currency: str) -> str:
    given = [(name, rate) for name in RATE_NAMES if (rate := getattr(rates, name)) is not None]
    return ", ".join(f"{rate_text(rate, currency)} {name.replace('_', ' ')}" for name, rate in given)


def _condition_text(override: Override) -> str:
    days = "Mon–Fri" if override.utc_days == DAYS[:5] else ", ".join(override.utc_days).title()
    hours = " and ".join(override.utc_hours).replace("-", "–")
    parts = [
        override.above_prompt_tokens is not None and f"above {override.above_prompt_tokens:,} prompt tokens",
        (days or hours) and f"{days} {hours}".strip() + " UTC",
        override.except_dates and f"except on {', '.join(map(str, override.except_dates))}",
    ]
    return ", ".join(part for part in parts if isinstance(part, str) and part)
