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
from dispatch.engine.setbacks import ModelFailed, Unavailable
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
    engine = run.engine
    entry = pick_judge(engine.router, run.options, message_tokens(messages), engine.out_of_reach())
    if entry is None:
        raise JudgeUnavailable("No model is available to judge.")
    chat = Chat(messages, min(JUDGE_OUTPUT_LIMIT, entry.card.max_tokens), least_reasoning=True)
    try:
        return (await ask(run, job, entry.card.name, chat, Purpose.JUDGE)).text
    except (ModelFailed, Unavailable) as error:
        raise JudgeUnavailable(str(error)) from None
