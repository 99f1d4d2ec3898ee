"""Which models can serve a task at all. Nothing scores, explores or falls back beyond them."""

from collections.abc import Sequence

from router.policy.cards import ModelCard
from router.policy.demand import Demand

Providers = frozenset[str] | None


def room(card: ModelCard, demand: Demand) -> int:
    """The longest prompt that leaves the model's window space for its output."""
    return card.context_window - demand.output_limit(card)


def why_not(card: ModelCard, demand: Demand, providers: Providers) -> str:
    """Empty when the model can serve; otherwise a clause that follows its name."""
    if unfit := why_unfit(card, demand, providers):
        return unfit
    return f"is unavailable: {card.unavailable}" if card.unavailable else ""


def why_unfit(card: ModelCard, demand: Demand, providers: Providers) -> str:
    """What would stop the model even if it were available."""
    if providers is not None and card.provider not in providers:
        return f"is outside the allowed providers ({_listed(providers)})"
    if card.name in demand.excluded:
        return "was already tried"
    if demand.needs_tools and not card.tools:
        return "cannot call tools"
    if demand.needs_images and not card.images:
        return "cannot read images"
    if demand.input_tokens > room(card, demand):
        return (
            f"holds {card.context_window:,} tokens, too few for a prompt of about {demand.input_tokens:,} "
            f"and {demand.output_limit(card):,} of output"
        )
    return ""


def why_none(cards: Sequence[ModelCard], demand: Demand, providers: Providers) -> str:
    """Why none of the models can serve, and what to do about it."""
    if not cards:
        return "The registry has no models. Add one on the Models page, or with `swarm models import`."
    allowed = [card for card in cards if providers is None or card.provider in providers]
    if not allowed:
        return f"The allowed providers ({_listed(providers or frozenset())}) have no models. Allow another."
    fit = [card for card in allowed if not why_unfit(card, demand, providers)]
    fit.sort(
        key=lambda card: "paused" not in card.unavailable
    )  # that one was connected, so it is the one meant
    way_out = f" {fit[0].name} could serve it, but is unavailable: {fit[0].unavailable}." if fit else ""
    left = [card for card in allowed if not card.unavailable]
    if not left:
        if fit:
            return f"No model is available.{way_out}"
        left = allowed
    if not (left := [card for card in left if card.name not in demand.excluded]):
        return "Every available model has been tried."
    if demand.needs_tools and not (left := [card for card in left if card.tools]):
        return f"No available model can call tools. Send it without tools, or add a model that can.{way_out}"
    if demand.needs_images and not (left := [card for card in left if card.images]):
        return f"No available model can read images. Leave them out, or add a model that can.{way_out}"
    roomiest = max(left, key=lambda card: room(card, demand))
    return (
        f"The prompt is too long: even {roomiest.name} {why_unfit(roomiest, demand, providers)}. "
        f"Shorten it, lower max_tokens, or add a model with a larger window.{way_out}"
    )


def _listed(providers: frozenset[str]) -> str:
    return ", ".join(sorted(providers)) or "none"
