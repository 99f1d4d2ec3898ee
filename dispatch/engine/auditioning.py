"""An auditioned task: each contender answers in turn, then all are graded and the best answer is kept."""

from dataclasses import replace

from dispatch.batches.demands import AUDITION_RUBRIC, demand_of
from dispatch.checks.answers import without_thoughts
from dispatch.checks.run import run_checks
from dispatch.engine.batch_run import BatchRun
from dispatch.engine.ending import Ending, Finish, save_progress
from dispatch.engine.job import Answer, Job
from dispatch.engine.judging import judge_for
from dispatch.models import AttemptStatus
from router.policy.choice import Choice
from router.policy.events import Verdict
from router.policy.grading import best_answer, grade_by_agreement


async def go_on(run: BatchRun, job: Job, ending: Ending) -> Ending:
    """Takes an attempt's own ending, and puts the audition's next step in place of what would follow it."""
    audition = run.engine.router.audition(run.routing)
    demand = demand_of(job.work, run.options)
    gone = job.tried | run.engine.out_of_reach() | {job.attempt.model}
    if waiting := audition.choices(demand, [model for model in job.contenders if model not in gone]):
        return replace(ending, then=next(iter(waiting.values())))

    answers = {answer.model: answer for answer in job.answers if answer.whole}
    choices = audition.choices(demand, list(answers))
    if not choices:
        return ending
    answers = {model: answers[model] for model in choices}
    if ending.status != AttemptStatus.ANSWERED:
        job.attempt.transcript.clear()  # if grading is interrupted, it must not resume as a whole answer
    checked = {
        model: Verdict(answer.passed, None, "check")
        for model, answer in answers.items()
        if answer.passed is False or (answer.passed and not job.checks_form_only)
    }
    unchecked = {model: answer for model, answer in answers.items() if model not in checked}
    grades = (
        {}
        if any(verdict.correct for verdict in checked.values())
        else await _grade(run, job, unchecked, choices)
    )
    best = answers[best_answer(checked | grades, {model: choices[model] for model in _not_failed(answers)})]
    error = "The check failed on every model of the audition." if best.passed is False else ""
    by_attempt = tuple((answers[model].attempt, verdict) for model, verdict in grades.items())
    return replace(ending, then=Finish(best, error), grades=by_attempt)


def _not_failed(answers: dict[str, Answer]) -> list[str]:
    return [model for model, answer in answers.items() if answer.passed is not False] or list(answers)


async def _grade(
    run: BatchRun, job: Job, answers: dict[str, Answer], choices: dict[str, Choice]
) -> dict[str, Verdict]:
    texts = {model: without_thoughts(answer.text) for model, answer in answers.items()}
    if len(texts) < 2:
        return {}
    if agreed := grade_by_agreement(texts, choices):
        return agreed
    save_progress(run.engine.writer, job)
    grades = {}
    for model, text in texts.items():
        result = await run_checks([AUDITION_RUBRIC], text, question=job.work.text, judge=judge_for(run, job))
        if result.passed is None:
            break  # a judge that gives no verdict is not paid to read the rest
        grades[model] = Verdict(result.passed, None, "model")
    return grades
