from router.models.installation import Clock, Notice, Preference
from router.models.learning import (
    Decision,
    Feedback,
    LogEntry,
    Reward,
    RewardTotal,
    Shortlist,
    Snapshot,
    Standing,
)
from router.models.registry import KeyGrant, PriceRow, Provider, ProviderModel, SealedKey, Seed

__all__ = [
    "Clock",
    "Decision",
    "Feedback",
    "KeyGrant",
    "LogEntry",
    "Notice",
    "Preference",
    "PriceRow",
    "Provider",
    "ProviderModel",
    "Reward",
    "RewardTotal",
    "SealedKey",
    "Seed",
    "Shortlist",
    "Snapshot",
    "Standing",
]
