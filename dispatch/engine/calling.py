"""The one retry layer: gets a whole reply from a model, or says why there will be none."""

import asyncio
import random
from collections.abc import Callable
from typing import assert_never

from dispatch.batches.demands import json_tokens, message_tokens
from dispatch.engine.batch_run import BatchRun
from dispatch.engine.beginning import BEGIN, Beginning
from dispatch.engine.job import Called, Job
from dispatch.engine.lanes import Lane
from dispatch.engine.setbacks import Hopeless, ModelFailed, Suspended, TakesNoTools, Unavailable
from dispatch.ledger.admission import OverCap, Stopped, Throttled
from dispatch.ledger.entries import CallStart, Ticket, input_bound
from dispatch.models import AttemptStatus, Purpose
from dispatch.wire.client import OnChunk
from dispatch.wire.errors import NO_TOOLS, ProviderError, Remedy
from dispatch.wire.reply import Reply
from dispatch.wire.request import Chat, encode_request
from router.registry.catalog import Entry

FAILURES_BEFORE_MOVING = 3
# Rate limits use up no tries. But a call refused this often, while others get through, never will.
MOST_REFUSALS = 25
FIRST_BACKOFF_SECONDS = 0.25
LONGEST_BACKOFF_SECONDS = 4.0


async def ask(
    run: BatchRun,
    job: Job,
    model: str,
    chat: Chat,
    purpose: Purpose = Purpose.ANSWER,
    can_move: Callable[[], bool] = lambda: False,
) -> Reply:
    failures = refusals = 0
    while True:
        reply = Reply()
        entry, called = await _call(run, job, model, chat, purpose, reply)
        attempt, error = job.attempt, called.error
        if purpose == Purpose.ANSWER:
            attempt.count(called)
        if error is None:
            return reply

        match error.remedy:
            case Remedy.PAUSE_PROVIDER:
                await run.engine.pause_provider(entry, error.message)
            case Remedy.WAIT:
                refusals += 1
                if refusals >= MOST_REFUSALS:
                    raise ModelFailed(error.message)
            case Remedy.GIVE_UP:
                raise Hopeless(error.message)
            case Remedy.OTHER_MODEL if error.code == NO_TOOLS:
                raise TakesNoTools(error.message)
            case Remedy.OTHER_MODEL:
                run.engine.callable(model)
                job.failures += 1
                raise ModelFailed(error.message)
            case Remedy.RETRY:
                run.engine.callable(model)  # a failure in an outage is not held against the task
                failures += 1
                job.failures += 1
                if job.failures >= run.options.tries:
                    raise Hopeless(error.message)
                if failures % FAILURES_BEFORE_MOVING == 0 and can_move():
                    raise ModelFailed(error.message)
                attempt.retries += purpose == Purpose.ANSWER
                backoff = min(FIRST_BACKOFF_SECONDS * 2 ** (failures - 1), LONGEST_BACKOFF_SECONDS)
                with run.interrupts.waiting:
                    await asyncio.sleep(backoff * random.uniform(0.5, 1))
            case _:
                assert_never(error.remedy)


async def _call(
    run: BatchRun, job: Job, model: str, chat: Chat, purpose: Purpose, reply: Reply
) -> tuple[Entry, Called]:
    """One HTTP request, once its provider has room for it and every cap does."""
    engine, options = run.engine, run.options
    seconds_left = options.task_timeout - (job.attempt.seconds if purpose == Purpose.ANSWER else 0)
    if seconds_left <= 0:
        raise ModelFailed(f"No answer within the task's {options.task_timeout:g} s.")
    while True:
        entry = engine.callable(model)
        lane = engine.lanes.of(entry.provider)
        with run.interrupts.waiting:
            try:
                await engine.client.prepare(entry)
            except ProviderError as error:
                raise Unavailable(error.message) from None
            await engine.lanes.enter(lane, run.share)
        try:
            entry = engine.callable(model)  # much can change in a queue
            body = encode_request(entry, chat)
            estimate = message_tokens(chat.messages) + (json_tokens(chat.tools) if chat.tools else 0)
            start = CallStart(
                job.account, job.runner, purpose, entry, input_bound(body), estimate, chat.max_tokens
            )
            async with run.turnstile:
                admission = await engine.writer.post(
                    BEGIN, Beginning(job, start, run.cap_queue, run.others_need)
                )
            if isinstance(admission, Ticket):
                job.attempt.status = AttemptStatus.RUNNING
                run.cap_queue.pass_on(job)
                deadline = min(options.call_timeout, seconds_left)
                with run.interrupts.in_flight:
                    called = await engine.place(
                        start, admission, body, reply, deadline, _on_first_chunk(lane)
                    )
                job.replies += called.error is None
                run.cap_queue.earmark(job, admission.reserved)
                run.cap_queue.nudge()
                return entry, called
            if isinstance(admission, Throttled):
                lane.hold(admission.until)
        finally:
            engine.lanes.leave(lane, run.share)
        if isinstance(admission, Stopped):
            raise Suspended
        if isinstance(admission, OverCap):
            with run.interrupts.waiting:
                await run.cap_queue.wait(job, admission)


def _on_first_chunk(lane: Lane) -> OnChunk | None:
    """While a lane ramps up, an answer that has begun is enough to let another call go."""
    if not lane.capacity.ramping:
        return None
    told = False

    async def tell(_: list[bytes]) -> None:
        nonlocal told
        if not told:
            told = True
            lane.accepted()

    return tell
