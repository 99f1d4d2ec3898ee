"""Prices, and where they come from, as people read them."""

from django import template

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

register.filter("rate", rate_text)


@register.filter
def special_rates(price: Price | Rates) -> list[str]:
    return [override_text(each, price.currency) for each in price.overrides]


@register.filter
def level_name(level: Level) -> str:
    return LEVEL_NAMES[level]


@register.filter
def source_name(source: Source) -> str:
    return _SOURCE_NAMES[source]
