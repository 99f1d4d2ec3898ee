"""One turn, from its chosen model to its stored result.

Clients retry by themselves, so the gateway does not: it only moves on to another model.
"""

import asyncio
import time
from dataclasses import dataclass, replace

from dispatch.batches.demands import output_limit
from dispatch.batches.quote import excerpt_of
from dispatch.engine.agent import answer_in
from dispatch.engine.beginning import BEGIN, Beginning
from dispatch.engine.ending import END, Ending, Finish
from dispatch.engine.interrupts import Interrupts
from dispatch.engine.job import Answer, Job, Try
from dispatch.engine.lanes import Lane, Share
from dispatch.engine.parts import Engine
from dispatch.engine.setbacks import Suspended, Unavailable
from dispatch.gateway import errors
from dispatch.gateway.conversation import Conversation
from dispatch.gateway.errors import GatewayError
from dispatch.gateway.log import MARK, OPEN_TURN, TURN_OPTIONS, NewTurn, Served, Stale
from dispatch.gateway.relay import Relay
from dispatch.gateway.request import ChatRequest
from dispatch.intake.spec import TaskSpec, dump_task
from dispatch.intake.work import Work, text_of
from dispatch.ledger.admission import Admission, OverCap, Throttled
from dispatch.ledger.entries import CallStart, Ticket, input_bound
from dispatch.models import ApiKey, AttemptStatus, Purpose
from dispatch.wire.errors import ProviderError, Remedy
from dispatch.wire.reply import Reply
from dispatch.wire.request import Chat, encode_request
from router.policy.choice import Choice
from router.policy.demand import Demand, RouteOptions
from router.registry.catalog import Catalog

MOST_MODELS = 3
# How long a turn waits for its provider's pace, or for calls in flight to free money under a cap.
PATIENCE_SECONDS = 5.0
_POLL_SECONDS = 0.05
_CLIENT_LEFT = "The client left before the answer was complete."


class StaleTurn(Exception):
    """The configuration changed under the turn before anything was stored. It starts again."""


