"""Prices, and where they come from, as people read them."""

from decimal import Context, Decimal

from django import template

from router.preferences import Preferences
from router.pricing.price import Price
from router.pricing.sheet import Rates
from router.pricing.tariff import Level
from router.pricing.wording import LEVEL_NAMES, override_text, rate_text
from router.registry.layers import Source

register = template.Library()

_SOURCE_NAMES: dict[Source, str] = {
    "builtin": "Built in",
    "catalogue": "The shipped catalogue",
    "plugin": "A plugin",
    "provider": "The provider's list",
    "file": "An imported file",
    "edit": "Entered here",
}
_THREE_FIGURES = Context(prec=3)

register.filter("rate", rate_text)


@register.simple_tag
def converted_rate(rate: str, preferences: Preferences) -> str:
    """A rate that was set in the other currency, in the one that is shown."""
    convert = _THREE_FIGURES.multiply if preferences.currency == "CNY" else _THREE_FIGURES.divide
    return rate_text(convert(Decimal(rate), preferences.cny_per_usd), preferences.currency)


@register.filter
def special_rates(price: Price | Rates) -> list[str]:
    return [override_text(each, price.currency) for each in price.overrides]


@register.filter
def level_name(level: Level) -> str:
    return LEVEL_NAMES[level]


@register.filter
def source_name(source: Source) -> str:
    return _SOURCE_NAMES[source]
