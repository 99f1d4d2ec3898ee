"""The write after each attempt: what it came to, what that teaches, and where the task goes next."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import msgspec
from django.db.models import Q

from dispatch.batches.status import Tally, conclude, pause
from dispatch.checks.run import CheckResult
from dispatch.engine.claiming import still_held
from dispatch.engine.job import Answer, Job, Try
from dispatch.ledger.writer import Phase, Step, Writer
from dispatch.models import Attempt, AttemptStatus, Batch, CheckStatus, Pause, Task, TaskStatus
from router.learning.feedback import record_verdicts
from router.learning.journal import Outcome, discard_decisions, record_decisions, record_outcomes
from router.plugins import storable
from router.policy.choice import Choice
from router.policy.events import Verdict
from router.storage.clock import Transaction
from router.storage.rows import Columns, Row, among, select

# The checks are trusted once this many answers get through them, and doubted if this many tasks fail first.
SURVIVORS_TO_TRUST = 3
FAILURES_TO_DOUBT = 20

_ATTEMPTS = Columns(
    Attempt,
    *("id", "status", "check_status", "model_judged", "check_detail", "error", "answer"),
    *("duration_ms", "retries", "tool_failures", "transcript"),
)
_TASKS = Columns(
    Task,
    "id",
    "status",
    "queue",
    "runner",
    "decision",
    "model",
    "provider",
    "error",
    "check_passed",
    "revision",
)
_CHECK_STATUS = {True: CheckStatus.PASSED, False: CheckStatus.FAILED, None: CheckStatus.UNKNOWN}


@dataclass(frozen=True, slots=True)
class Finish:
    """The task is over. It failed if there is an error; `answer` is the one to keep either way."""

    answer: Answer | None
    error: str = ""


@dataclass(frozen=True, slots=True)
class Release:
    """The task goes back in the queue; with a reason, it is parked there."""

    reason: str = ""
    until: float | None = None


@dataclass(slots=True)
class Ending:
    job: Job
    status: AttemptStatus
    then: Finish | Choice | Release
    answer: str = ""
    error: str = ""
    check: CheckResult | None = None
    grades: tuple[tuple[int, Verdict], ...] = ()  # an audition's, by attempt


def _end(transaction: Transaction, endings: list[Ending]) -> list[Try | None]:
    """Gives each job's next attempt, if it has one."""
    statuses = still_held([each.job for each in endings])
    held = [each for each in endings if each.job.attempt.id in statuses]
    _ATTEMPTS.update([_attempt_row(each) for each in held if each.job.attempt.status is not None])
    _teach(transaction, held)

    moves = [(each.job, each.then) for each in held if isinstance(each.then, Choice)]
    decisions = (
        record_decisions(transaction, [(job.task_id, choice) for job, choice in moves]) if moves else ()
    )
    following = {
        job: Try(decision, choice.model or "", choice.chooser)
        for (job, choice), decision in zip(moves, decisions, strict=True)
    }
    _move_tasks(transaction, held, statuses, following)
    _note_parked(transaction, held)
    _weigh_checks(transaction, held)
    conclude(transaction, {each.job.batch_id for each in held})
    return [following.get(each.job) for each in endings]


END: Step[Ending, Try | None] = Step(Phase.RECORD, _end)


def save_progress(writer: Writer, job: Job) -> None:
    """Stores the transcript so far, so that a crash does not lose what has been paid for."""
    if job.attempt.status == AttemptStatus.RUNNING:
        snapshot = replace(job.attempt, transcript=list(job.attempt.transcript))
        writer.send(_SAVE, replace(job, attempt=snapshot))


def _save(_: Transaction, jobs: list[Job]) -> None:
    held = still_held(jobs)
    latest = {job.attempt.id: job for job in jobs if job.attempt.id in held}
    _ATTEMPTS.update([_attempt_row(Ending(job, AttemptStatus.RUNNING, Release())) for job in latest.values()])


_SAVE: Step[Job, None] = Step(Phase.SETTLE, _save)


def _attempt_row(ending: Ending) -> Row:
    attempt, check = ending.job.attempt, ending.check
    transcript = attempt.transcript
    says_only_the_answer = ending.answer and len(transcript) == 1 and len(transcript[0]) <= 2
    return (
        *(attempt.id, ending.status.value),
        *(
            (_CHECK_STATUS[check.passed].value, check.model_judged, storable(check.detail))
            if check
            else ("", False, "")
        ),
        *(storable(ending.error), ending.answer),
        *(round(attempt.seconds * 1000), attempt.retries, attempt.tool_failures),
        "" if says_only_the_answer or not transcript else msgspec.json.encode(transcript).decode(),
    )


