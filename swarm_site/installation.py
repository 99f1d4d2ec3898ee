"""The preferences that the Settings page and /api/settings change."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from router import preferences
from router.amounts import Amount, ExactAmount
from router.errors import BadInput
from router.registry.catalog import current_catalog


class Settings(BaseModel):
    daily_limit: ExactAmount | None = Field(description="USD for the whole installation, per UTC day.")
    confirm_above: ExactAmount = Field(
        description="A quote above this many USD needs a confirmation or a budget."
    )
    currency: Literal["USD", "CNY"]
    cny_per_usd: ExactAmount
    highlight_provider: str | None
    use_builtin: bool
    store_gateway_text: bool


class SettingsChange(BaseModel):
    """What is left out stays as it is. `Preferences` holds the bounds."""

    model_config = ConfigDict(extra="forbid")

    daily_limit: Amount | None = None
    confirm_above: Amount | None = None
    currency: Literal["USD", "CNY"] | None = None
    cny_per_usd: Amount | None = None
    highlight_provider: str | None = None
    use_builtin: bool | None = None
    store_gateway_text: bool | None = None


def current_settings() -> Settings:
    return Settings.model_validate(preferences.load(), from_attributes=True)


def change_settings(change: SettingsChange) -> Settings:
    if change.highlight_provider not in {None, *current_catalog().providers}:
        raise BadInput("there is no such provider.", field="highlight_provider")
    preferences.update(**change.model_dump(exclude_unset=True))
    return current_settings()