@dataclass(slots=True)
class Turn:
    engine: Engine
    catalog: Catalog  # that it was routed by
    key: ApiKey
    share: Share
    request: ChatRequest
    work: Work
    demand: Demand
    options: RouteOptions
    conversation: Conversation
    relay: Relay
    interrupts: Interrupts

    async def serve(self, choice: Choice) -> None:
        """Raises GatewayError."""
        post = self.engine.writer.post
        first = Try(0, choice.model or "", choice.chooser)
        job = Job(0, 0, self.key.id, self.engine.lease, choice.kind, self.work, first)
        while True:
            try:
                reply = await self._call(job, choice)
            except Suspended:
                if job.task_id:
                    await post(END, Ending(job, AttemptStatus.CANCELLED, Finish(None, _CLIENT_LEFT)))
                return
            except GatewayError as error:
                job.tried.add(job.attempt.model)
                following = self._next_model(job) if error.another_model_may_serve else None
                if job.task_id:
                    cause = error.message if self._keeps_text else f"HTTP {error.status}"
                    ending = Ending(job, AttemptStatus.ERROR, following or Finish(None, cause), error=cause)
                    next_attempt = await post(END, ending)
                    job.attempt = next_attempt or job.attempt
                elif following:
                    job.attempt = Try(0, following.model or "", following.chooser)
                if following is None:
                    raise
                choice = following
            else:
                await self._store(job, reply)
                await self.relay.finish()
                return

    @property
    def _keeps_text(self) -> bool:
        return self.catalog.preferences.store_gateway_text

    async def _call(self, job: Job, choice: Choice) -> Reply:
        engine, work = self.engine, self.work
        try:
            entry = engine.callable(job.attempt.model)
        except Unavailable as reason:
            raise errors.unavailable(reason) from None
        lane = engine.lanes.of(entry.provider)
        self._mind_pace(lane, job)
        limit = output_limit(work, entry.card)
        chat = Chat(
            work.messages,
            limit,
            work.tools,
            work.response_format,
            stream=self.request.stream,
            extra=work.params,
        )
        body = encode_request(entry, chat)
        with self.interrupts.waiting:
            try:
                await engine.client.prepare(entry)
            except ProviderError as error:
                raise errors.from_provider(error, entry.card.name, 0) from None
            await engine.lanes.enter(lane, self.share)
        try:
            start = CallStart(
                job.account,
                job.runner,
                Purpose.ANSWER,
                entry,
                input_bound(body),
                self.demand.input_tokens,
                limit,
            )
            start.keeps_text = self._keeps_text
            ticket = await self._admit(Beginning(job, start), choice, lane)
            job.attempt.status = AttemptStatus.RUNNING
            reply = self.relay.begin(entry.card.name, job.task_id)
            with self.interrupts.in_flight:
                called = await engine.place(
                    start, ticket, body, reply, TURN_OPTIONS.call_timeout, self.relay.on_chunk
                )
        finally:
            engine.lanes.leave(lane, self.share)
        job.attempt.count(called)
        if called.error is None:
            return reply
        if called.error.remedy is Remedy.PAUSE_PROVIDER:
            await engine.pause_provider(entry, called.error.message)
        raise errors.from_provider(called.error, entry.card.name, lane.wait_until)

    async def _admit(self, beginning: Beginning, choice: Choice, lane: Lane) -> Ticket:
        post, job = self.engine.writer.post, beginning.job
        give_up_at = time.monotonic() + PATIENCE_SECONDS
        while True:
            admission: Admission | Stale
            if job.task_id:
                admission = await post(BEGIN, beginning)
            else:
                admission = await post(OPEN_TURN, self._new_turn(choice, beginning))
            if isinstance(admission, Ticket):
                return admission
            if isinstance(admission, Stale):
                raise StaleTurn
            if isinstance(admission, Throttled):
                lane.hold(admission.until)
                self._mind_pace(lane, job)
                if time.monotonic() > give_up_at:
                    raise errors.rate_limited(f"{job.attempt.model} is at its rate limit.", admission.until)
            elif not isinstance(admission, OverCap):
                raise GatewayError(503, "The turn was taken over by another server. Try again.")
            elif admission.final:
                raise errors.over_cap(admission)
            elif time.monotonic() > give_up_at:
                message = (
                    "Requests in flight have reserved what is left of a spending limit. Try again shortly."
                )
                raise GatewayError(
                    429, message, "rate_limit_exceeded", retry_at=time.time() + PATIENCE_SECONDS
                )
            with self.interrupts.waiting:
                await asyncio.sleep(max(_POLL_SECONDS, lane.wait_until - time.time()))

    def _mind_pace(self, lane: Lane, job: Job) -> None:
        """A client is waiting, so a throttled provider is waited for only as a last resort."""
        wait = lane.wait_until - time.time()
        if wait > PATIENCE_SECONDS or (wait > 1 and self._next_model(job)):
            raise errors.rate_limited(f"{job.attempt.model} is at its rate limit.", lane.wait_until)

    def _new_turn(self, choice: Choice, beginning: Beginning) -> NewTurn:
        excerpt = spec = ""
        if self._keeps_text:
            messages = self.request.messages
            excerpt = excerpt_of(text_of(messages[-1]))
            # Earlier turns hold the history. Storing it each time would grow with the square of its length.
            spec = dump_task(
                TaskSpec(messages=messages[self.conversation.replied_at :], model=self.work.pinned)
            )
        return NewTurn(self.key, choice, excerpt, spec, self.catalog.revision, beginning)

    def _next_model(self, job: Job) -> Choice | None:
        settled = self.relay.committed or self.work.pinned or self.conversation.bound_to_its_provider
        if settled or len(job.tried) >= MOST_MODELS:
            return None
        demand = replace(self.demand, excluded=frozenset({*job.tried, job.attempt.model}))
        barred = self.engine.not_instead_of(job.attempt.model)
        choice = self.engine.router.reroute(demand, self.options, "fallback", barred)
        return choice if choice.model else None

    async def _store(self, job: Job, reply: Reply) -> None:
        attempt, writer = job.attempt, self.engine.writer
        text = answer_in(reply.assistant_message()) if self._keeps_text else ""
        cut_short = "The answer was cut off at the output limit." if reply.finish_reason == "length" else ""
        status = AttemptStatus.TRUNCATED if cut_short else AttemptStatus.ANSWERED
        marks = self.conversation.marks([call.id for call in reply.tool_calls])
        writer.send(MARK, Served(marks, attempt.id, attempt.model))
        finish = Finish(Answer(attempt.id, attempt.model, text, not cut_short), cut_short)
        await writer.post(END, Ending(job, status, finish, text, cut_short))
