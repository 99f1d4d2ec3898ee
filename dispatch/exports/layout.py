"""A batch as a table: the user's columns as they came, then the outputs, then the rest of each result."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from dispatch.checks.spec import CheckSpec
from dispatch.exports.result import Result, tasks_with_results
from dispatch.intake.names import fold
from dispatch.intake.rows import field_of
from dispatch.intake.spec import BatchOptions, TaskSpec, load_options
from dispatch.intake.values import as_text
from dispatch.intake.work import prompt_of
from dispatch.models import Batch

Reading = Callable[[TaskSpec, Result], object]

# Only what a spreadsheet would show unchanged: not 007, 1.50 or a long order number.
_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,10}|-?(?:0|[1-9][0-9]{0,6})\.[0-9]{0,3}[1-9]")

_RESULT_COLUMNS: dict[str, Callable[[Result], object]] = {
    "answer": lambda result: result.answer,
    "status": lambda result: result.status,
    "model": lambda result: result.model,
    "cost": lambda result: Decimal(result.cost),
    "cost_estimated": lambda result: result.cost_estimated,
    "input_tokens": lambda result: result.input_tokens,
    "output_tokens": lambda result: result.output_tokens,
    "check_status": lambda result: result.check and result.check.status,
    "check_detail": lambda result: result.check and result.check.detail,
    "check_model_judged": lambda result: result.check and result.check.model_judged,
    "error": lambda result: result.error,
    "rated_correct": lambda result: result.rating and result.rating.correct,
    "rated_quality": lambda result: result.rating and result.rating.quality,
    "task_id": lambda result: result.task_id,
}


@dataclass(frozen=True, slots=True)
class Sheet:
    header: list[str]
    rows: Iterator[list[object]]


def lay_out(batch: Batch) -> Sheet:
    options = load_options(batch.options)
    columns = _input_columns(options)
    # A name that is taken stays with the user's column, then with the output that the user named.
    added = [(output.name, _output(output.name)) for output in options.outputs]
    added += [(name, _of_result(read)) for name, read in _RESULT_COLUMNS.items()]
    taken = {fold(name) for name in columns}
    for name, read in added:
        while fold(name) in taken:
            name = f"result_{name}"
        taken.add(fold(name))
        columns[name] = read
    readings = list(columns.values())
    pairs = tasks_with_results(batch, options)
    return Sheet(list(columns), ([read(task, result) for read in readings] for task, result in pairs))


def _input_columns(options: BatchOptions) -> dict[str, Reading]:
    plain = options.template is None
    fields = {name: field_of(name, options.prompt_column) if plain else None for name in options.columns}
    columns: dict[str, Reading] = {}
    if "id" not in map(fold, fields):
        columns["id"] = lambda task, result: result.id
    if plain and {"prompt", "messages"}.isdisjoint(fields.values()):
        columns[options.prompt_column or "prompt"] = lambda task, result: prompt_of(task, options)
    return columns | {name: _input(name, field) for name, field in fields.items()}


def _input(name: str, field: str | None) -> Reading:
    def read(task: TaskSpec, result: Result) -> object:
        if name in result.data:
            value = result.data[name]
            return Decimal(value) if isinstance(value, str) and _NUMBER.fullmatch(value) else _cell(value)
        if field is not None:
            value = getattr(task, field)
            return _cell(value.model_dump() if isinstance(value, CheckSpec) else value or None)
        return result.id if fold(name) == "id" and not result.data else None

    return read


def _output(name: str) -> Reading:
    return lambda task, result: _cell(result.outputs.get(name)) if result.outputs else None


def _of_result(read: Callable[[Result], object]) -> Reading:
    return lambda task, result: read(result)


def _cell(value: Any) -> object:
    return as_text(value) if isinstance(value, dict | list) else value
