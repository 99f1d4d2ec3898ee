"""One task in full: what it asked, each attempt at it, and their calls."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec

from dispatch.checks.answers import extract_json
from dispatch.intake.spec import BatchOptions, load_options, load_task
from dispatch.intake.work import Work, resolve, text_of
from dispatch.matrix.columns import names_of
from dispatch.matrix.rows import Cell, read_rows
from dispatch.models import Attempt, Batch, Call, Queue, Task, TaskBody
from router.errors import NotFound
from router.learning.decisions import Explanation, explain
from router.registry.catalog import Catalog

# A longer text is cut, so that no answer can make the pane slow.
LONGEST_TEXT = 20_000
_LONGEST_STEP = 4_000
_MOST_TURNS = 20
_MOST_ATTEMPTS = 12
_MOST_CALLS = 30


class Passage(NamedTuple):
    """A labelled text, or as much of it as is shown."""

    label: str
    text: str
    left_out: int  # characters


@dataclass(frozen=True, slots=True)
class Tried:
    cell: Cell
    name: str
    provider: str
    attempt: Attempt | None  # None while it is only planned
    answer: Passage
    outputs: list[Passage]
    steps: list[Passage]
    why: Explanation | None


@dataclass(frozen=True, slots=True)
class Detail:
    task: Task
    batch: Batch
    earlier_turns: list[Passage]  # the latest of them
    prompt: Passage | None  # None where the text was deleted, or never stored
    work: Work | None
    attempts: list[Tried]
    older_attempts: int
    calls: list[Call]
    models: list[tuple[str, str]]  # that it could run again on, and their labels


def task_detail(task: Task, catalog: Catalog) -> Detail:
    (row,) = read_rows([task.id])
    task, batch = row.task, task.batch
    options = load_options(batch.options)
    spec = TaskBody.objects.filter(task=task).values_list("spec", flat=True).first()
    work = resolve(load_task(spec), options) if spec else None
    turns = [_turn(message) for message in work.messages[-_MOST_TURNS:]] if work else []
    cells = [cell for place, cell in enumerate(row.cells[::-1]) if place < _MOST_ATTEMPTS or cell.final][::-1]
    attempts = Attempt.objects.in_bulk([cell.id for cell in cells if cell.id])
    can_rerun = work is not None and task.queue == Queue.OUT and not batch.is_gateway
    return Detail(
        task=task,
        batch=batch,
        earlier_turns=turns[:-1],
        prompt=turns[-1] if turns else None,
        work=work,
        attempts=[_tried(cell, attempts.get(cell.id), options, catalog) for cell in cells],
        older_attempts=len(row.cells) - len(cells),
        calls=list(Call.objects.filter(task_id=task.id).order_by("-id")[:_MOST_CALLS])[::-1],
        models=_models(row.candidates, row.cells, options, catalog) if can_rerun else [],
    )


def _tried(cell: Cell, attempt: Attempt | None, options: BatchOptions, catalog: Catalog) -> Tried:
    why = None
    # A planned decision is discarded if its task moves on without running it.
    with suppress(NotFound):
        why = explain(cell.id) if cell.id else None
    answer = attempt.answer if attempt else ""
    given = extract_json(answer) if answer and options.outputs else None
    name, provider = names_of(cell.model, catalog)
    return Tried(
        cell=cell,
        name=name,
        provider=provider,
        attempt=attempt,
        answer=_passage("Answer", answer),
        outputs=[
            _passage(each.name, _as_text(given.get(each.name)), _LONGEST_STEP) for each in options.outputs
        ]
        if isinstance(given, dict)
        else [],
        steps=_steps(attempt) if attempt and attempt.transcript else [],
        why=why,
    )


def _steps(attempt: Attempt) -> list[Passage]:
    """All that led to the answer: thinking, remarks, tool calls and their results."""
    steps = []
    for message in msgspec.json.decode(attempt.transcript):
        if message["role"] == "tool":
            steps.append(("Result", text_of(message)))
            continue
        steps.append(("Thinking", message.get("reasoning_content") or message.get("reasoning") or ""))
        if (said := text_of(message)) != attempt.answer:
            steps.append(("Said", said))
        steps += [(f"Called {name}", arguments) for name, arguments in _tool_calls(message)]
    return [_passage(label, text, _LONGEST_STEP) for label, text in steps if text or label == "Result"]


def _turn(message: dict[str, Any]) -> Passage:
    lines = [text_of(message), *(f"{name}({arguments})" for name, arguments in _tool_calls(message))]
    return _passage(message["role"].capitalize(), "\n".join(filter(None, lines)))


def _tool_calls(message: dict[str, Any]) -> list[tuple[str, str]]:
    """A task's own messages pass through unchecked, so their tool calls may have any shape."""
    calls = message.get("tool_calls")
    functions = (
        [call.get("function") for call in calls if isinstance(call, dict)] if isinstance(calls, list) else []
    )
    return [
        (_as_text(each.get("name")), _as_text(each.get("arguments")))
        for each in functions
        if isinstance(each, dict)
    ]


def _models(
    candidates: Sequence[str], cells: list[Cell], options: BatchOptions, catalog: Catalog
) -> list[tuple[str, str]]:
    """The best untried candidate comes first."""
    tried = {cell.model for cell in cells}
    ranks = {model: rank for rank, model in enumerate(candidates)}
    names = [
        card.name
        for card in catalog.cards
        if not card.unavailable and (options.providers is None or card.provider in options.providers)
    ]
    names.sort(key=lambda name: (name in tried, ranks.get(name, len(ranks)), name))
    return [(name, f"{name} (tried)" if name in tried else name) for name in names]


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def _passage(label: str, text: str, longest: int = LONGEST_TEXT) -> Passage:
    return Passage(label, text[:longest], max(0, len(text) - longest))
