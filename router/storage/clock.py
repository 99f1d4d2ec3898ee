"""Ordered transactions.

Each one locks the clock row first, so they run one after another on PostgreSQL as they do on SQLite.
Ids and revisions taken from the clock therefore grow in commit order, and a reader who has seen one
has seen all before it. Caps, leases, the learner's log and the live matrix rest on that.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from django.db import connection, transaction
from django.utils import timezone

from router.models import Clock
from router.storage.rows import execute, select, straight_to_the_driver

_TABLE = Clock._meta.db_table
_ADVANCE = (
    f"INSERT INTO {_TABLE} (id, tick, config_revision) VALUES (1, 1, 0) "
    f"ON CONFLICT (id) DO UPDATE SET tick = {_TABLE}.tick + 1 RETURNING tick, config_revision"
)
_open = threading.local()


@dataclass(slots=True)
class Transaction:
    revision: int  # stamps the rows that this transaction changes
    config_revision: int
    now: datetime
    db_now: object  # `now` as raw SQL takes it
    last_id: int

    def new_id(self) -> int:
        self.last_id += 1
        return self.last_id

    def new_ids(self, count: int) -> range:
        self.last_id += count
        return range(self.last_id - count + 1, self.last_id + 1)

    def config_changed(self) -> None:
        """Tells every process to reload the registry, prices and preferences."""
        # Not +1: a revision is never used twice, even by a database that was emptied or restored.
        self.config_revision = max(self.config_revision + 1, int(self.now.timestamp() * 1e6))
        Clock.objects.update(config_revision=self.config_revision)


@contextmanager
def ordered() -> Iterator[Transaction]:
    """Opens an ordered transaction, or joins the one that this thread has open."""
    if (outer := getattr(_open, "transaction", None)) is not None:
        yield outer
        return
    with transaction.atomic(), straight_to_the_driver():
        [(tick, config_revision)] = select(_ADVANCE)
        now = timezone.now()
        current = Transaction(tick, config_revision, now, connection.ops.adapt_datetimefield_value(now), tick)
        _open.transaction = current
        try:
            yield current
        finally:
            _open.transaction = None
        if current.last_id != tick:
            execute(f"UPDATE {_TABLE} SET tick = %s", [current.last_id])


def read_clock() -> tuple[int, int]:
    """The last committed tick and configuration revision."""
    [(tick, config_revision)] = select(f"SELECT tick, config_revision FROM {_TABLE}") or [(0, 0)]
    return tick, config_revision
