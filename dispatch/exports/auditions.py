"""A batch's audition as a folder that `swarm replay` reads."""

import gzip
from collections import defaultdict

import msgspec

from dispatch.batches.stored import works_of
from dispatch.intake.spec import load_options
from dispatch.models import Attempt, Batch
from router.errors import Conflict
from router.models import Feedback
from router.policy.grading import final_answer
from router.registry.catalog import current_catalog
from router.replay.recording import RecordedModel, RecordedOutcome, RecordedTask


def audition_files(batch: Batch) -> dict[str, bytes]:
    """By file name. Replay needs every model on every task, so this is the largest gapless block."""
    if batch.text_deleted:
        raise Conflict(f"The text of batch {batch.id} was deleted.")
    tasks = batch.tasks.exclude(contenders="")
    attempts = Attempt.objects.filter(task__in=tasks).defer("transcript")
    counting = Feedback.objects.filter(decision_id__in=attempts.values("id"), counts=True)
    scores = dict(counting.values_list("decision_id", "correct"))
    entries = current_catalog().entries
    outcomes: defaultdict[int, dict[str, RecordedOutcome]] = defaultdict(dict)
    for attempt in attempts:
        if attempt.id in scores and attempt.model in entries:
            outcomes[attempt.task_id][attempt.model] = RecordedOutcome(
                float(scores[attempt.id]),
                attempt.input_tokens,
                attempt.output_tokens,
                final_answer(attempt.answer),
            )

    def answered_by(panel: tuple[str, ...]) -> list[int]:
        return [task_id for task_id, given in outcomes.items() if given.keys() >= set(panel)]

    panels = sorted({tuple(sorted(given)) for given in outcomes.values() if len(given) > 1})
    if not panels:
        raise Conflict(f"Batch {batch.id} has no task on which several models were auditioned and graded.")
    panel = max(panels, key=lambda panel: len(panel) * len(answered_by(panel)))
    works, kinds = works_of(tasks, load_options(batch.options)), dict(tasks.values_list("id", "kind"))
    cards = [entries[model].card for model in panel]
    models = [RecordedModel(card.name, card.input_price * 1e6, card.output_price * 1e6) for card in cards]
    recorded = [
        RecordedTask(
            works[task_id].text, {model: outcomes[task_id][model] for model in panel}, kinds[task_id]
        )
        for task_id in answered_by(panel)
    ]
    return {
        "models.json": msgspec.json.format(msgspec.json.encode(models)),
        "tasks.jsonl.gz": gzip.compress(msgspec.json.Encoder().encode_lines(recorded)),
    }
