"""What the ledger and the batches show to need a person, beside the notices."""

from dataclasses import dataclass
from datetime import timedelta

from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlencode

from dispatch.costs.usage import Report
from dispatch.ledger.meters import day_meter, key_meter, read_meters
from dispatch.models import ApiKey, Batch, BatchStatus
from router.money import limit_to_nanos, show
from router.registry.catalog import Catalog

_NEAR_LIMIT = 0.8
_MOST_OF_A_SORT = 5


@dataclass(frozen=True, slots=True)
class Concern:
    title: str
    detail: str
    link: str
    action: str
    for_admins: bool = False  # whether only they can take the action


def concerns(catalog: Catalog, recent: Report) -> list[Concern]:
    return [*_paused_batches(), *_limits(catalog), *_failures(), *_guesses(catalog, recent)]


def _paused_batches() -> list[Concern]:
    paused = Batch.objects.filter(status=BatchStatus.PAUSED, is_gateway=False).defer("options")
    return [
        Concern(f"{batch.name} is paused", batch.reason, f"/batches/{batch.id}/", "Open")
        for batch in paused.order_by("-id")[:_MOST_OF_A_SORT]
    ]


def _failures() -> list[Concern]:
    lately = Batch.objects.filter(status=BatchStatus.DONE, finished_at__gt=timezone.now() - timedelta(days=1))
    return [
        Concern(
            f"{batch.name} finished with failures",
            f"{batch.failed:,} of {batch.total:,} tasks failed.",
            f"/batches/{batch.id}/",
            "Open",
        )
        for batch in lately.filter(failed__gt=0, is_gateway=False).defer("options").order_by("-id")[:3]
    ]


def _limits(catalog: Catalog) -> list[Concern]:
    today = timezone.now().date()
    limits = {
        key_meter(key.id, key.period, today): (f"The key {key.name}", f"this {key.period}", key.limit)
        for key in ApiKey.objects.filter(revoked_at=None, limit__isnull=False)
    }
    if (daily := catalog.preferences.daily_limit) is not None:
        limits[day_meter(today)] = ("This installation", "today", limit_to_nanos(daily))
    balances = read_meters(limits)
    return [
        Concern(
            f"{who} is {'at' if used >= limit else 'near'} its limit",
            f"{show(used)} of {show(limit)} is spent or possibly billed {when}.",
            "/settings/",
            "Limits",
            for_admins=True,
        )
        for meter, (who, when, limit) in limits.items()
        if limit and (used := balances[meter].committed) >= _NEAR_LIMIT * limit
    ]


def _guesses(catalog: Catalog, recent: Report) -> list[Concern]:
    """A guess stays in the ledger until a price is entered, and then until its calls are repriced."""
    found = []
    for line in recent.lines["model"]:
        if line.sums.guessed_cost and (entry := catalog.entries.get(line.name)):
            amount = f"{show(line.sums.guessed_cost)} of its recent spend"
            if entry.tariff.term(timezone.now()).guessed:
                detail = f"{amount} is a guess from its tier."
                title, link, action = f"{line.name} has no price", reverse("prices"), "Set a price"
            else:
                link = f"{reverse('reprice')}?{urlencode({'model': line.name})}"
                detail = f"{amount} was guessed before it had a price."
                title, action = f"{line.name} has guessed costs", "Reprice"
            found.append(Concern(title, detail, link, action, for_admins=True))
    return found[:_MOST_OF_A_SORT]
