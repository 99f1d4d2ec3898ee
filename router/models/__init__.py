from router.models.installation import Clock, Notice, Preference
from router.models.learning import Decision

__all__ = ["Clock", "Decision", "Notice", "Preference"]
