"""Stores a quoted batch for the runners, once nobody could be spending by accident."""

import hashlib

from dispatch.batches.placing import PLACEMENT, place
from dispatch.batches.quote import Quote
from dispatch.batches.status import FIRST_REVIEW, UNFINISHED, conclude, recount, safety_cap
from dispatch.intake.spec import dump_options, dump_task
from dispatch.models import ApiKey, Batch, BatchStatus, Queue, Task, TaskBody
from router.errors import Conflict
from router.money import Nanos, limit_to_nanos, show, to_usd
from router.registry.catalog import current_catalog
from router.storage.clock import Transaction, ordered
from router.storage.rows import Columns

_TASKS = Columns(Task, "id", "batch", "position", "label", "excerpt", "twin_of", *PLACEMENT)
_BODIES = Columns(TaskBody, "task", "spec")
_TASKS_AT_ONCE = 2_000
_LARGEST_AMOUNT = 2**63 - 1


class Unconfirmed(Conflict):
    def __init__(self, quote: Quote) -> None:
        super().__init__(
            f"This batch will cost about {show(cost_to_confirm(quote))}. Give it a budget, or confirm it.",
            field="budget",
        )
        self.quote = quote

    def details(self) -> dict[str, object]:
        return {"expected_cost": to_usd(self.quote.expected_cost), "max_cost": to_usd(self.quote.max_cost)}


class AlreadySubmitted(Conflict):
    def __init__(self, batch: Batch) -> None:
        super().__init__(
            f"The same tasks are batch {batch.id}, which is {batch.status}. Go on with that one, or confirm "
            "that you mean to pay for them again.",
            field="confirm",
        )
        self.batch = batch

    def details(self) -> dict[str, object]:
        return {"duplicate_of": self.batch.id}


def submit(
    quote: Quote,
    *,
    by: str,
    key: ApiKey | None = None,
    idempotency_key: str | None = None,
    confirmed: bool = False,
    runner: int | None = None,
) -> Batch:
    spec = quote.spec
    confirmed = confirmed or spec.confirm
    if idempotency_key is not None:
        idempotency_key = f"{key.id if key else 0}:{hashlib.sha256(idempotency_key.encode()).hexdigest()}"
    with ordered() as transaction:
        if idempotency_key and (same := Batch.objects.filter(idempotency_key=idempotency_key).first()):
            if same.fingerprint != quote.fingerprint:
                raise Conflict(
                    f"It was used for batch {same.id}, which has other tasks.", field="Idempotency-Key"
                )
            return same
        if not confirmed and needs_confirmation(quote):
            raise Unconfirmed(quote)
        # Programs count on the API taking any batch below the threshold. Its reply names the earlier one.
        guarded = _is_dear(quote) if key else quote.max_cost > 0
        earlier = earlier_batch(quote) if guarded and not (confirmed or idempotency_key) else None
        if earlier is not None and earlier.status in UNFINISHED:
            raise AlreadySubmitted(earlier)

        budget = None if spec.budget is None else limit_to_nanos(spec.budget)
        batch = Batch.objects.create(
            name=spec.name or quote.excerpt(0)[:60] or "Untitled",
            options=dump_options(spec),
            fingerprint=quote.fingerprint,
            idempotency_key=idempotency_key,
            api_key=key,
            submitted_by=by[:200],
            runner=runner,
            budget=budget,
            cap=safety_cap(cost_to_confirm(quote)) if budget is None else budget,
            expected_cost=quote.expected_cost,
            max_cost=min(quote.max_cost, _LARGEST_AMOUNT),
            total=len(quote.lines),
            checks_trusted=not any(line.checked for line in quote.lines),
            auditioning=quote.plan.audition is not None and _sample(quote) is None,
            review_at=FIRST_REVIEW
            if quote.plan.learned and any(line.graded for line in quote.lines)
            else None,
        )
        _store_tasks(transaction, batch, quote)
        recount(batch.id)
        conclude(transaction, [batch.id])
    batch.refresh_from_db()
    return batch


def earlier_batch(quote: Quote) -> Batch | None:
    same = Batch.objects.filter(fingerprint=quote.fingerprint, text_deleted=False)
    return same.exclude(status=BatchStatus.CANCELLED).order_by("-id").first()


def needs_confirmation(quote: Quote) -> bool:
    return quote.spec.budget is None and _is_dear(quote)


def _is_dear(quote: Quote) -> bool:
    return cost_to_confirm(quote) > limit_to_nanos(current_catalog().preferences.confirm_above)


def cost_to_confirm(quote: Quote) -> Nanos:
    """What will be spent before the user is next asked: a sample pauses with its own, sharper quote."""
    sample = _sample(quote)
    return (
        quote.expected_cost if sample is None else sum(quote.lines[place].expected_cost for place in sample)
    )


def _sample(quote: Quote) -> set[int] | None:
    """Spread over the whole batch, since tables tend to be sorted."""
    size = quote.spec.sample
    if size is None:
        return None
    places = [place for place, line in enumerate(quote.lines) if line.twin_of is None and line.choice.model]
    return {places[step * len(places) // size] for step in range(size)} if size < len(places) else None


def _store_tasks(transaction: Transaction, batch: Batch, quote: Quote) -> None:
    lines, tasks = quote.lines, quote.spec.tasks
    ids = transaction.new_ids(len(lines))
    sample = _sample(quote)

    def queue(position: int) -> Queue:
        if lines[position].twin_of is not None:
            return Queue.TWIN
        held = batch.auditioning or (sample is not None and position not in sample)
        return Queue.HELD if held else Queue.READY

    for start in range(0, len(lines), _TASKS_AT_ONCE):
        positions = range(start, min(start + _TASKS_AT_ONCE, len(lines)))
        placements = place(transaction, [(ids[at], lines[at], queue(at)) for at in positions])
        _TASKS.insert(
            [
                (
                    *(ids[at], batch.id, at, tasks[at].id, quote.excerpt(at)),
                    None if (twin_of := lines[at].twin_of) is None else ids[twin_of],
                    *placement,
                )
                for at, placement in zip(positions, placements, strict=True)
            ]
        )
        _BODIES.insert([(ids[at], dump_task(tasks[at])) for at in positions])
