"""Refusals that say where in a batch the trouble is, and what to do about it."""

from collections.abc import Sequence
from typing import NamedTuple

from pydantic import ValidationError

from dispatch.intake.names import listed, quoted
from router.errors import BadInput


class Problem(NamedTuple):
    path: tuple[str | int, ...]
    message: str


class BadTask(BadInput):
    """Names a task by its index. A reader that knows the task's row or line restates it."""

    def __init__(self, message: str, index: int, *path: str | int, earlier: int | None = None) -> None:
        self.wording = message  # may hold {earlier}, for the other task concerned
        self.index = index
        self.path = path
        self.earlier = earlier
        super().__init__(self.mentioning(f"tasks[{earlier}]"), field=dotted(("tasks", index, *path)))

    def mentioning(self, earlier: str) -> str:
        return self.wording if self.earlier is None else self.wording.replace("{earlier}", earlier, 1)


class PromptColumnNeeded(BadInput):
    """The rows do not say which column holds the prompts. A page can offer `columns` to choose from."""

    def __init__(self, cause: str, columns: Sequence[str], *, field: str = "prompt_column") -> None:
        self.columns = list(columns)
        super().__init__(
            f"{cause} The columns are {listed(columns)}. "
            "Head one of them 'prompt', choose one as the prompt column, or give a template.",
            field=field,
        )

    def details(self) -> dict[str, object]:
        return {"columns": self.columns}


class SheetNeeded(BadInput):
    """A page can offer `sheets` to choose from."""

    def __init__(self, cause: str, sheets: Sequence[str]) -> None:
        self.sheets = list(sheets)
        super().__init__(f"{cause} Choose one, or hide the others.", field="sheet")

    def details(self) -> dict[str, object]:
        return {"sheets": self.sheets}


def dotted(path: Sequence[str | int]) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{_plain(step)}" for step in path)
    return "".join(steps).removeprefix(".")


def _plain(key: str) -> str:
    return key if len(key) <= 60 and key.isprintable() else quoted(key)


_WORDING = {
    "bool_parsing": "{given} is neither yes nor no. Write true or false.",
    "int_parsing": "{given} is not a whole number. Write digits only, such as 1000.",
    "int_from_float": "{given} is not a whole number.",
    "string_unicode": "The text holds half of a surrogate pair, which is no character. Remove it.",
    "missing": "This is required.",
}


def first_problem(error: ValidationError) -> Problem:
    detail = error.errors(include_url=False)[0]
    given = detail["input"]
    shown = quoted(given) if isinstance(given, str | float) else "The value"
    if wording := _WORDING.get(detail["type"]):
        message = wording.format(given=shown)
    elif detail["type"] == "value_error":
        message = detail["msg"].removeprefix("Value error, ")
    elif detail["type"] == "literal_error":
        message = f"{shown} is not known. Use {detail['ctx']['expected']}."
    else:
        message = f"{detail['msg']}."
    return Problem(detail["loc"], message)
