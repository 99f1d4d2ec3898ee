"""An earlier batch as the start of a new one."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from dispatch.batches.lookup import find_batch
from dispatch.batches.quote import seed_of
from dispatch.intake.reader import TablePreview, parse_batch, read_batch, table_of_rows
from dispatch.intake.spec import BatchOptions, BatchSpec, TaskSpec, dump_task, load_options, load_task
from dispatch.models import Batch, TaskBody
from router.errors import BadInput, Conflict, Refusal

_EDITABLE_TASKS = 500
_EDITABLE_CHARACTERS = 100_000
_ID_DIGITS = 18


@dataclass(frozen=True, slots=True)
class Original:
    batch: Batch
    options: BatchOptions
    tasks: list[TaskSpec]

    def read(self, overrides: dict[str, Any]) -> BatchSpec:
        """The form was filled with the other options, and has the last word on them, also by being empty."""
        layout = {"columns": self.options.columns, "prompt_column": self.options.prompt_column}
        return parse_batch({"tasks": self.tasks, **layout}, overrides)

    def table(self) -> TablePreview | None:
        if self.options.template is None:
            return None
        return table_of_rows([task.data or {} for task in self.tasks])

    def as_text(self) -> str:
        """The tasks in a form that can be edited, where they are few and read back the same."""
        options, tasks = self.options, self.tasks
        if len(tasks) > _EDITABLE_TASKS or options.template or options.prompt_column:
            return ""
        for text in ("\n".join(task.prompt or "" for task in tasks), "\n".join(map(dump_task, tasks))):
            with suppress(Refusal):
                if len(text) <= _EDITABLE_CHARACTERS and read_batch(text.encode()).tasks == tasks:
                    return text
        return ""


def find_original(number: str) -> Original:
    if not number.isdecimal() or len(number) > _ID_DIGITS:
        raise BadInput("must be the number of a batch.", field="copy")
    batch = find_batch(int(number))
    if batch.is_gateway:
        raise Conflict(f"Batch {batch.id} is a log of gateway turns, and cannot be copied.")
    if batch.text_deleted:
        raise Conflict(f"The text of batch {batch.id} was deleted, so there is nothing to copy.")
    options = load_options(batch.options)
    if options.seed == seed_of(batch.fingerprint):  # nobody chose it
        options.seed = None
    bodies = TaskBody.objects.filter(task__batch=batch).order_by("task__position")
    return Original(batch, options, [load_task(text) for text in bodies.values_list("spec", flat=True)])
