"""Figures for a whole batch: by model, by kind, and how fast it goes."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache

from django.db.models import Count, Q, Sum
from django.utils import timezone

from dispatch.models import Batch, BatchStatus, Call, CallStatus, Spend, Task, TaskStatus

_RECENT_CALLS = 500
_FEWEST_FOR_A_PACE = 5
_LONGEST_LULL = timedelta(seconds=10)


@dataclass(slots=True)
class Share:
    """One model's part of a batch. A task counts for the model that has it now, or had it last."""

    tasks: int = 0
    done: int = 0
    failed: int = 0
    cost: int = 0


@dataclass(frozen=True, slots=True)
class Census:
    shares: dict[str, Share]
    kinds: list[str]
    tokens: int
    estimated: bool  # whether some of the cost is
    possibly_billed: int
    tasks_per_second: float | None


def take_census(batch: Batch, revision: int | None) -> Census:
    """`revision` is that of the task that changed last."""
    shares = defaultdict[str, Share](Share)
    kinds = set()
    for model, kind, count, done, failed in _count_tasks(batch.id, (batch.created_at, revision)):
        kinds.add(kind)
        share = shares[model]
        share.tasks += count
        share.done += done
        share.failed += failed
    shares.pop("", None)

    spends = list(
        Spend.objects.filter(batch_id=batch.id)
        .values("model")
        .annotate(
            spent=Sum("cost"),
            unsure=Sum("estimated_cost") + Sum("guessed_cost"),
            beyond=Sum("held"),
            tokens=Sum("input_tokens")
            + Sum("cache_read_tokens")
            + Sum("cache_write_tokens")
            + Sum("output_tokens"),
        )
    )
    for spend in spends:
        shares[spend["model"]].cost = spend["spent"]
    return Census(
        shares=dict(sorted(shares.items())),
        kinds=sorted(kinds),
        tokens=sum(spend["tokens"] for spend in spends),
        estimated=any(spend["unsure"] for spend in spends),
        possibly_billed=sum(spend["beyond"] for spend in spends),
        tasks_per_second=_pace(batch) if batch.status == BatchStatus.RUNNING else None,
    )


@lru_cache(maxsize=16)
def _count_tasks(batch_id: int, version: object) -> list[tuple[str, str, int, int, int]]:
    """It reads every task, so it is kept for the next page of a batch that has not changed."""
    counts = {status: Count("id", filter=Q(status=status)) for status in (TaskStatus.DONE, TaskStatus.FAILED)}
    tasks = Task.objects.filter(batch_id=batch_id).values_list("model", "kind")
    return list(tasks.annotate(Count("id"), **counts))


def _pace(batch: Batch) -> float | None:
    """From the latest calls, back to the last lull, so that a pause does not count as slow work."""
    calls = Call.objects.filter(batch_id=batch.id, status=CallStatus.OK).order_by("-id")
    now = timezone.now()
    since, tasks = now, set[int]()
    for task_id, began, duration_ms in calls.values_list("task_id", "started_at", "duration_ms")[
        :_RECENT_CALLS
    ]:
        took = timedelta(milliseconds=duration_ms)
        if since - (began + took) > max(_LONGEST_LULL, 2 * took):
            break
        since = min(since, began)
        tasks.add(task_id)
    return (
        len(tasks) / (now - since).total_seconds()
        if len(tasks) >= _FEWEST_FOR_A_PACE and since < now
        else None
    )
