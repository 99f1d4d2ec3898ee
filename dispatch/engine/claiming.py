"""Takes ready tasks out of the queue, with whatever earlier attempts left behind."""

from dataclasses import dataclass

import msgspec

from dispatch.batches.demands import checks_content
from dispatch.engine.job import Answer, Job, Try
from dispatch.intake.spec import BatchOptions, load_task
from dispatch.intake.work import resolve
from dispatch.ledger.writer import Phase, Step
from dispatch.models import Attempt, AttemptStatus, CheckStatus
from router.models import Decision
from router.storage.clock import Transaction
from router.storage.rows import among, select

_CLAIM = """
    UPDATE dispatch_task SET queue = 'claimed', runner = %s WHERE id IN (
        SELECT id FROM dispatch_task WHERE batch_id = %s AND queue = 'ready' AND provider = %s
        ORDER BY position LIMIT %s
    ) RETURNING id
"""
_READ = f"""
    SELECT t.id, t.kind, t.decision, t.model, d.chooser, t.contenders,
        t.attempt_count, t.restarted_after, b.spec
    FROM dispatch_task t
    JOIN dispatch_taskbody b ON b.task_id = t.id
    JOIN {Decision._meta.db_table} d ON d.id = t.decision
    WHERE t.id IN {{}} ORDER BY t.position
"""


@dataclass(frozen=True, slots=True)
class Claim:
    runner: int
    batch_id: int
    api_key_id: int
    options: BatchOptions
    provider: str
    count: int


def _claim(claim: Claim) -> list[Job]:
    ids = [row[0] for row in select(_CLAIM, [claim.runner, claim.batch_id, claim.provider, claim.count])]
    if not ids:
        return []
    jobs = []
    resumed: dict[int, tuple[Job, int]] = {}
    for task_id, kind, decision, model, chooser, contenders, attempts, restarted_after, spec in select(
        _READ.format(among(ids))
    ):
        work = resolve(load_task(spec), claim.options)
        job = Job(
            task_id, claim.batch_id, claim.api_key_id, claim.runner, kind, work, Try(decision, model, chooser)
        )
        job.checks_form_only = not checks_content(work, claim.options)
        if contenders:
            job.contenders = tuple(msgspec.json.decode(contenders))
        jobs.append(job)
        if attempts:
            resumed[task_id] = job, restarted_after
    if resumed:
        for attempt in Attempt.objects.filter(task_id__in=list(resumed)).order_by("id"):
            job, restarted_after = resumed[attempt.task_id]
            if attempt.id > restarted_after:
                _recall(job, attempt)
            else:
                job.earlier_answer = _answer_of(attempt) or job.earlier_answer
    return jobs


def _recall(job: Job, stored: Attempt) -> None:
    if stored.id == job.attempt.id:
        job.attempt = Try(
            stored.id,
            stored.model,
            stored.chooser,
            AttemptStatus(stored.status),
            msgspec.json.decode(stored.transcript or "[]"),
            stored.cost,
            stored.input_tokens,
            stored.output_tokens,
            stored.duration_ms / 1000,
            stored.retries,
            stored.tool_failures,
        )
        job.replies += sum(message["role"] == "assistant" for message in job.attempt.transcript)
        return
    job.tried.add(stored.model)
    if answer := _answer_of(stored):
        job.answers.append(answer)
        job.replies += 1


def _answer_of(stored: Attempt) -> Answer | None:
    if not stored.answer:
        return None
    passed = {CheckStatus.PASSED.value: True, CheckStatus.FAILED.value: False}.get(stored.check_status)
    return Answer(stored.id, stored.model, stored.answer, stored.status == AttemptStatus.ANSWERED, passed)


def _claim_all(_: Transaction, claims: list[Claim]) -> list[list[Job]]:
    return [_claim(claim) for claim in claims]


CLAIM: Step[Claim, list[Job]] = Step(Phase.ADMIT, _claim_all)


def still_held(jobs: list[Job]) -> dict[int, str]:
    """Task status by attempt id, for the jobs whose task was neither cancelled nor planned anew."""
    rows = select(
        "SELECT id, runner, decision, status FROM dispatch_task "
        f"WHERE id IN {among([job.task_id for job in jobs])}"
    )
    claims = {(job.task_id, job.runner, job.attempt.id) for job in jobs}
    return {
        decision: status
        for task_id, runner, decision, status in rows
        if (task_id, runner, decision) in claims
    }
