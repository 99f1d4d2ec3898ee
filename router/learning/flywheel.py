"""The flywheel's state, and its controls: mode, force, the reward's constants and reset."""

from dataclasses import asdict, fields

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from router import preferences
from router.errors import BadInput
from router.learning import log
from router.learning.routing import LEARNER_NOTICE, current_router
from router.learning.trends import (
    RewardTrend,
    ShadowReport,
    WeightPoint,
    reward_trend,
    shadow_report,
    weight_history,
)
from router.models import Snapshot
from router.notices import clear_notice
from router.policy.belief import Summary
from router.policy.demand import Mode
from router.policy.reward import RewardWeights
from router.registry.catalog import current_catalog
from router.storage.clock import ordered

REWARD_CONSTANTS = tuple(each.name for each in fields(RewardWeights))


class FlywheelState(BaseModel):
    mode: Mode
    force: str | None = Field(description="The model that takes every task in active mode.")
    fault: str | None = Field(description="Why the learner is out of service, if it is.")
    reward: RewardWeights
    learner: Summary
    rewards: RewardTrend
    weights: list[WeightPoint]
    shadow: ShadowReport


class FlywheelChange(BaseModel):
    """What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid")

    mode: Mode | None = None
    force: str | None = Field(default=None, description="A model's name; null or empty clears it.")
    reward: dict[str, FiniteFloat] = Field(default={}, description=f"Any of {', '.join(REWARD_CONSTANTS)}.")


def flywheel_state() -> FlywheelState:
    router = current_router()
    chosen = router.catalog.preferences
    return FlywheelState(
        mode=chosen.mode,
        force=chosen.force,
        fault=router.fault or None,
        reward=chosen.reward,
        learner=router.belief.summary(),
        rewards=reward_trend(),
        weights=weight_history(),
        shadow=shadow_report(),
    )


def change_flywheel(change: FlywheelChange) -> None:
    changes: dict[str, object] = {"mode": change.mode} if change.mode else {}
    if "force" in change.model_fields_set:
        if change.force and change.force not in current_catalog().entries:
            raise BadInput("No model has this name. `swarm models list` shows the names.", field="force")
        changes["force"] = change.force or None
    if not change.reward.keys() <= set(REWARD_CONSTANTS):
        raise BadInput(f"The constants are {', '.join(REWARD_CONSTANTS)}.", field="reward")
    with ordered() as tx:
        if change.reward:
            changes["reward"] = asdict(preferences.in_force(tx).reward) | change.reward
        preferences.update(**changes)


def reset_flywheel() -> None:
    """Forgets what was learned. The mode, the ledger, the ratings and so the rankings stay."""
    with ordered() as tx:
        log.append(tx, [(tx.new_id(), None, log.Cleared())])
        Snapshot.objects.all().delete()
        clear_notice(LEARNER_NOTICE)
