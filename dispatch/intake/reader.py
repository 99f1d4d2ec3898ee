"""The one reader behind the page, the API and the command line. It raises nothing but refusals."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

from pydantic import ValidationError

from dispatch.intake import limits
from dispatch.intake.names import by_folded, fold, quoted
from dispatch.intake.openai_batch import is_request, request_as_task
from dispatch.intake.problems import BadTask, PromptColumnNeeded, dotted, first_problem
from dispatch.intake.rows import field_of
from dispatch.intake.source import Document, Lines, open_source
from dispatch.intake.spec import BatchOptions, BatchSpec, respell_options
from dispatch.intake.table import Table
from dispatch.intake.template import field_names
from dispatch.intake.values import as_text
from router.errors import BadInput

_PROMPT_HEADINGS = frozenset({"prompt", "messages"})
_SHOWN_ROWS = 5
_SHOWN_CHARACTERS = 200


@dataclass(frozen=True, slots=True)
class TablePreview:
    columns: list[str]
    rows: list[list[str]]  # the first few, with long cells cut
    row_count: int


def read_batch(
    content: bytes,
    filename: str = "",
    overrides: Mapping[str, Any] | None = None,
    prompt_column: str | None = None,
    sheet: str | None = None,
) -> BatchSpec:
    """`overrides` are options that win over the file's own. Those that are None or empty are left out."""
    given = dict(overrides or {})
    sheet = given.pop("sheet", None) or sheet or None  # a form or a query gives it among the options
    given = respell_options(given) | respell_options({"prompt_column": prompt_column})
    with _naming_fields():
        options = BatchOptions.model_validate(given)
    source = open_source(content, filename, _wanted_headings(options), sheet)
    if isinstance(source, Table):
        _check_header(source, options)
        with _naming_places(lambda index: f"row {source.rows[index].number}", by_folded(source.columns)):
            return parse_batch({"tasks": source.records(), "columns": list(source.columns)}, given)
    if isinstance(source, Lines):
        with _naming_places(lambda index: f"line {source.numbers[index]}", {}):
            return parse_batch(source.tasks, given)
    return parse_batch(source.value, given)


def parse_batch(document: object, overrides: Mapping[str, Any] | None = None) -> BatchSpec:
    """A batch from parsed JSON: an object, or a bare list of tasks."""
    if isinstance(document, list):
        document = {"tasks": document}
    if not isinstance(document, dict):
        raise BadInput('A batch is a list of tasks, or an object such as {"tasks": […]}.', field="tasks")
    given = respell_options(document) | respell_options(dict(overrides or {}))
    rows = given.get("tasks")
    if isinstance(rows, list) and "template" not in given and any(map(is_request, rows)):
        limits.limit_tasks(len(rows))
        given["tasks"] = (request_as_task(row, at) if is_request(row) else row for at, row in enumerate(rows))
        given.setdefault("mode", "direct")  # they are finished requests: tools would change them
    with _naming_fields():
        return BatchSpec.model_validate(given)


def preview_table(content: bytes, filename: str = "", sheet: str | None = None) -> TablePreview | None:
    """The columns that a template or a choice of prompt column can use. None for plain lines."""
    source = open_source(content, filename, _PROMPT_HEADINGS, sheet)
    if isinstance(source, Table):
        return _first_rows(list(source.columns), source.records(), len(source.rows))
    rows = source.value if isinstance(source, Document) else source.tasks
    if isinstance(rows, dict):
        rows = respell_options(rows).get("tasks")
    if not rows or not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        return None
    return table_of_rows(rows)


def table_of_rows(rows: Sequence[Mapping[str, Any]]) -> TablePreview:
    columns = list({key: None for row in rows for key in row})
    limits.limit_columns(len(columns))
    return _first_rows(columns, rows, len(rows))


def _first_rows(columns: list[str], rows: Iterable[Mapping[str, Any]], count: int) -> TablePreview:
    shown = [[_shown(row.get(name)) for name in columns] for row in islice(rows, _SHOWN_ROWS)]
    return TablePreview([_encodable(name) for name in columns], shown, count)


def _shown(value: object) -> str:
    try:
        text = as_text(value)
    except (ValueError, RecursionError):  # reading the batch will say what is wrong with it
        return "…"
    return _encodable(text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}…")


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _wanted_headings(options: BatchOptions) -> frozenset[str]:
    if options.template is not None:
        return frozenset(map(fold, field_names(options.template)))
    return _PROMPT_HEADINGS if options.prompt_column is None else frozenset({fold(options.prompt_column)})


def _check_header(table: Table, options: BatchOptions) -> None:
    place, columns, wanted = f"row {table.header_number}", list(table.columns), _wanted_headings(options)
    if options.template is None and wanted.isdisjoint(by_folded(columns)):
        cause = f"No column is headed {quoted(options.prompt_column or 'prompt')}."
        raise PromptColumnNeeded(cause, columns, field=place)
    for heading in table.repeated:
        cause = f"Two columns are headed {quoted(heading)}."
        if options.template is not None:
            if fold(heading) in wanted:
                raise BadInput(f"{cause} Rename one.", field=place)
        elif (field := field_of(heading, options.prompt_column)) not in (None, "prompt"):
            raise BadInput(f"{cause} Rename one.", field=place)
        elif field and options.prompt_column is None:
            raise PromptColumnNeeded(cause, columns, field=place)


@contextmanager
def _naming_fields() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        path, message = first_problem(error)
        raise BadInput(message, field=dotted(path)) from None


@contextmanager
def _naming_places(place: Callable[[int], str], headings: Mapping[str, str]) -> Iterator[None]:
    """Restates a task's index as the row or line that the user sees."""
    try:
        yield
    except BadTask as error:
        where = place(error.index)
        if error.path and (heading := headings.get(fold(str(error.path[0])))):
            where += f", column {quoted(heading)}"
        elif error.path:
            where += f", {quoted(dotted(error.path))}"
        message = error.mentioning("" if error.earlier is None else place(error.earlier))
        raise BadInput(message, field=where) from None
