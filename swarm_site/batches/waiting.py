"""When it is worth waiting for a batch."""

from datetime import timedelta

from django.utils import timezone

from dispatch.models import Batch, BatchStatus, Pause

# A pause that ends by itself within this time is waited out.
SHORT_PAUSE = timedelta(minutes=2)


def goes_on(batch: Batch) -> bool:
    if batch.status == BatchStatus.PAUSED and batch.pause == Pause.PROVIDER and batch.resume_at:
        return batch.resume_at - timezone.now() < SHORT_PAUSE
    return batch.status == BatchStatus.RUNNING
