"""Leases: a runner's hold on its tasks and open calls, and the recovery of a dead runner's.

A lease is judged by whether it is renewed while this runner's own renewals go through, never by a
clock. So a sleeping laptop, a long lock or skewed clocks cannot make the living look dead.
"""

from dispatch.batches.status import release_tasks
from dispatch.ledger.settlement import settle_abandoned
from dispatch.ledger.writer import WriterClosed
from dispatch.models import Batch, Lease
from router.storage.clock import Transaction, ordered
from router.storage.rows import select

HEARTBEAT_SECONDS = 1.0
MISSED_HEARTBEATS = 7


class LeaseLost(WriterClosed):
    """Another runner took this one for dead and has recovered its work."""


def take_lease() -> int:
    with ordered() as transaction:
        return Lease.objects.create(id=transaction.new_id(), renewed=transaction.revision).id


def renew(lease: int, transaction: Transaction) -> None:
    """Opens each of a runner's transactions, so nothing is written under a lease that was lost."""
    if not select(
        "UPDATE dispatch_lease SET renewed = %s WHERE id = %s RETURNING id", [transaction.revision, lease]
    ):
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
