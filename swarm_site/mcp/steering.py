"""swarm_feedback and the agentic_router tools: what the router learns from, and its controls."""

from pydantic import BaseModel, Field

from dispatch.batches.ratings import Rated, Rating, give_rating
from router.learning.flywheel import FlywheelChange, change_flywheel, flywheel_state, reset_flywheel
from router.learning.trends import ShadowReport
from router.policy.belief import Summary
from router.policy.demand import Mode
from router.pricing.editing import PriceEdits, PricesSet
from router.pricing.editing import set_prices as store_prices
from swarm_site.mcp.tool import Arguments


class Nothing(Arguments):
    pass


class ModeArguments(Arguments):
    mode: Mode


class ForceArguments(Arguments):
    model: str | None = Field(description="provider/id. Null or empty ends the forcing.")


class Flywheel(BaseModel):
    mode: Mode
    force: str | None
    note: str | None = Field(description="Why the state may not have the effect that was meant.")
    learner: Summary
    attempts: int = Field(description="Rewarded in the last 30 days.")
    mean_reward: float | None
    reward_terms: dict[str, float]
    shadow: ShadowReport


def feedback(rating: Rating) -> Rated:
    """Rates an answer, so that later tasks go to the models that do them well.

    Give a result's `task_id` (not its `id`), `correct`, and optionally a `quality` from 1 to 5. Rating
    again replaces the rating. For work that a model did elsewhere, give `model` and `kind` instead.
    Rate only what you or the user have verified: it counts as a person's verdict, above any check's.
    """
    return give_rating(rating)


def router_stats(_: Nothing) -> Flywheel:
    """Shows the learning router (the flywheel): its mode, a forced model, its experts and the mean reward.

    `shadow` says what active mode would have changed in the rules' latest decisions, in cost and quality.
    """
    return _flywheel()


def set_mode(arguments: ModeArguments) -> Flywheel:
    """Sets the learning router's mode, for every user of this installation.

    off: the rules decide and nothing is learned. shadow: the rules decide, while the router learns and
    records what it would do. active: the learned router decides.
    """
    change_flywheel(FlywheelChange(mode=arguments.mode))
    return _flywheel()


def force(arguments: ForceArguments) -> Flywheel:
    """Sends every routed task of this installation to one model while the mode is active, or ends that.

    To choose the model for some tasks only, set their `model` in swarm_dispatch instead.
    """
    change_flywheel(FlywheelChange(force=arguments.model))
    return _flywheel()


def reset(_: Nothing) -> Flywheel:
    """Makes the learning router forget all that it has learned. This cannot be undone: ask the user first.

    The mode, the costs, the ratings and the rankings stay.
    """
    reset_flywheel()
    return _flywheel()


def set_prices(edits: PriceEdits) -> PricesSet:
    """Sets prices per million tokens, which routing, quotes and billing use from then on.

    Each names a `model` (provider/id), or a `tier` with or without a `provider`, and gives both `input`
    and `output`. Either all are set or none. Other prices stay, and past calls keep their cost.
    """
    return store_prices(edits)


def _flywheel() -> Flywheel:
    state = flywheel_state()
    idle_force = state.force and state.mode != "active"
    return Flywheel(
        mode=state.mode,
        force=state.force,
        note=state.fault or ("The forced model applies only in active mode." if idle_force else None),
        learner=state.learner,
        attempts=state.rewards.attempts,
        mean_reward=state.rewards.mean,
        reward_terms=state.rewards.terms,
        shadow=state.shadow,
    )
