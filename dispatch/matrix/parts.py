"""A matrix as named parts of HTML. The page is made of them, and the socket sends those that change."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

from django.core.paginator import Paginator
from django.db.models import Q
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from dispatch.batches.lookup import find_batch
from dispatch.batches.status import UNFINISHED
from dispatch.builtin.progress import download_progress
from dispatch.matrix.bottleneck import Bottleneck
from dispatch.matrix.census import Census, take_census
from dispatch.matrix.columns import Column, choose_columns, is_compact
from dispatch.matrix.paced import Paced
from dispatch.matrix.rows import Row, read_rows
from dispatch.matrix.selection import PAGE_SIZE, Selection, positions
from dispatch.models import Batch, Task, TaskStatus
from router.registry.catalog import Catalog, current_catalog
from router.registry.document import BUILTIN

_OF_THE_BATCH = ("heading", "controls", "summary", "pause", "downloads", "routing")
_OF_THE_PAGE = ("states", "columns", "pager")


class View(NamedTuple):
    """What one browser is looking at."""

    selection: Selection
    task: int | None = None  # under the cursor: its row is kept up even once it no longer matches


@dataclass(frozen=True)
class Sheet:
    parts: dict[str, SafeString]  # by the id of their element
    order: list[int]  # the page's tasks

    @cached_property
    def versions(self) -> dict[str, int]:
        return {name: zlib.crc32(html.encode()) for name, html in self.parts.items()}

    @property
    def rows(self) -> list[SafeString]:
        return [self.parts[f"task-{task_id}"] for task_id in self.order]


@dataclass(frozen=True, slots=True)
class Reading:
    batch: Batch
    census: Census
    catalog: Catalog
    sheets: dict[View, Sheet]


class Matrix:
    """Reads one batch again and again. A row is read and rendered anew only when its revision has moved."""

    def __init__(self, batch_id: int) -> None:
        self._batch_id = batch_id
        self._census = Paced[Census]()
        self._bottleneck = Bottleneck()
        self._positions: dict[str, Paced[Sequence[int]]] = {}
        self._rows: dict[int, Row] = {}
        self._rendered: dict[tuple[object, ...], SafeString] = {}

    def read(self, views: Collection[View]) -> Reading:
        catalog = current_catalog()
        batch = find_batch(self._batch_id)
        # Read before the tasks are, so that whatever commits meanwhile shows as a later change.
        revision = batch.tasks.order_by("-revision").values_list("revision", flat=True).first()
        version = (revision, batch.status, batch.total)
        census = self._census.get(version, partial(take_census, batch, revision))
        context = _context(batch, census, catalog)
        context["bottleneck"] = self._bottleneck.read(batch)
        shared = _render(_OF_THE_BATCH, context)

        cursors = defaultdict[Selection, set[int | None]](set)
        for view in views:
            cursors[view.selection].add(view.task)
        self._positions = {each.link(): self._positions.get(each.link(), Paced()) for each in cursors}
        known_rows, self._rows = self._rows, {}
        known_html, self._rendered = self._rendered, {}
        sheets = {}
        for selection, task_ids in cursors.items():
            matching = self._positions[selection.link()].get(version, partial(positions, batch, selection))
            page = Paginator(matching, PAGE_SIZE).get_page(selection.page)
            order = self._load(list(page.object_list), task_ids, known_rows)
            columns = choose_columns([self._rows[task_id] for task_id in order], census, catalog)
            own = {
                "selection": selection,
                "page": page,
                "columns": columns,
                "compact": is_compact(columns),
                "states": _states(batch, selection),
            }
            parts = shared | _render(_OF_THE_PAGE, context | own)
            rows = {
                task_id: self._row(self._rows[task_id], columns, context, known_html)
                for task_id in (*order, *task_ids)
                if task_id in self._rows
            }
            for cursor in task_ids:
                shown = {f"task-{each}": rows[each] for each in (*order, cursor) if each in rows}
                sheets[View(selection, cursor)] = Sheet(parts | shown, order)
        return Reading(batch, census, catalog, sheets)

    def _load(self, places: list[int], cursors: set[int | None], known: dict[int, Row]) -> list[int]:
        """Brings these rows up to date, and gives the ids of those at `places`."""
        on_page = Q(batch_id=self._batch_id, position__in=places)
        found = Task.objects.filter(on_page | Q(id__in=cursors - {None}))
        ids, changed = {}, []
        for task_id, batch_id, position, revision in found.values_list("id", "batch", "position", "revision"):
            if batch_id != self._batch_id:
                continue
            ids[position] = task_id
            row = self._rows.get(task_id) or known.get(task_id)
            if row and row.task.revision == revision:
                self._rows[task_id] = row
            else:
                changed.append(task_id)
        self._rows |= {row.task.id: row for row in read_rows(changed)}
        return [ids[place] for place in places if place in ids]

    def _row(
        self,
        row: Row,
        columns: list[Column],
        context: dict[str, object],
        known: dict[tuple[object, ...], SafeString],
    ) -> SafeString:
        compact = is_compact(columns)
        key = (
            row.task.id,
            row.task.revision,
            context["preferences"],
            compact,
            *(each.model for each in columns),
        )
        if (html := self._rendered.get(key) or known.get(key)) is None:
            cells, ranks = row.by_model, {model: str(rank) for rank, model in enumerate(row.candidates, 1)}
            slots = [(each, cells.get(each.model), ranks.get(each.model)) for each in columns]
            final = next(((column, cell) for column, cell, _ in slots if cell and cell.final), None)
            own = {"task": row.task, "title": row.title, "slots": slots, "compact": compact, "final": final}
            html = render_to_string("matrix/row.html", context | own)
        self._rendered[key] = html
        return html


def _context(batch: Batch, census: Census, catalog: Catalog) -> dict[str, object]:
    unfinished = batch.status in UNFINISHED
    left = batch.waiting + batch.running
    uses_builtin = any(model.startswith(f"{BUILTIN}/") for model in census.shares)
    return {
        "batch": batch,
        "census": census,
        "preferences": catalog.preferences,
        "unfinished": unfinished,
        "finished": batch.total - left,
        "seconds_left": left / census.tasks_per_second if census.tasks_per_second else None,
        "seconds_taken": (batch.finished_at - batch.created_at).total_seconds()
        if batch.finished_at
        else None,
        "downloads": download_progress() if uses_builtin and left else [],
    }


def _states(batch: Batch, selection: Selection) -> list[tuple[str, int, str, bool]]:
    """Each tab's label, count and link, and whether it is the current one."""
    link = partial(selection.link, useful=None)
    tabs = [("All", batch.total, link(state=None), selection.state is None and not selection.useful)]
    for state in TaskStatus:
        count, current = getattr(batch, state), selection.state == state
        if count or current or (batch.status in UNFINISHED and state != TaskStatus.CANCELLED):
            tabs.append((str(state.label), count, link(state=state.value), current))
    return tabs


def _render(names: Sequence[str], context: dict[str, object]) -> dict[str, SafeString]:
    return {name: render_to_string(f"matrix/{name}.html", context) for name in names}
