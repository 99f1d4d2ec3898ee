"""The agent loop: call the model, run the tools it asks for, call again. Direct mode is one turn."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass

import msgspec

from dispatch.batches.demands import MOST_TOOL_CALLS_A_STEP, RESULT_BYTES_A_STEP, is_agent, output_limit
from dispatch.engine.batch_run import BatchRun
from dispatch.engine.calling import ask
from dispatch.engine.ending import save_progress
from dispatch.engine.job import Job, Message
from dispatch.engine.setbacks import Blocked, ModelFailed, TakesNoTools
from dispatch.intake.work import with_files
from dispatch.live.streams import ToolRun
from dispatch.tools.toolbox import MAX_RESULT_BYTES, Toolbox, ToolResult
from dispatch.wire.request import Chat
from router.errors import Refusal

LAST_STEP = "\n\n[No tool calls are left. Give your final answer now.]"


@dataclass(frozen=True, slots=True)
class Said:
    text: str
    cut_short: str = ""  # why it is not a whole answer


async def converse(run: BatchRun, job: Job, can_move: Callable[[], bool]) -> Said:
    """Goes on from the attempt's transcript, so a resumed attempt buys nothing twice."""
    work, attempt = job.work, job.attempt
    transcript = attempt.transcript
    if transcript and transcript[-1]["role"] == "assistant" and not _wants_our_tools(job, transcript[-1]):
        return Said(answer_in(transcript[-1]))

    card = run.engine.callable(attempt.model).card
    has_tools = card.tools and is_agent(work) and card.name not in run.engine.without_tools
    toolbox = await _toolbox(run, job) if has_tools else None
    opening = with_files(work.messages, work.files) if work.files and toolbox is None else work.messages
    limit = output_limit(work, card)
    while True:
        steps_left = run.options.max_steps - sum(message["role"] == "assistant" for message in transcript)
        if transcript and transcript[-1]["role"] == "assistant":
            if toolbox is None:
                raise ModelFailed("The model asked for a tool, and none was offered.")
            if steps_left <= 0:
                return Said("", f"The agent used all of its {run.options.max_steps} steps without answering.")
            await _run_tools(run, job, toolbox, last_step=steps_left == 1)
            save_progress(run.engine.writer, job)
        chat = Chat(
            [*opening, *transcript] if transcript else opening,
            limit,
            tools=toolbox.definitions if toolbox else work.tools,
            response_format=work.response_format,
            least_reasoning=work.least_reasoning,
            extra=work.params,
        )
        try:
            reply = await ask(run, job, attempt.model, chat, can_move=can_move)
        except TakesNoTools:
            if toolbox is None or transcript or run.tool_servers:
                raise
            run.engine.without_tools.add(card.name)
            return await converse(run, job, can_move)
        message = reply.assistant_message()
        transcript.append(message)
        if reply.finish_reason == "length":
            return Said(
                reply.text,
                f"The answer was cut off at the output limit of {limit:,} tokens. Raise max_tokens.",
            )
        if reply.finish_reason == "content_filter":
            return Said("", "The provider's content filter stopped the answer.")
        if not _wants_our_tools(job, message):
            answer = answer_in(message)
            return Said(answer) if answer.strip() else Said("", "The model's answer was empty.")


def _wants_our_tools(job: Job, message: Message) -> bool:
    return "tool_calls" in message and not job.work.tools


def answer_in(message: Message) -> str:
    """A call to one of the task's own tools is its answer."""
    if "tool_calls" in message:
        return "\n\n".join(filter(None, [message["content"], _calls_as_text(message)]))
    return str(message["content"])


def _calls_as_text(message: Message) -> str:
    return msgspec.json.encode([call["function"] for call in message["tool_calls"]]).decode()


async def _toolbox(run: BatchRun, job: Job) -> Toolbox:
    try:
        with run.interrupts.waiting:
            return await run.engine.workshop.toolbox(job.work.files, run.tool_servers)
    except Refusal as error:
        raise Blocked(error.message) from None


async def _run_tools(run: BatchRun, job: Job, toolbox: Toolbox, *, last_step: bool) -> None:
    attempt, streams = job.attempt, run.engine.streams
    calls = attempt.transcript[-1]["tool_calls"]
    asked = [
        (call["function"]["name"], call["function"]["arguments"]) for call in calls[:MOST_TOOL_CALLS_A_STEP]
    ]
    room = min(MAX_RESULT_BYTES, RESULT_BYTES_A_STEP // len(asked))
    shown = ToolRun("\n".join(f"{name}({arguments})" for name, arguments in asked))
    stream = streams.open(job.batch_id, job.task_id, attempt.id, shown)
    began = time.monotonic()
    try:
        with run.interrupts.in_flight:
            async with asyncio.timeout(run.options.task_timeout - attempt.seconds):
                results = await asyncio.gather(*(toolbox.run(*each, room) for each in asked))
    except TimeoutError:
        raise ModelFailed(f"No answer within the task's {run.options.task_timeout:g} s.") from None
    finally:
        streams.close(stream)
        attempt.seconds += time.monotonic() - began
    too_many = ToolResult(f"Not run: a step may make {MOST_TOOL_CALLS_A_STEP} tool calls.", failed=True)
    results += [too_many] * (len(calls) - len(results))
    attempt.tool_failures += sum(result.failed for result in results)
    attempt.transcript += [
        {"role": "tool", "tool_call_id": call["id"], "content": result.text}
        for call, result in zip(calls, results, strict=True)
    ]
    if last_step:
        attempt.transcript[-1]["content"] += LAST_STEP
