"""The router as it stands now: the registry, the rankings and the learner's belief, in one snapshot."""

import threading
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from django.db import DatabaseError
from django.utils import timezone

from router.embedding import embed
from router.learning.fold import Fold, save_snapshot
from router.learning.standings import recent_records
from router.learning.totals import day_of
from router.notices import raise_notice
from router.plugins import collect_named
from router.policy.audition import Audition
from router.policy.belief import Belief
from router.policy.choice import Choice, Plan
from router.policy.demand import Demand, Mode, RouteOptions
from router.policy.kinds import Kind
from router.policy.route import reroute, route
from router.policy.rules import Records
from router.registry.catalog import Catalog, current_catalog

LEARNER_NOTICE = "learner"

# Routing does no I/O, so a fault waits here for the next `current_router` to store it.
_faults: set[str] = set()


@dataclass(frozen=True, slots=True)
class Router:
    """Immutable and free of I/O, so it may be used on the event loop or any thread."""

    catalog: Catalog
    kinds: Mapping[str, Kind]
    records: Records
    belief: Belief
    fault: str = ""  # why the learner is out of service

    def plan(self, demands: Sequence[Demand], options: RouteOptions) -> Plan:
        plan = route(
            demands,
            self.catalog.cards,
            options,
            mode=self._mode,
            force=self.catalog.preferences.force,
            kinds=self.kinds,
            records=self.records,
            belief=self.belief,
            embed=embed,
        )
        if plan.learner_error:
            _faults.add(plan.learner_error)
        if self.fault and self.catalog.preferences.mode != "off":
            return replace(plan, learner_error=self.fault)
        return plan

    def reroute(
        self,
        demand: Demand,
        options: RouteOptions,
        chooser: Literal["escalation", "fallback"],
        barred: Collection[str] = (),
    ) -> Choice:
        """`demand.excluded` are the models that failed the task. `barred` ones are only not to be had."""
        cards = self.catalog.cards
        if any(card.name in barred and not card.unavailable for card in cards):
            cards = tuple(
                replace(card, unavailable="it cannot take over just now") if card.name in barred else card
                for card in cards
            )
        return reroute(
            demand,
            cards,
            options,
            chooser=chooser,
            mode=self._mode,
            force=self.catalog.preferences.force,
            kinds=self.kinds,
            records=self.records,
            belief=self.belief,
            embed=embed,
        )

    def audition(self, options: RouteOptions) -> Audition:
        return Audition(
            cards=self.catalog.cards,
            options=options,
            kinds=self.kinds,
            records=self.records,
            belief=self.belief,
            embed=embed,
        )

    @property
    def _mode(self) -> Mode:
        return "off" if self.fault else self.catalog.preferences.mode


class Follower:
    """Keeps a Router up to date with the database."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._fold = Fold()
        self._router: Router | None = None
        self._records: Records = {}
        self._records_day: int | None = None

    def current(self) -> Router:
        catalog = current_catalog()
        today = day_of(timezone.now())
        with self._lock:
            if self._fold.catch_up():
                self._records_day = None
            if self._records_day != today:
                self._records, self._records_day = recent_records(today), today
            known, belief, fault = self._router, self._fold.belief, self._fold.fault
            if fault and not (known and known.fault):
                _faults.add(fault)
            if not (
                known
                and known.catalog is catalog
                and known.belief is belief
                and known.records is self._records
            ):
                known = self._router = Router(catalog, task_kinds(), self._records, belief, fault)
            snapshot = self._fold.due_snapshot()
        # Writes wait for the database's lock, whose holder may be waiting for ours.
        if snapshot is not None:
            save_snapshot(snapshot)
        if _faults:
            _report_fault()
        return known


@cache
def task_kinds() -> Mapping[str, Kind]:
    """The built-in kinds, then the plugins'."""
    return collect_named("swarm_kinds", Kind)


@cache
def _follower() -> Follower:
    return Follower()


def current_router() -> Router:
    """Reflects everything committed before the call, by any process."""
    return _follower().current()


def _report_fault() -> None:
    with suppress(KeyError, DatabaseError):  # another thread took it, or the disk is full
        cause = _faults.pop()[:300].replace("\0", "")
        text = (
            f"The learner failed, so the rules routed instead ({cause}). Resetting the flywheel may clear it."
        )
        raise_notice(LEARNER_NOTICE, text, "/flywheel/")
