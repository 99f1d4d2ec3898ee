"""swarm_dispatch: the one tool that calls models."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Literal

from pydantic import BaseModel, Field

from dispatch.batches.control import cancel_batch, pause_batch, resume_batch
from dispatch.batches.lookup import find_batch
from dispatch.batches.paging import ResultQuery, Status
from dispatch.batches.quote import Quote, make_quote
from dispatch.batches.ratings import Id
from dispatch.batches.report import BatchView, describe_batch
from dispatch.batches.rerun import retry_batch
from dispatch.batches.status import UNFINISHED
from dispatch.batches.submit import earlier_batch, submit
from dispatch.builtin.progress import download_progress
from dispatch.intake.reader import parse_batch
from dispatch.models import Batch, BatchStatus, Pause
from router.amounts import parse_amount
from router.errors import BadInput, Conflict
from router.money import show
from swarm_site.batches.waiting import goes_on
from swarm_site.mcp.answers import Answer, answer_page, one_answer
from swarm_site.mcp.host import Host
from swarm_site.mcp.tool import BatchArguments, in_thread

ReportProgress = Callable[[float, float, str], Awaitable[None]]

SUBMITTER = "MCP client"
POLL_SECONDS = 0.2


class DispatchArguments(BatchArguments):
    batch_id: Id | None = Field(default=None, description="In place of `tasks`: an earlier batch.")
    action: Literal["collect", "resume", "pause", "cancel", "retry"] = Field(
        default="collect",
        description="With `batch_id`. resume takes a new `budget`; retry runs the failed tasks again.",
    )
    # Many clients give up on a call after a minute.
    wait_seconds: float = Field(
        default=45, ge=0, le=3_600, description="How long to wait for the batch. It runs on afterwards."
    )
    status: Status | None = Field(default=None, description="List only the results with this status.")
    offset: int = Field(default=0, ge=0, le=10**8, description="The first result to list.")
    limit: int = Field(default=50, ge=1, le=500, description="The most results to list.")
    task_id: Id | None = Field(default=None, description="In place of `tasks`: read this task's answer.")
    answer_offset: int = Field(default=0, ge=0, description="With `task_id`: the first character to give.")


class Dispatched(BaseModel):
    batch_id: int
    next_step: str | None = Field(description="How to get what this reply lacks. Null if it lacks nothing.")
    batch: BatchView
    next_offset: int | None
    results: list[Answer]


async def dispatch(arguments: DispatchArguments, host: Host, report: ReportProgress) -> Dispatched:
    """Runs a batch of independent tasks in parallel, each on the model that suits it, and gives the answers.

    This spends the user's money. swarm_route_preview gives the price first. A `budget` (USD) is a hard cap.
    A model sees only its own task, so put all that it needs in the `prompt` or in `files`.

    - To start: `tasks`, and any batch options.
    - If the batch is still running after `wait_seconds`, or `next_offset` is set: call again with
      `batch_id` (and `offset`). Do not send the tasks again.
    - To read on in an answer that was cut: `task_id` and `answer_offset`.
    - To resume, pause, cancel or retry: `batch_id` and `action`.

    A batch above the user's confirmation threshold, or one that was already paid for, is refused with
    the reason. Ask the user before you pass `confirm`.
    """
    _check_combination(arguments)
    if arguments.task_id is not None:
        return await in_thread(partial(_read_on, arguments.task_id, arguments.answer_offset))
    if arguments.batch_id is None:
        quote = await in_thread(partial(_quote, arguments))
        batch = await host.take_on(lambda runner: submit(quote, by=SUBMITTER, runner=runner))
    else:
        batch = await _act(arguments.batch_id, arguments, host)
    await _wait(batch, arguments.wait_seconds, report)
    return await in_thread(partial(_collect, batch.id, arguments))


def _check_combination(arguments: DispatchArguments) -> None:
    if arguments.batch_id is None and arguments.action != "collect":
        raise BadInput(f"Say which batch to {arguments.action}.", field="batch_id")
    if arguments.task_id is not None and arguments.action != "collect":
        raise BadInput("An action is for a whole batch. Leave this out.", field="task_id")
    if arguments.batch_id is None and arguments.task_id is None:
        if not arguments.batch:
            raise BadInput("Give `tasks` to start a batch, or `batch_id` to collect one.", field="tasks")
        return
    given = {name for name, value in arguments.batch.items() if value is not None}
    if arguments.action == "resume":
        given.discard("budget")
    if "budget" in given:
        raise BadInput('A new budget needs `action: "resume"`.', field="budget")
    if given:
        raise BadInput("This is for a new batch, so it cannot go with an id.", field=min(given))


def _quote(arguments: DispatchArguments) -> Quote:
    """An agent whose call timed out tends to make it again, so a finished twin stops it too."""
    quote = make_quote(parse_batch(arguments.batch))
    earlier = None if quote.spec.confirm else earlier_batch(quote)
    if earlier is not None and (earlier.cost or earlier.status in UNFINISHED):
        raise Conflict(
            f"The same tasks are batch {earlier.id}, which is {earlier.status} and has cost "
            f"{show(earlier.cost)}. Pass `batch_id: {earlier.id}` alone for its results, or `confirm: true` "
            "to pay for them again."
        )
    return quote


async def _act(batch_id: int, arguments: DispatchArguments, host: Host) -> Batch:
    match arguments.action:
        case "pause":
            return await in_thread(partial(pause_batch, batch_id))
        case "cancel":
            return await in_thread(partial(cancel_batch, batch_id))
        case "retry":
            return await host.take_on(lambda runner: retry_batch(batch_id, runner=runner))
        case "resume":
            given = arguments.batch.get("budget")
            budget = None if given is None else parse_amount(given, field="budget")
            return await host.take_on(lambda runner: resume_batch(batch_id, budget, runner=runner))
    batch = await in_thread(partial(find_batch, batch_id))
    # Others' batches are only watched: this process may lack the keys that they were planned with.
    if batch.status in UNFINISHED and batch.submitted_by == SUBMITTER and batch.api_key_id is None:
        return await host.take_on(lambda _: batch)
    return batch


async def _wait(batch: Batch, seconds: float, report: ReportProgress) -> None:
    deadline = time.monotonic() + seconds
    reported = -1
    while True:
        # The protocol wants progress to rise with each notification.
        if (finished := batch.done + batch.failed + batch.cancelled) > reported:
            reported = finished
            note = f"Batch {batch.id}: {show(batch.cost)} spent, {batch.failed:,} failed"
            await report(finished, batch.total, note)
        if not goes_on(batch) or batch.is_gateway or time.monotonic() >= deadline:
            return
        await asyncio.sleep(POLL_SECONDS)
        batch = await in_thread(partial(find_batch, batch.id))


def _collect(batch_id: int, arguments: DispatchArguments) -> Dispatched:
    # Read before its results, so that a batch shown as done never has a result shown as running.
    batch = find_batch(batch_id)
    query = ResultQuery(status=arguments.status, offset=arguments.offset, limit=arguments.limit)
    return _reply(batch, *answer_page(batch, query))


def _read_on(task_id: int, answer_offset: int) -> Dispatched:
    batch, answer = one_answer(task_id, answer_offset)
    return _reply(batch, [answer], None)


def _reply(batch: Batch, answers: list[Answer], next_offset: int | None) -> Dispatched:
    steps = []
    if batch.status == BatchStatus.RUNNING:
        steps += [f"{download}." for download in download_progress()]
        steps.append(f"The batch is still running. Call again with `batch_id: {batch.id}` to wait for it.")
    elif batch.status == BatchStatus.PAUSED:
        budget = " and a `budget` that the user agrees to" if batch.pause == Pause.BUDGET else ""
        steps.append(f'{batch.reason} To go on, pass `batch_id: {batch.id}`, `action: "resume"`{budget}.')
    if next_offset is not None:
        steps.append(f"For more results, pass `batch_id: {batch.id}` and `offset: {next_offset}`.")
    if any(answer.next_answer_offset for answer in answers):
        steps.append("For the rest of a cut answer, pass its `task_id` and its next `answer_offset`.")
    return Dispatched(
        batch_id=batch.id,
        next_step=" ".join(steps) or None,
        batch=describe_batch(batch),
        next_offset=next_offset,
        results=answers,
    )
