"""One task from claim to result: answer, check, then escalate, fall back or finish."""

import logging
from dataclasses import replace
from functools import partial
from typing import Literal

from dispatch.batches.demands import demand_of
from dispatch.engine import auditioning
from dispatch.engine.agent import converse
from dispatch.engine.batch_run import BatchRun
from dispatch.engine.calling import FAILURES_BEFORE_MOVING
from dispatch.engine.ending import END, Ending, Finish, Release
from dispatch.engine.job import Answer, Job
from dispatch.engine.judging import check
from dispatch.engine.setbacks import Blocked, Hopeless, ModelFailed, Suspended, Unavailable
from dispatch.ledger.writer import WriterClosed
from dispatch.models import AttemptStatus
from router.policy.choice import Choice

logger = logging.getLogger(__name__)


async def work_on(run: BatchRun, job: Job) -> None:
    post = run.engine.writer.post
    try:
        try:
            while following := await post(END, await _step(run, job)):
                job.tried.add(job.attempt.model)
                job.attempt = following
        except WriterClosed:
            raise
        except Exception as error:
            logger.exception("Task %d met a fault", job.task_id)
            job.attempt.transcript.clear()
            await post(
                END,
                _failed(job, AttemptStatus.ERROR, f"Internal error ({type(error).__name__}); see the log."),
            )
    except WriterClosed:
        pass  # the lease is over, and whoever ends it puts the task back


async def _step(run: BatchRun, job: Job) -> Ending:
    try:
        ending = await _attempt(run, job)
        if job.contenders:
            return await auditioning.go_on(run, job, ending)
    except Suspended:
        return Ending(job, AttemptStatus.SUSPENDED, Release())
    except Blocked as reason:
        return Ending(job, AttemptStatus.SUSPENDED, Release(str(reason), reason.until))
    return ending


async def _attempt(run: BatchRun, job: Job) -> Ending:
    """Runs the job's current attempt, and decides what comes after it."""
    attempt = job.attempt
    fall_back = partial(_next_model, run, job, "fallback")
    try:
        said = await converse(run, job, can_move=lambda: fall_back() is not None)
        result = None if said.cut_short else await check(run, job, said.text)
    except Unavailable as reason:
        if choice := fall_back():
            return Ending(job, AttemptStatus.ERROR, choice, error=str(reason))
        raise
    except Hopeless as reason:
        return _failed(job, AttemptStatus.ERROR, str(reason))
    except ModelFailed as reason:
        return _failed(job, AttemptStatus.ERROR, str(reason), fall_back())

    if said.cut_short and not said.text.strip():
        # Paid for in full with nothing to show, so it uses up as many tries as a model is given. And since
        # the next may think its limit away too, that must not be a dearer one that reasons.
        job.failures += FAILURES_BEFORE_MOVING
        return _failed(job, AttemptStatus.TRUNCATED, said.cut_short, fall_back(no_dearer_thinker=True))

    passed = result.passed if result else None
    answer = Answer(attempt.id, attempt.model, said.text, not said.cut_short, passed)
    job.answers.append(answer)
    status = AttemptStatus.ANSWERED if answer.whole else AttemptStatus.TRUNCATED
    error = f"The check failed: {result.detail}" if result and passed is False else said.cut_short
    then: Finish | Choice = Finish(answer, error)
    if error and job.work.checks and len(job.answers) <= run.options.escalations:
        then = _next_model(run, job, "escalation") or then
    return Ending(job, status, then, said.text, said.cut_short, result)


def _failed(job: Job, status: AttemptStatus, error: str, instead: Choice | None = None) -> Ending:
    return Ending(
        job,
        status,
        instead or Finish(job.answers[-1] if job.answers else job.earlier_answer, error),
        error=error,
    )


def _next_model(
    run: BatchRun, job: Job, chooser: Literal["escalation", "fallback"], *, no_dearer_thinker: bool = False
) -> Choice | None:
    if job.attempt.chooser == "pinned" or (chooser == "fallback" and job.failures >= run.options.tries):
        return None
    engine = run.engine
    barred = engine.not_instead_of(job.attempt.model)
    if no_dearer_thinker and (own := engine.router.catalog.entries.get(job.attempt.model)):
        cards = engine.router.catalog.cards
        barred |= {
            card.name for card in cards if card.reasoning and card.output_price > own.card.output_price
        }
    demand = demand_of(job.work, run.options)
    left = max(0, demand.escalations - len(job.answers))
    demand = replace(demand, excluded=frozenset({*job.tried, job.attempt.model}), escalations=left)
    choice = engine.router.reroute(demand, run.routing, chooser, barred)
    return choice if choice.model else None
