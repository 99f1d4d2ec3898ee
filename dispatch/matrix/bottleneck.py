"""Whether a cap is what keeps a running batch from making more calls at once."""

import time

from django.utils import timezone

from dispatch.ledger.meters import batch_meter, day_meter, read_meters
from dispatch.models import Batch, BatchStatus, Call, Pause
from router.money import limit_to_nanos
from router.preferences import Preferences

_RECENT_CALLS = 50
# A full cap has room for a moment whenever a call ends, and the notice must not flicker with it.
_LINGER_SECONDS = 3.0


class Bottleneck:
    def __init__(self) -> None:
        self._cap: Pause | None = None
        self._seen_at = 0.0

    def read(self, batch: Batch, preferences: Preferences) -> Pause | None:
        if batch.status != BatchStatus.RUNNING or batch.is_gateway or not batch.waiting:
            return None
        cap, now = _full_cap(batch, preferences), time.monotonic()
        if cap or now - self._seen_at > _LINGER_SECONDS:
            self._cap, self._seen_at = cap, now
        return self._cap


def _full_cap(batch: Batch, preferences: Preferences) -> Pause | None:
    """The cap under which calls in flight have left no room for another like the latest."""
    names = batch_meter(batch.id), day_meter(timezone.now().date())
    own, day = read_meters(names).values()
    if not own.reserved and not day.reserved:
        return None
    latest = Call.objects.filter(batch_id=batch.id).order_by("-id").values_list("reserved", flat=True)
    needed = max(latest[:_RECENT_CALLS], default=0)
    if not needed:
        return None
    spent = batch.cost if batch.budget is None else own.committed
    if batch.cap is not None and spent + own.reserved + needed > batch.cap:
        return Pause.BUDGET
    limit = preferences.daily_limit
    if limit is not None and day.committed + day.reserved + needed > limit_to_nanos(limit):
        return Pause.DAILY_LIMIT
    return None
