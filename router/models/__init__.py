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

__all__ = [
    "Clock",
    "Decision",
    "Feedback",
    "LogEntry",
    "Notice",
    "Preference",
    "Reward",
    "RewardTotal",
    "Shortlist",
    "Snapshot",
    "Standing",
]
