"""Whether a cap is what keeps a running batch from making more calls at once."""

import time

from django.utils import timezone

from dispatch.ledger.admission import read_caps
from dispatch.models import Batch, BatchStatus, Call, Pause

_RECENT_CALLS = 50
# A full cap has room for a moment whenever a call ends, and the notice must not flicker with it.
_LINGER_SECONDS = 3.0


class Bottleneck:
    def __init__(self) -> None:
        self._cap: Pause | None = None
        self._seen_at = 0.0

    def read(self, batch: Batch) -> Pause | None:
        if batch.status != BatchStatus.RUNNING or batch.is_gateway or not (batch.waiting and batch.running):
            return None
        cap, now = _full_cap(batch), time.monotonic()
        if cap or now - self._seen_at > _LINGER_SECONDS:
            self._cap, self._seen_at = cap, now
        return self._cap


def _full_cap(batch: Batch) -> Pause | None:
    """The cap under which calls in flight have left no room for another like the latest."""
    caps, balances = read_caps({batch.id}, timezone.now().date())
    if not any(balance.reserved for balance in balances.values()):
        return None
    latest = Call.objects.filter(batch_id=batch.id).order_by("-id").values_list("reserved", flat=True)
    needed = max(latest[:_RECENT_CALLS], default=0)
    for cap in caps[batch.id] if needed else ():
        if not cap.has_room(balances[cap.meter], needed):
            return cap.cause
    return None
