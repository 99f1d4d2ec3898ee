"""Plans a running batch's waiting tasks anew, from what it has learned: in an audition, or from its checks.

Planning is slow, so it takes place outside any transaction. `Batch.plans` counts the plans that have been
stored, and one that another process beat to it is dropped.
"""

from collections import Counter
from decimal import Decimal

import msgspec
from django.db.models import Q, Sum

from dispatch.batches.demands import audition_options, demand_of
from dispatch.batches.placing import PLACEMENT, place
from dispatch.batches.quote import Line, price
from dispatch.batches.status import FIRST_REVIEW, conclude, recount
from dispatch.batches.stored import works_of
from dispatch.intake.spec import BatchOptions, load_options
from dispatch.intake.work import Work
from dispatch.ledger.meters import batch_meter, read_meters
from dispatch.models import Attempt, Batch, BatchStatus, Call, Purpose, Queue, Task
from router.learning.journal import discard_decisions
from router.learning.routing import current_router
from router.models import Feedback
from router.money import NANOS_PER_USD, to_nanos
from router.storage.clock import ordered
from router.storage.rows import Columns

_PROBED = 200
_WORTH_MOVING = 0.05  # of the tasks

_TASKS = Columns(Task, "id", "contenders", *PLACEMENT)


def advance_audition(batch_id: int, plans: int) -> None:
    """Starts the next round, or ends the audition and routes the rest."""
    if (batch := Batch.objects.filter(id=batch_id, plans=plans).first()) is None:
        return
    options = load_options(batch.options)
    auditioned = batch.tasks.exclude(contenders="")
    held, heard = works_of(batch.tasks.filter(queue=Queue.HELD), options), works_of(auditioned, options)
    ids = [*heard, *held]
    demands = [demand_of(work, options) for work in (*heard.values(), *held.values())]

    attempts = Attempt.objects.filter(task__in=auditioned)
    feedback = Feedback.objects.filter(decision_id__in=attempts.values("id"))
    graded = set(attempts.filter(id__in=feedback.values("decision_id")).values_list("task_id", "model"))
    contenders = dict(auditioned.values_list("id", "contenders"))
    results = {
        at: {model: (task_id, model) in graded for model in msgspec.json.decode(contenders[task_id])}
        for at, task_id in enumerate(heard)
    }
    calls = Call.objects.filter(task_id__in=auditioned.values("id"))
    by_judge = Q(purpose=Purpose.JUDGE)
    kept = Q(attempt_id__in=auditioned.exclude(decision=None).values("decision"))
    costs = calls.aggregate(
        spent=Sum("cost", filter=~by_judge & ~kept, default=0),
        judging=Sum("cost", filter=by_judge, default=0),
    )
    spent, judging = costs["spent"] / NANOS_PER_USD, costs["judging"] / NANOS_PER_USD

    router = current_router()
    audition = router.audition(audition_options(router, options))
    lines, panels = {}, {}
    for at, models in audition.next_round(demands, results, spent, judging).items():
        if choices := audition.choices(demands[at], models):
            expected = to_nanos(sum(choice.expected_cost for choice in choices.values()))
            lines[ids[at]], panels[ids[at]] = Line(next(iter(choices.values())), expected), list(choices)
    _store(batch, Queue.HELD, lines or _planned(batch, options, held, len(held)), panels)


def review_plan(batch_id: int, plans: int) -> None:
    """Plans the ready tasks anew, unless a probe shows that next to none would move."""
    if (batch := Batch.objects.filter(id=batch_id, plans=plans).first()) is None:
        return
    options = load_options(batch.options)
    fresh = batch.tasks.filter(queue=Queue.READY, attempt_count=0, contenders="")
    models = dict(fresh.order_by("position").values_list("id", "model"))
    probed = list(models)[:: max(1, len(models) // _PROBED)]
    lines = _planned(batch, options, works_of(fresh.filter(id__in=probed), options), len(models))
    moving = Counter(line.choice.model for line in lines.values()) - Counter(models[each] for each in lines)
    if moving.total() < _WORTH_MOVING * len(probed):
        lines = {}
    elif len(probed) < len(models):
        works = works_of(fresh, options)
        lines = _planned(batch, options, works, len(works))
    _store(batch, Queue.READY, lines, {})


def _planned(batch: Batch, options: BatchOptions, works: dict[int, Work], waiting: int) -> dict[int, Line]:
    """Within these tasks' part of what is left of the budget, or of the safety cap."""
    if not works:
        return {}
    budget = None
    if batch.cap is not None:
        meter = batch_meter(batch.id)
        used = batch.cost if batch.budget is None else read_meters([meter])[meter].committed
        taken = batch.tasks.filter(queue=Queue.CLAIMED).aggregate(cost=Sum("expected_cost", default=0))[
            "cost"
        ]
        left = max(0, batch.cap - used - taken)
        budget = Decimal(left * len(works) // waiting) / NANOS_PER_USD
    changes = {
        "audition": False,
        "policy": "learned",
        "budget": budget,
        "seed": (options.seed or 0) ^ batch.plans,
    }
    if options.budget is None:  # one that came later is a cap, and no request for the best that it buys
        changes["preset"] = options.preset or "balanced"
    _, lines = price(current_router(), options.model_copy(update=changes), list(works.values()))
    # A provider that is paused for now is no reason to fail its tasks. They keep their plan, and are parked.
    return {task_id: line for task_id, line in zip(works, lines, strict=True) if line.choice.model}


def _store(batch: Batch, queue: Queue, lines: dict[int, Line], panels: dict[int, list[str]]) -> None:
    with ordered() as transaction:
        unchanged = Batch.objects.filter(id=batch.id, plans=batch.plans, status=BatchStatus.RUNNING)
        review_at = max(FIRST_REVIEW, 2 * (batch.done + batch.failed)) if batch.review_at else None
        auditioning = bool(panels) if queue == Queue.HELD else batch.auditioning
        if not unchanged.update(plans=batch.plans + 1, auditioning=auditioning, review_at=review_at):
            return
        if lines:
            waiting = batch.tasks.filter(queue=queue, attempt_count=0).values_list("id", "decision")
            replaced = {task_id: decision for task_id, decision in waiting if task_id in lines}
            discard_decisions([decision for decision in replaced.values() if decision is not None])
            placements = place(transaction, [(task_id, lines[task_id], Queue.READY) for task_id in replaced])
            _TASKS.update(
                [
                    (task_id, msgspec.json.encode(panels[task_id]).decode() if panels else "", *placement)
                    for task_id, placement in zip(replaced, placements, strict=True)
                ]
            )
            recount(batch.id)
        if queue == Queue.HELD and not auditioning:
            batch.tasks.filter(queue=Queue.HELD).update(queue=Queue.READY)
        conclude(transaction, [batch.id])
