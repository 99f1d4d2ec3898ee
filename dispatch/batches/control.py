"""Pause, resume and cancel. These change rows only: the runners see it at their next write or survey."""

from decimal import Decimal

from dispatch.batches.lookup import find_batch
from dispatch.batches.status import UNFINISHED, allowance, conclude, cost_to_finish, finish, safety_cap
from dispatch.intake.spec import load_options
from dispatch.models import ApiKey, Attempt, AttemptStatus, Batch, BatchStatus, Pause, Queue, TaskStatus
from router.errors import Conflict, Forbidden
from router.money import Nanos, limit_to_nanos
from router.registry.catalog import current_catalog
from router.registry.providers import resume_provider
from router.storage.clock import Transaction, ordered

ENDS_BY_ITSELF = (Pause.DAILY_LIMIT, Pause.KEY_LIMIT, Pause.PROVIDER)


def pause_batch(batch_id: int) -> Batch:
    """Calls in flight finish and are kept. No new one leaves."""
    with ordered():
        batch = controllable(batch_id)
        if batch.status == BatchStatus.RUNNING or batch.pause in ENDS_BY_ITSELF:
            batch.status, batch.pause, batch.reason = BatchStatus.PAUSED, Pause.USER, "Paused by request."
            batch.save()
    return batch


def resume_batch(batch_id: int, budget: Decimal | None = None, *, runner: int | None = None) -> Batch:
    with ordered() as transaction:
        batch = controllable(batch_id)
        if batch.status == BatchStatus.CANCELLED:
            raise Conflict(
                f'Batch {batch.id} was cancelled. To run its cancelled tasks, send {{"only": "cancelled"}} '
                f"to /api/batches/{batch.id}/retry, or run `swarm batches retry {batch.id} --only cancelled`."
            )
        if budget is not None:
            batch.budget = batch.cap = limit_to_nanos(budget)
            batch.save()
        if batch.status == BatchStatus.DONE:
            return batch

        if batch.pause == Pause.BUDGET:
            extend_safety_cap(batch, allowance(batch))
        if batch.pause == Pause.SAMPLE:
            extend_safety_cap(batch, safety_cap(cost_to_finish(batch)))  # the quote that its pause showed
            batch.auditioning = (
                load_options(batch.options).audition and current_catalog().preferences.mode != "off"
            )
            if not batch.auditioning:
                batch.tasks.filter(queue=Queue.HELD).update(queue=Queue.READY)
        batch.checks_trusted |= batch.pause == Pause.CHECKS
        batch.runner = runner or (batch.runner if batch.status == BatchStatus.RUNNING else None)
        if batch.tasks.filter(queue=Queue.PARKED).exists():
            allowed = load_options(batch.options).providers
            for provider in current_catalog().providers.values():
                if provider.paused and (allowed is None or provider.key in allowed):
                    resume_provider(provider.key)
        _set_going(transaction, batch)
    return find_batch(batch_id)


def wake(batch_id: int) -> None:
    """Tries again after a wait has run out or the configuration has changed. It pauses anew if it must."""
    with ordered() as transaction:
        batch = Batch.objects.get(id=batch_id)
        if batch.status == BatchStatus.RUNNING or batch.pause in ENDS_BY_ITSELF:
            _set_going(transaction, batch)


def cancel_batch(batch_id: int) -> Batch:
    """Finished answers are kept. Calls in flight are cut, and stay in the ledger as possibly billed."""
    with ordered() as transaction:
        batch = controllable(batch_id)
        if batch.status in UNFINISHED:
            tasks = batch.tasks.filter(status__in=(TaskStatus.WAITING, TaskStatus.RUNNING))
            unfinished = (AttemptStatus.RUNNING, AttemptStatus.SUSPENDED)
            Attempt.objects.filter(task__in=tasks, status__in=unfinished).update(
                status=AttemptStatus.CANCELLED
            )
            tasks.update(
                status=TaskStatus.CANCELLED,
                queue=Queue.OUT,
                runner=None,
                error="",
                revision=transaction.revision,
            )
            finish(transaction, batch.id, BatchStatus.CANCELLED)
    return find_batch(batch_id)


def controllable(batch_id: int) -> Batch:
    batch = find_batch(batch_id)
    if batch.is_gateway:
        raise Conflict(f"Batch {batch.id} is a log of gateway turns. Its key's settings control those.")
    return batch


def require_may_spend(key: ApiKey, batch: Batch) -> None:
    """A batch spends under its own key's limits, so a restricted key must not set another's going."""
    if batch.api_key_id != key.id and (key.limit is not None or key.providers):
        raise Forbidden(f"This key has limits of its own, and batch {batch.id} was not submitted with it.")


def extend_safety_cap(batch: Batch, more: Nanos) -> None:
    """Asking for more work renews the allowance of a batch without a budget. A budget moves only by hand."""
    if batch.budget is None:
        batch.cap = max(batch.cap or 0, batch.cost + more)


def _set_going(transaction: Transaction, batch: Batch) -> None:
    batch.tasks.filter(queue=Queue.PARKED).update(queue=Queue.READY, error="", revision=transaction.revision)
    batch.status, batch.pause, batch.reason, batch.resume_at = BatchStatus.RUNNING, "", "", None
    batch.save()
    conclude(transaction, [batch.id])
