"""What an admin can set for the whole installation while it runs."""

from dataclasses import asdict
from decimal import Decimal
from functools import lru_cache
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from router.models import Preference
from router.policy.demand import Mode
from router.policy.reward import RewardWeights
from router.storage.clock import Transaction, ordered
from router.validation import validated


class Preferences(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    mode: Mode = "shadow"
    force: str | None = None
    cny_per_usd: Decimal = Field(default=Decimal(7), ge=Decimal("0.01"), le=1000)
    currency: Literal["USD", "CNY"] = "USD"
    highlight_provider: str | None = None
    daily_limit: Decimal | None = Field(default=None, ge=0, le=10**8)
    confirm_above: Decimal = Field(default=Decimal(5), ge=0, le=10**8)
    # Built-in models get work beside other providers only when this is on.
    use_builtin: bool = False
    store_gateway_text: bool = True
    reward: RewardWeights = RewardWeights()

    @field_validator("reward")
    @classmethod
    def _in_range(cls, weights: RewardWeights) -> RewardWeights:
        for name, amount in asdict(weights).items():
            most = 100_000 if name.endswith(("_seconds", "_per_cny")) else 1
            if not 0 <= amount <= most:
                raise ValueError(f"{name} must be from 0 to {most:,}")
        if weights.very_slow_seconds < weights.slow_seconds:
            raise ValueError("very_slow_seconds must not be less than slow_seconds")
        return weights


def load() -> Preferences:
    stored = Preference.objects.filter(name__in=list(Preferences.model_fields))
    return Preferences.model_validate(dict(stored.values_list("name", "value")))


def in_force(transaction: Transaction) -> Preferences:
    """As `load`, with no query unless they have changed."""
    return _at_revision(transaction.config_revision)


@lru_cache(maxsize=1)
def _at_revision(config_revision: int) -> Preferences:
    return load()


def update(**changes: object) -> Preferences:
    with ordered() as transaction:
        updated = validated(Preferences, load().model_dump() | changes)
        for name, value in updated.model_dump(mode="json", include=set(changes)).items():
            Preference.objects.update_or_create(name=name, defaults={"value": value})
        transaction.config_changed()
    return updated
