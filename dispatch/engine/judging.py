"""Checks an answer, with a costed model call where a rubric needs one."""

from functools import partial

from dispatch.batches.demands import message_tokens, pick_judge
from dispatch.checks.run import (
    JUDGE_OUTPUT_LIMIT,
    CheckResult,
    Judge,
    JudgeUnavailable,
    is_instant,
    run_checks,
)
from dispatch.engine.batch_run import BatchRun
from dispatch.engine.calling import ask
from dispatch.engine.ending import save_progress
from dispatch.engine.job import Job, Message
from dispatch.engine.setbacks import Blocked, ModelFailed, Unavailable
from dispatch.models import Purpose
from dispatch.wire.request import Chat


async def check(run: BatchRun, job: Job, answer: str) -> CheckResult | None:
    checks = job.work.checks
    if not checks:
        return None
    if not is_instant(checks):
        save_progress(run.engine.writer, job)
    return await run_checks(checks, answer, question=job.work.text, judge=judge_for(run, job))


def judge_for(run: BatchRun, job: Job) -> Judge:
    return partial(_ask_judge, run, job)


async def _ask_judge(run: BatchRun, job: Job, messages: list[Message]) -> str:
    """A judge that is only away for now is waited for. Otherwise every answer would get through unjudged."""
    engine = run.engine
    while entry := pick_judge(engine.router, run.options, message_tokens(messages), engine.out_of_reach()):
        chat = Chat(messages, min(JUDGE_OUTPUT_LIMIT, entry.card.max_tokens), least_reasoning=True)
        try:
            return (await ask(run, job, entry.card.name, chat, Purpose.JUDGE)).text
        except Unavailable as reason:
            if run.options.judge or entry.provider.builtin:
                raise Blocked(f"The judge cannot be called. {reason}", reason.until) from None
        except ModelFailed as error:
            raise JudgeUnavailable(str(error)) from None
    try:
        engine.callable(run.options.judge or job.attempt.model)
    except Unavailable as reason:
        raise Blocked(f"The judge cannot be called. {reason}", reason.until) from None
    raise JudgeUnavailable("No model can take so long an answer.")
