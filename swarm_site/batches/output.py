"""Plans and results, for people and for files."""

import os
import shlex
import sys
from collections import Counter
from itertools import islice
from pathlib import Path

from django.db.models import Count, Min

from dispatch.batches.quote import Quote, excerpt_of
from dispatch.exports import CONTENT_TYPES, Format, export, results
from dispatch.models import Batch, TaskStatus
from router.errors import BadInput
from router.money import show
from swarm_site import terminal

ROWS_SHOWN = 40
_CAUSES_SHOWN, _LONGEST_CAUSE = 5, 400


def print_plan(quote: Quote) -> None:
    shown = list(zip(quote.spec.tasks[:ROWS_SHOWN], quote.lines, strict=False))
    terminal.print_table(
        ["Task", "Kind", "Model", "Expected", "At most", "Why"],
        [
            (
                task.id,
                line.choice.kind,
                line.choice.model,
                show(line.expected_cost),
                show(line.max_cost),
                line.choice.rationale,
            )
            for task, line in shown
        ],
        right=["Expected", "At most"],
    )
    if len(quote.lines) > ROWS_SHOWN:
        terminal.say(f"… and {len(quote.lines) - ROWS_SHOWN:,} more.\n")
        shares = Counter(line.choice.model or "no model" for line in quote.lines)
        terminal.print_table(
            ["Model", "Tasks"], [(m, f"{n:,}") for m, n in shares.most_common()], right=["Tasks"]
        )
    terminal.say(f"\n{summarise(quote)}")


def summarise(quote: Quote) -> str:
    tasks, models = len(quote.lines), quote.distinct_models
    text = (
        f"{tasks:,} task{'s' * (tasks != 1)} on {models} model{'s' * (models != 1)}: "
        f"about {show(quote.expected_cost)}, at most {show(quote.max_cost)}."
    )
    if twins := sum(line.twin_of is not None for line in quote.lines):
        text += f" {twins:,} repeat another task, and cost nothing."
    if unserved := sum(line.choice.model is None for line in quote.lines):
        text += f" No model can serve {unserved:,} of them."
    return text


def check_destination(out: Path | None, source: str | None = None) -> None:
    """Before anything is spent. `source` is the file that the tasks come from."""
    if out is None or str(out) == "-":
        return
    _format_of(out)
    if out.is_dir() or not os.access(out if out.exists() else out.parent, os.W_OK):
        raise BadInput(f"Cannot write {out}. Check that its folder exists.", field="--out")
    if source is not None and _is_same_file(source, out):
        raise BadInput(
            f"{out} holds the tasks, and the results would replace them. Name another file.", field="--out"
        )


def resume_command(batch: Batch, out: Path | None) -> str:
    """With the user's --out, or that file would stay as the pause left it."""
    return shlex.join(["swarm", "resume", str(batch.id), *(["--out", str(out)] if out else [])])


def write_results(batch: Batch, out: Path) -> None:
    if str(out) == "-":
        sys.stdout.buffer.writelines(export(batch, "jsonl"))
        return
    try:
        with out.open("wb") as file:
            file.writelines(export(batch, _format_of(out)))
    except OSError as error:
        advice = f"The results are kept: `swarm batches export {batch.id} --out FILE` writes them."
        raise BadInput(f"Cannot write {out}: {error.strerror}. {advice}", field="--out") from None


def print_results(batch: Batch) -> None:
    terminal.print_table(
        ["Task", "task_id", "Status", "Model", "Answer"],
        [
            (row.id, row.task_id, row.status, row.model, excerpt_of(row.error or row.answer or ""))
            for row in islice(results(batch), ROWS_SHOWN)
        ],
    )
    terminal.warn(f"Whole results: swarm batches export {batch.id} --out results.jsonl")


def print_failures(batch: Batch) -> None:
    """The commonest causes, each with the first task that it befell."""
    failed = batch.tasks.filter(status=TaskStatus.FAILED)
    causes = failed.values("error").annotate(tasks=Count("id"), first=Min("position"))
    for cause in causes.order_by("-tasks", "first")[:_CAUSES_SHOWN]:
        label = failed.get(position=cause["first"]).label
        others = f" and {cause['tasks'] - 1:,} more" if cause["tasks"] > 1 else ""
        terminal.warn(f"Task {label}{others} failed: {' '.join(cause['error'].split())[:_LONGEST_CAUSE]}")


def _is_same_file(source: str, out: Path) -> bool:
    try:
        return os.path.samefile(sys.stdin.fileno() if source == "-" else source, out)  # noqa: PTH121
    except (OSError, ValueError):
        return False


def _format_of(out: Path) -> Format:
    ending = out.suffix.lower().removeprefix(".")
    ending = "jsonl" if ending in ("", "ndjson") else ending
    if ending not in CONTENT_TYPES:
        raise BadInput("The name must end in .jsonl, .csv or .xlsx.", field="--out")
    return ending
