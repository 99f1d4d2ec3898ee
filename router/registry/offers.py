"""Reads a provider's /models list: ids always, and prices and limits where it gives them."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any, get_args

from pydantic import ValidationError

from router.amounts import parse_amount
from router.pricing.price import Price
from router.registry.document import Effort, ModelSpec

_RATE_KEYS = {
    "prompt": "input",
    "completion": "output",
    "input_cache_read": "cache_read",
    "input_cache_write": "cache_write",
}
_LONG_CONTEXT = 400_000
# Rates such as 0.0000000833333333333333 a token are fractions cut short: six places a million are enough.
_PLACES = Decimal("1e-6")


def read_offers(listed: list[Any]) -> dict[str, ModelSpec]:
    """By id. Entries that cannot be read, or that do not answer in text, are left out."""
    return {offer.id: offer for offer in _offers(listed)}


def _offers(listed: list[Any]) -> Iterator[ModelSpec]:
    for raw in listed:
        outputs = _at(raw, "architecture", "output_modalities")
        if not isinstance(_at(raw, "id"), str) or (isinstance(outputs, list) and "text" not in outputs):
            continue
        name = raw.get("name") or raw.get("display_name") or raw["id"]
        try:
            yield ModelSpec(id=raw["id"], name=name, **_limits(raw), **_abilities(raw), price=_price(raw))
        except ValidationError:
            continue


def _at(node: object, *keys: str) -> Any:
    for key in keys:
        node = node.get(key) if isinstance(node, dict) else None
    return node


def _least_count(raw: object, *paths: tuple[str, ...]) -> int | None:
    values = [_at(raw, *path) for path in paths]
    return min((value for value in values if type(value) is int and 0 < value <= 10**9), default=None)


def _limits(raw: object) -> dict[str, Any]:
    # OpenRouter gives two windows, and they can differ; the smaller always holds.
    window = _least_count(
        raw,
        ("context_length",),
        ("top_provider", "context_length"),
        ("max_model_len",),  # vLLM
        ("meta", "n_ctx"),  # llama.cpp
        ("max_input_tokens",),  # Anthropic
    )
    output = _least_count(raw, ("top_provider", "max_completion_tokens"), ("max_tokens",))
    limits: dict[str, Any] = {"max_tokens": output} if output else {}
    return limits | ({"context_window": window, "long_context": window >= _LONG_CONTEXT} if window else {})


def _abilities(raw: object) -> dict[str, Any]:
    abilities: dict[str, Any] = {}
    if isinstance(parameters := _at(raw, "supported_parameters"), list):
        abilities["tools"] = "tools" in parameters
        abilities["structured_output"] = "structured_outputs" in parameters
        abilities["reasoning"] = "reasoning" in parameters
    if isinstance(inputs := _at(raw, "architecture", "input_modalities"), list):
        abilities["images"] = "image" in inputs
    if isinstance(efforts := _at(raw, "reasoning", "supported_efforts"), list):
        abilities["least_effort"] = next((each for each in get_args(Effort) if each in efforts), None)
    return abilities


def _price(raw: object) -> tuple[Price] | None:
    """OpenRouter's form, in USD per token. Anything unclear, such as a router's -1, means no price."""
    pricing = _at(raw, "pricing")
    overrides = _at(pricing, "overrides") or []
    try:
        return (Price(**_rates(pricing), overrides=tuple(map(_override, overrides))),)
    except (ValueError, TypeError, ArithmeticError):
        return None


def _rates(pricing: object) -> dict[str, Any]:
    given = {name: value for key, name in _RATE_KEYS.items() if (value := _at(pricing, key)) is not None}
    rates = {name: (parse_amount(value) * 10**6).quantize(_PLACES) for name, value in given.items()}
    # A write rate below the input rate is a storage fee; taken as the whole rate, it would underprice calls.
    if "cache_write" in rates and rates["cache_write"] < rates.get("input", 0):
        del rates["cache_write"]
    return rates


def _override(raw: object) -> Any:
    start, end = _at(raw, "utc_start"), _at(raw, "utc_end")
    hours = [] if start is None else ["-".join(f"{int(t) // 100:02}:{int(t) % 100:02}" for t in (start, end))]
    days = [str(day)[:3].lower() for day in _at(raw, "utc_days") or ()]
    return {
        "above_prompt_tokens": _at(raw, "min_prompt_tokens"),
        "utc_hours": hours,
        "utc_days": days,
        **_rates(raw),
    }