def _teach(transaction: Transaction, endings: list[Ending]) -> None:
    outcomes, unused = [], []
    verdicts: list[tuple[int, Verdict]] = []
    for ending in endings:
        attempt, check = ending.job.attempt, ending.check
        verdicts += ending.grades
        if isinstance(ending.then, Release):
            continue
        if attempt.status is None:
            unused.append(attempt.id)
            continue
        # An answer in the wrong form counts against a model's reliability, and not against its quality.
        passed, form_only = check.passed if check else None, ending.job.checks_form_only
        outcomes.append(
            Outcome(
                decision=attempt.id,
                answered=ending.status == AttemptStatus.ANSWERED and not (form_only and passed is False),
                tool_failures=attempt.tool_failures,
                retries=attempt.retries,
                cost=attempt.cost,
                seconds=attempt.seconds,
                input_tokens=attempt.input_tokens,
                output_tokens=attempt.output_tokens,
            )
        )
        if check is not None and check.passed is not None and not form_only:
            verdicts.append(
                (attempt.id, Verdict(check.passed, None, "model" if check.model_judged else "check"))
            )
    if unused:
        discard_decisions(unused)
    if outcomes:
        record_outcomes(transaction, outcomes)
    if verdicts:
        record_verdicts(transaction, verdicts)


def _move_tasks(
    transaction: Transaction, endings: list[Ending], statuses: dict[int, str], following: dict[Job, Try]
) -> None:
    rows: dict[int, Row] = {}
    tally = Tally()
    finished = []
    for ending in endings:
        job, then = ending.job, ending.then
        attempt = following.get(job, job.attempt)
        status = before = statuses[job.attempt.id]
        decision: int | None = attempt.id
        runner: int | None = job.runner
        model, queue, error, passed = attempt.model, "claimed", "", None
        if isinstance(then, Finish):
            status = (TaskStatus.FAILED if then.error else TaskStatus.DONE).value
            queue, runner, error = "out", None, storable(then.error)
            if then.answer is not None:
                decision, model, passed = then.answer.attempt, then.answer.model, then.answer.passed
            elif attempt.status is None:
                decision = None
            finished.append(job.task_id)
        elif isinstance(then, Release):
            status, queue, runner, error = "waiting", "parked" if then.reason else "ready", None, then.reason
        provider = model.partition("/")[0]
        rows[job.task_id] = (
            status,
            queue,
            runner,
            decision,
            model,
            provider,
            error,
            passed,
            transaction.revision,
        )
        tally.move(job.batch_id, before, status)

    twins = f"SELECT id, batch_id, twin_of, queue FROM dispatch_task WHERE twin_of IN {among(finished)}"
    for twin, batch_id, original, queue in select(twins) if finished else ():
        if queue == "twin":
            rows[twin] = rows[original]
            tally.move(batch_id, "waiting", str(rows[original][0]))
    _TASKS.update([(task_id, *row) for task_id, row in rows.items()])
    tally.write()


def _note_parked(transaction: Transaction, endings: list[Ending]) -> None:
    parked = {
        (each.job.batch_id, each.then)
        for each in endings
        if isinstance(each.then, Release) and each.then.reason
    }
    for batch_id, release in parked:
        running = Batch.objects.filter(id=batch_id, status="running")
        running.filter(reason="").update(reason=release.reason, paused_config=transaction.config_revision)
        if release.until is not None:
            until = datetime.fromtimestamp(release.until, UTC)
            running.filter(Q(resume_at=None) | Q(resume_at__gt=until)).update(resume_at=until)


def _weigh_checks(transaction: Transaction, endings: list[Ending]) -> None:
    """Pauses a batch whose first tasks nearly all fail their check on every model."""
    counts = Counter(
        (each.job.batch_id, each.then.answer.passed is False)
        for each in endings
        if isinstance(each.then, Finish) and each.then.answer is not None and each.job.work.checks
    )
    if not counts:
        return
    batch_ids = among([batch_id for batch_id, _ in counts])
    for batch_id, survived, failed in select(
        "SELECT id, checks_survived, checks_failed FROM dispatch_batch "
        f"WHERE id IN {batch_ids} AND NOT checks_trusted"
    ):
        survived, failed = survived + counts[batch_id, False], failed + counts[batch_id, True]
        trusted = survived >= SURVIVORS_TO_TRUST and survived * 10 > failed
        Batch.objects.filter(id=batch_id).update(
            checks_survived=survived, checks_failed=failed, checks_trusted=trusted
        )
        if not trusted and failed >= FAILURES_TO_DOUBT:
            reason = (
                f"{failed} of the first {failed + survived} tasks failed their check on every model, "
                "so the check is probably wrong. Look at the answers. Resume to go on regardless."
            )
            pause(transaction, batch_id, Pause.CHECKS, reason)
