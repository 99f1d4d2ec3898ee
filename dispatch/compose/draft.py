"""What the form holds at one moment, read as far as it can be."""

from contextlib import suppress
from dataclasses import dataclass, field

from django.http import QueryDict

from dispatch.batches.quote import Quote, make_quote
from dispatch.compose.copying import Original
from dispatch.compose.form import dialled, left_to_the_file, overrides_in, typed
from dispatch.compose.uploads import Upload
from dispatch.intake.problems import PromptColumnNeeded, SheetNeeded
from dispatch.intake.reader import TablePreview, preview_table, read_batch
from dispatch.intake.spec import BatchSpec
from router.errors import Refusal


@dataclass(slots=True)
class Draft:
    table: TablePreview | None = None
    quote: Quote | None = None
    problem: Refusal | None = None  # why there is no quote
    own_options: list[tuple[str, str]] = field(default_factory=list)
    # What the reader wants chosen.
    columns: list[str] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)


def read_draft(source: Upload | Original, form: QueryDict) -> Draft:
    draft = Draft(table=_table(source, typed(form, "sheet")))
    try:
        spec = read_spec(source, form)
        draft.own_options = left_to_the_file(spec, form) if isinstance(source, Upload) else []
        draft.quote = make_quote(spec, frontier=True)
    except Refusal as refusal:
        draft.problem = refusal
    if isinstance(draft.problem, PromptColumnNeeded):
        draft.columns = draft.problem.columns
    elif isinstance(draft.problem, SheetNeeded):
        draft.sheets = draft.problem.sheets
    elif draft.table and typed(form, "prompt_column") and not typed(form, "template"):
        draft.columns = draft.table.columns
    return draft


def read_spec(source: Upload | Original, form: QueryDict) -> BatchSpec:
    overrides = overrides_in(form)
    if isinstance(source, Original):
        return dialled(source.read(overrides), form)
    return dialled(read_batch(source.content, source.filename, overrides, sheet=typed(form, "sheet")), form)


def _table(source: Upload | Original, sheet: str) -> TablePreview | None:
    if isinstance(source, Original):
        return source.table()
    if sheet not in source.tables:
        with suppress(Refusal):  # reading the batch says what is wrong
            source.tables[sheet] = preview_table(source.content, source.filename, sheet or None)
    return source.tables.get(sheet)
