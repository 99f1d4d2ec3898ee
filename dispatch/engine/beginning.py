"""The write before each call: its admission, and the attempt and task that it sets running."""

from dataclasses import dataclass

from dispatch.batches.status import Tally, pause_at_cap
from dispatch.engine.cap_queue import CapQueue
from dispatch.engine.claiming import still_held
from dispatch.engine.job import Job
from dispatch.ledger.admission import Admission, OverCap, Stopped, admit
from dispatch.ledger.entries import CallStart, Ticket
from dispatch.ledger.meters import batch_meter, read_meters
from dispatch.ledger.writer import Phase, Step
from dispatch.models import Attempt, AttemptStatus, Task, TaskStatus
from router.storage.clock import Transaction
from router.storage.rows import Columns, Row

_NEW_ATTEMPTS = Columns(Attempt, "id", "task", "model", "chooser", "status")
_RESUMED_ATTEMPTS = Columns(Attempt, "id", "status")
_TASKS = Columns(Task, "id", "status", "error", "attempt_count", "revision")


@dataclass(slots=True)
class Beginning:
    job: Job
    call: CallStart
    cap_queue: CapQueue | None = None
    others_need: float = 0  # its batch pauses only if neither this call nor that much fits under a cap


def begin(transaction: Transaction, beginnings: list[Beginning]) -> list[Admission]:
    statuses = still_held([each.job for each in beginnings])
    held = [each for each in beginnings if each.job.attempt.id in statuses]
    for each in held:
        # Read only now, since the calls that this transaction has settled may have ended after it was posted.
        each.call.earmarked = 0 if each.cap_queue is None else each.cap_queue.ahead_of(each.job)
    admissions = dict(
        zip((each.job for each in held), admit(transaction, [each.call for each in held]), strict=True)
    )
    _set_running(
        transaction, [job for job, given in admissions.items() if isinstance(given, Ticket)], statuses
    )
    capped = {
        each.job.batch_id: given
        for each in held
        if isinstance(given := admissions[each.job], OverCap)
        and given.final
        and each.others_need > given.left
    }
    if capped:
        balances = read_meters([batch_meter(batch_id) for batch_id in capped])
        for batch_id, refusal in capped.items():
            if not balances[batch_meter(batch_id)].reserved:
                pause_at_cap(transaction, batch_id, refusal)
    return [admissions.get(each.job, Stopped()) for each in beginnings]


def _set_running(transaction: Transaction, jobs: list[Job], statuses: dict[int, str]) -> None:
    new: list[Row] = []
    resumed: list[Row] = []
    tasks: list[Row] = []
    tally = Tally()
    for job in jobs:
        attempt = job.attempt
        # A pause at a cap shows a task as waiting, and may be over before its worker has heard of it.
        if attempt.status == AttemptStatus.RUNNING and statuses[attempt.id] == TaskStatus.RUNNING:
            continue
        if attempt.status is None:
            new.append((attempt.id, job.task_id, attempt.model, attempt.chooser, "running"))
        else:
            resumed.append((attempt.id, "running"))
        tasks.append((job.task_id, "running", "", int(attempt.status is None), transaction.revision))
        tally.move(job.batch_id, statuses[attempt.id], TaskStatus.RUNNING.value)
    _NEW_ATTEMPTS.insert(new)
    _RESUMED_ATTEMPTS.update(resumed)
    _TASKS.update(tasks, adding=["attempt_count"])
    tally.write()


BEGIN: Step[Beginning, Admission] = Step(Phase.ADMIT, begin)
