"""A provider's usage object, as token counts that do not overlap."""

from decimal import Decimal
from typing import Annotated, Any, NamedTuple

import msgspec

from router.money import Nanos, to_nanos
from router.pricing.tariff import Tokens

_MAX_RAW_BYTES = 8192
_MAX_COST_USD = 10**6
_Count = Annotated[int, msgspec.Meta(ge=0, le=10**9)]


class Usage(NamedTuple):
    tokens: Tokens
    reported_cost: Nanos | None
    raw: str


class _Details(msgspec.Struct, frozen=True):
    cached_tokens: _Count | None = None
    cache_write_tokens: _Count | None = None
    reasoning_tokens: _Count | None = None


class _CostDetails(msgspec.Struct):
    upstream_inference_cost: Any = None


class _Reported(msgspec.Struct):
    prompt_tokens: _Count | None = None
    completion_tokens: _Count | None = None
    total_tokens: _Count | None = None
    prompt_tokens_details: _Details | None = None
    completion_tokens_details: _Details | None = None
    prompt_cache_hit_tokens: _Count | None = None
    reasoning_tokens: _Count | None = None
    # Anthropic's names. Its input count leaves the cache out.
    input_tokens: _Count | None = None
    output_tokens: _Count | None = None
    cache_read_input_tokens: _Count | None = None
    cache_creation_input_tokens: _Count | None = None
    # OpenRouter's.
    cost: Any = None
    is_byok: bool | None = None
    cost_details: _CostDetails | None = None


_NO_DETAILS = _Details()
_decode = msgspec.json.Decoder(_Reported, strict=False, float_hook=Decimal).decode


def read_usage(raw: bytes) -> Usage | None:
    """None when the counts are missing or make no sense. Zeros are counts like any other."""
    try:
        reported, text = _decode(raw), raw[:_MAX_RAW_BYTES].decode(errors="replace")
    except (ValueError, ArithmeticError):
        return None
    tokens = _tokens(reported)
    return None if tokens is None else Usage(tokens, _cost(reported), text)


def _tokens(reported: _Reported) -> Tokens | None:
    prompt = reported.input_tokens if reported.prompt_tokens is None else reported.prompt_tokens
    output = reported.output_tokens if reported.completion_tokens is None else reported.completion_tokens
    total = reported.total_tokens
    if prompt is None or (output is None and total is None):
        return None
    output = output or 0

    details = reported.prompt_tokens_details or _NO_DETAILS
    read_within = details.cached_tokens or reported.prompt_cache_hit_tokens or 0
    read = read_within or reported.cache_read_input_tokens or 0
    written = details.cache_write_tokens or reported.cache_creation_input_tokens or 0
    thinking = (reported.completion_tokens_details or _NO_DETAILS).reasoning_tokens
    thinking = thinking or reported.reasoning_tokens or 0

    # The prompt count is net of the cache if only Anthropic's names are used, or if the total says so.
    only_net_names = not read_within and reported.prompt_tokens_details is None
    unexplained = (total or 0) - prompt - output
    if only_net_names or unexplained == read + written != thinking:
        prompt += read + written
    read = min(read, prompt)
    written = min(written, prompt - read)  # some count the same tokens as both read and written

    # Thinking that is left out of the completion count still shows in the total.
    if not total and thinking > output:
        total = prompt + output + thinking
    outside = max(0, (total or 0) - prompt - output)
    output += outside
    return Tokens(prompt - read - written, read, written, output, min(max(thinking, outside), output))


def _cost(reported: _Reported) -> Nanos | None:
    amounts = [reported.cost]
    if reported.is_byok:  # `cost` is then only OpenRouter's fee; the model's maker bills the rest
        amounts.append(reported.cost_details and reported.cost_details.upstream_inference_cost)
    for amount in amounts:
        if type(amount) not in (int, Decimal) or not 0 <= amount <= _MAX_COST_USD:
            return None
    return to_nanos(sum(amounts, Decimal()))
