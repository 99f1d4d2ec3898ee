"""Deletes what a batch asked and was answered, and keeps what it cost."""

from django.db import connection

from dispatch.batches.lookup import find_batch
from dispatch.batches.status import UNFINISHED
from dispatch.intake.spec import BatchOptions, dump_options
from dispatch.models import Attempt, Batch, Call, TaskBody
from router.errors import Conflict
from router.storage.clock import ordered
from router.storage.rows import execute


def delete_text(batch_id: int) -> Batch:
    on_sqlite = connection.vendor == "sqlite"
    if on_sqlite:
        execute("PRAGMA secure_delete = ON")
    with ordered() as transaction:
        batch = find_batch(batch_id)
        if batch.status in UNFINISHED and not batch.is_gateway:
            raise Conflict(f"Batch {batch.id} is {batch.status}. Let it finish, or cancel it, first.")
        TaskBody.objects.filter(task__batch=batch).delete()
        # Errors and check results may quote the task or the answer.
        Attempt.objects.filter(task__batch=batch).update(answer="", transcript="", error="", check_detail="")
        Call.objects.filter(batch_id=batch.id).exclude(error="").update(error="")
        unnamed = (
            batch.name
            == (batch.tasks.filter(position=0).values_list("excerpt", flat=True).first() or "")[:60]
        )
        batch.tasks.update(excerpt="", error="", revision=transaction.revision)
        batch.name = "Untitled" if unnamed else batch.name
        batch.options, batch.text_deleted = dump_options(BatchOptions()), True
        batch.save()
    if on_sqlite and not connection.in_atomic_block:
        execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return batch
