"""The learner as a fold over the log. A process learns of its own events as of any other's: by reading."""

import logging
from contextlib import suppress

from django.db import DatabaseError, transaction

from router.learning import log
from router.models import Snapshot
from router.policy.belief import Belief
from router.policy.learner import Learner

# Bounds the events that a start has to replay.
SNAPSHOT_EVERY = 5_000

_logger = logging.getLogger(__name__)


class Fold:
    """Not thread-safe; the beliefs that it gives out are."""

    def __init__(self) -> None:
        self._start_over()
        self._begun = False

    def _start_over(self) -> None:
        self._learner = Learner()
        self._place = log.START
        self._unsaved = 0
        self.belief: Belief = self._learner.belief()
        # Set when the learner raised. Its state may be half updated, so it stays out until a reset.
        self.fault = ""

    def catch_up(self) -> bool:
        """Applies what is new in the log. Returns whether the rankings may have moved."""
        head = log.head(self._place)
        moved = not self._begun or not head.intact or head.last_reset > self._place.entry
        if not moved and head.last_entry == self._place.entry:
            return False
        after = self._place.entry
        if moved:
            self._start_over()
            self._restore(since=head.last_reset)
            after = max(self._place.entry, head.last_reset - 1)
        self._begun = False  # until the end, so that a failed read makes the next call start over
        while after < head.last_entry and (stretch := log.read_after(after)):
            self._apply(stretch)
            self._place, after = stretch.end, stretch.end.entry
            moved |= stretch.has_ratings
        self._conclude()
        self._begun = True
        return moved

    def due_snapshot(self) -> Snapshot | None:
        if self._unsaved < SNAPSHOT_EVERY or self.fault:
            return None
        self._unsaved = 0
        try:
            return Snapshot(entry=self._place.entry, stamp=self._place.stamp, state=self._learner.to_bytes())
        except Exception as error:
            self._fail(error)
            return None

    def _restore(self, since: int) -> None:
        snapshot = Snapshot.objects.filter(entry__gte=since).order_by("entry").last()
        if snapshot is None or not log.head(place := log.Place(snapshot.entry, snapshot.stamp)).intact:
            return
        try:
            self._learner, self._place = Learner.from_bytes(bytes(snapshot.state)), place
        except Exception as error:
            _logger.warning("The learner's snapshot is unreadable, so the whole log is replayed: %r", error)
            self._unsaved = SNAPSHOT_EVERY

    def _apply(self, stretch: log.Stretch) -> None:
        if self.fault:
            return
        try:
            for event in stretch.events:
                self._learner.apply(event)
        except Exception as error:
            self._fail(error)
        self._unsaved += stretch.entries

    def _conclude(self) -> None:
        if not self.fault:
            try:
                self.belief = self._learner.belief()
            except Exception as error:
                self._fail(error)

    def _fail(self, error: Exception) -> None:
        _logger.error("The learner failed; the rules route until it is reset.", exc_info=error)
        self.fault = f"{type(error).__name__}: {error}"
        self.belief = Learner().belief()


def save_snapshot(snapshot: Snapshot) -> None:
    """A full disk, or another process saving the same one, costs nothing that the log lacks."""
    with suppress(DatabaseError), transaction.atomic():
        Snapshot.objects.filter(entry__lte=snapshot.entry).delete()
        snapshot.save(force_insert=True)
