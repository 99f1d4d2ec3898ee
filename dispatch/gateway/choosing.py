"""Which model takes a turn."""

from dataclasses import replace

from django.utils import timezone

from dispatch.gateway.conversation import Conversation, Earlier
from dispatch.gateway.errors import GatewayError
from dispatch.gateway.planner import Planner
from router.learning.routing import Router
from router.money import NANOS_PER_USD, show, to_nanos
from router.policy.choice import Choice
from router.policy.demand import Demand, RouteOptions
from router.pricing.tariff import Tokens

# Until answers have been rated, a rank of strength stands for this much chance of a good one.
QUALITY_PER_RANK = 0.03


async def choose(
    planner: Planner,
    router: Router,
    demand: Demand,
    options: RouteOptions,
    conversation: Conversation,
    earlier: Earlier | None,
) -> Choice:
    if demand.pinned is not None:
        return await _named(planner, router, demand, options)
    if earlier is None or not (earlier.answers_tools or earlier.cached_tokens):
        [choice] = await planner.plan(router, [demand], options)
        return _servable(router, demand, options, choice)

    fresh, stay = await planner.plan(router, [demand, replace(demand, pinned=earlier.model)], options)
    if stay.model is None and earlier.answers_tools and conversation.bound_to_its_provider:
        message = (
            f"This tool loop is bound to the model that began it. {stay.rationale} Start the turn again."
        )
        raise GatewayError(503, message, "model_unavailable")
    if stay.model is None or fresh.model == stay.model:
        return _servable(router, demand, options, fresh)
    if earlier.answers_tools:
        return replace(stay, rationale=f"{stay.model} asked for these tool results, so it gets them.")
    lost, gained = _cache_worth(router, earlier), _gain_by_moving(router, stay, fresh)
    if fresh.chooser == "forced" or lost <= max(gained, 0):
        return fresh
    rationale = (
        f"The conversation stays on {stay.model}: moving to {fresh.model} would lose "
        f"{show(to_nanos(lost))} of prompt cache, which is more than it would gain."
    )
    return replace(stay, rationale=rationale)


async def _named(planner: Planner, router: Router, demand: Demand, options: RouteOptions) -> Choice:
    entry = router.catalog.entries.get(demand.pinned or "")
    if entry is None:
        message = f"There is no model {demand.pinned!r}. Ask for 'auto', or for one from /v1/models."
        raise GatewayError(404, message, "model_not_found", param="model")
    if options.providers is not None and entry.provider.key not in options.providers:
        message = f"This key may use only these providers: {', '.join(sorted(options.providers))}."
        raise GatewayError(403, message, "model_not_allowed", param="model")
    named, routed = await planner.plan(router, [demand, replace(demand, pinned=None)], options)
    if named.model is None and entry.card.unavailable:
        raise GatewayError(503, named.rationale, "model_unavailable")
    _servable(router, demand, options, named)
    if routed.model in (None, named.model):
        return named
    saving = to_nanos(named.expected_cost - routed.expected_cost)
    verdict = f"saved about {show(saving)}" if saving >= 0 else f"spent about {show(-saving)} more"
    rationale = f"The caller named {named.model}. The router would have picked {routed.model}, and {verdict}."
    return replace(named, rationale=rationale, rules_model=routed.rules_model)


def _servable(router: Router, demand: Demand, options: RouteOptions, choice: Choice) -> Choice:
    if choice.model is not None:
        return choice
    windows = [
        card.context_window
        for card in router.catalog.cards
        if not card.unavailable
        and demand.pinned in (None, card.name)
        and (options.providers is None or card.provider in options.providers)
    ]
    if not windows:
        raise GatewayError(503, choice.rationale, "model_unavailable")
    too_long = demand.input_tokens > max(windows) * 3 // 4
    raise GatewayError(400, choice.rationale, "context_length_exceeded" if too_long else "no_model_fits")


def _cache_worth(router: Router, earlier: Earlier) -> float:
    """USD that the cached prefix saves on this turn."""
    bill, now = router.catalog.entries[earlier.model].tariff.bill, timezone.now()
    cold, warm = Tokens(input=earlier.cached_tokens), Tokens(cache_read=earlier.cached_tokens)
    return (bill(cold, now).cost - bill(warm, now).cost) / NANOS_PER_USD


def _gain_by_moving(router: Router, stay: Choice, fresh: Choice) -> float:
    """USD, with both models priced cold."""
    if stay.quality is not None and fresh.quality is not None:
        better = fresh.quality - stay.quality
    else:
        old, new = (router.catalog.entries[choice.model or ""].card.strength for choice in (stay, fresh))
        better = QUALITY_PER_RANK * (new - old)
    advice = fresh.context.advice if fresh.context else None
    value = advice.answer_value if advice else 10 * max(stay.expected_cost, fresh.expected_cost)
    return better * value + stay.expected_cost - fresh.expected_cost
