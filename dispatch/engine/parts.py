"""What the runner and the gateway of one process share."""

import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial

from dispatch.engine.job import Called
from dispatch.engine.lanes import Lanes
from dispatch.engine.outages import Outages
from dispatch.engine.setbacks import Unavailable
from dispatch.ledger.entries import CallStart, Ticket, end_of
from dispatch.ledger.settlement import SETTLE
from dispatch.ledger.writer import Writer
from dispatch.live.streams import Streams
from dispatch.tools.toolbox import Workshop
from dispatch.wire.client import OnChunk, ProviderClient
from dispatch.wire.errors import NO_TOOLS, ProviderError, Remedy
from dispatch.wire.reply import Reply
from router.learning.routing import Router, current_router
from router.registry.catalog import Entry
from router.registry.document import BUILTIN
from router.registry.providers import pause_provider


@dataclass(slots=True)
class Engine:
    """It lasts as long as its lease."""

    lease: int
    writer: Writer
    router: Router  # the runner keeps it fresh
    client: ProviderClient = field(default_factory=ProviderClient)
    workshop: Workshop = field(default_factory=Workshop)
    lanes: Lanes = field(default_factory=Lanes)
    outages: Outages = field(default_factory=Outages)
    streams: Streams = field(default_factory=Streams)
    without_tools: set[str] = field(default_factory=set)  # models whose server has refused them

    def callable(self, model: str) -> Entry:
        """The model's entry, or Unavailable with why it cannot be called now."""
        entry = self.router.catalog.entries.get(model)
        if entry is None:
            raise Unavailable(f"{model} is no longer in the registry.")
        provider = entry.provider
        lane = self.lanes.of(provider)
        if reason := lane.halted or provider.paused:
            raise Unavailable(f"{provider.display_name} is paused. {reason}")
        if entry.card.unavailable:
            raise Unavailable(f"{model} is unavailable: {entry.card.unavailable}")
        if lane.long_wait:
            reason = f"{provider.display_name} is rate limiting calls until {_clock(lane.wait_until)}."
            raise Unavailable(reason, lane.wait_until)
        if outage := self.outages.of(model):
            reason = f"{model} is failing every call, and rests until {_clock(outage.until)}. {outage.error}"
            raise Unavailable(reason, outage.until)
        return entry

    def out_of_reach(self) -> set[str]:
        """Models that the router takes for available, but that this process knows better about."""
        names = set()
        for card in self.router.catalog.cards:
            if not card.unavailable:
                try:
                    self.callable(card.name)
                except Unavailable:
                    names.add(card.name)
        return names

    def not_instead_of(self, model: str) -> set[str]:
        """The models that a task cannot move to from this one."""
        excluded = self.out_of_reach()
        if not model.startswith(f"{BUILTIN}/"):
            # A missing key must never hand paid work to the tiny models.
            excluded |= {card.name for card in self.router.catalog.cards if card.provider == BUILTIN}
        return excluded

    async def place(
        self,
        start: CallStart,
        ticket: Ticket,
        body: bytes,
        reply: Reply,
        deadline: float,
        on_chunk: OnChunk | None,
    ) -> Called:
        """Makes an admitted call, and settles it however it ends."""
        entry, account = start.entry, start.account
        reply.output_limit = start.output_limit
        stream = self.streams.open(account.batch_id, account.task_id, account.attempt_id, reply)
        began = time.monotonic()
        error = None
        try:
            await self.client.complete(entry, body, reply, deadline=deadline, on_chunk=on_chunk)
        except ProviderError as failure:
            error = failure
        except BaseException:
            self.writer.send(SETTLE, end_of(start, ticket, reply, time.monotonic() - began, cancelled=True))
            raise
        finally:
            self.streams.close(stream)
        seconds = time.monotonic() - began
        end = end_of(start, ticket, reply, seconds, error)
        end.wait_until = self._learn_health(entry, account.task_id, error)
        self.writer.send(SETTLE, end)
        return Called(error, end.bill.cost, sum(end.tokens[:3]), end.tokens.output, seconds)

    async def pause_provider(self, entry: Entry, reason: str) -> None:
        """Stores the halt that a call set, for every process and for the dashboard."""
        try:
            await self.writer.run(partial(pause_provider, entry.provider.key, reason, entry.provider))
            self.router = await self.writer.run(current_router)
        finally:
            self.lanes.of(entry.provider).halted = ""

    async def aclose(self) -> None:
        await self.client.aclose()
        await self.workshop.aclose()
        await self.writer.aclose()

    def _learn_health(self, entry: Entry, task_id: int, error: ProviderError | None) -> float:
        """Returns the time until which the provider is to be left alone, or 0."""
        lane = self.lanes.of(entry.provider)
        if error is None:
            lane.accepted()
            self.outages.succeeded(entry.card.name)
        elif error.remedy is Remedy.WAIT:
            return lane.refused(error.retry_after)
        elif error.remedy is Remedy.PAUSE_PROVIDER:
            lane.halted = error.message
        elif error.remedy is Remedy.RETRY or (error.status in (403, 404) and error.code != NO_TOOLS):
            self.outages.failed(entry.card.name, task_id, error.message)
            if error.timed_out:
                lane.capacity.refused()
        return 0.0


def _clock(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%H:%M:%S} UTC"
