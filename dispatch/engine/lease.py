"""Leases: a runner's hold on its tasks and open calls, and the recovery of a dead runner's.

A lease is judged by whether it is renewed while this runner's own renewals go through, never by a
clock. So a sleeping laptop, a long lock or skewed clocks cannot make the living look dead.
"""

from django.db import connection

from dispatch.batches.status import release_tasks
from dispatch.ledger.settlement import settle_abandoned
from dispatch.ledger.writer import WriterClosed
from dispatch.models import Batch, Lease
from router.storage.clock import Transaction, ordered
from router.storage.rows import execute, select

HEARTBEAT_SECONDS = 1.0
MISSED_HEARTBEATS = 7

_RENEW = """
    UPDATE dispatch_lease SET renewed = %s, writes = COALESCE(%s, writes) WHERE id = %s AND writes <> %s
    RETURNING id
"""


class LeaseLost(WriterClosed):
    """Another runner took this one for dead and has recovered its work."""


def take_lease() -> int:
    with ordered() as transaction:
        return Lease.objects.create(id=transaction.new_id(), renewed=transaction.revision).id


def renew(lease: int, transaction: Transaction, number: int | None = None) -> bool:
    """Opens each of a runner's transactions, so nothing is written under a lease that was lost.

    False if the writer's transaction of this number has been committed already.
    """
    if select(_RENEW, [transaction.revision, number, lease, number or -1]):
        return True
    if Lease.objects.filter(id=lease).exists():
        return False
    raise LeaseLost


def recover(lease: int) -> None:
    """Ends a lease. Its open calls are closed as possibly billed, and its tasks go back in the queue."""
    with ordered() as transaction:
        Lease.objects.filter(id=lease).delete()
        Batch.objects.filter(runner=lease).update(runner=None)
        settle_abandoned(transaction, lease)
        release_tasks(transaction, lease)


class Watch:
    """Counts the heartbeats that other runners have missed."""

    def __init__(self) -> None:
        self._missed: dict[tuple[int, int], int] = {}

    def beat(self, own: int) -> None:
        with ordered() as transaction:
            renew(own, transaction)
            leases = select("SELECT id, renewed FROM dispatch_lease")
            self._missed = {(lease, at): self._missed.get((lease, at), -1) + 1 for lease, at in leases}
            for (lease, _), missed in self._missed.items():
                if missed >= MISSED_HEARTBEATS:
                    recover(lease)
        if connection.vendor == "sqlite":
            # Commits are not flushed to disk one by one. This bounds what a power cut can lose.
            execute("PRAGMA wal_checkpoint(PASSIVE)")
