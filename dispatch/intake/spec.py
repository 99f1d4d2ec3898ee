"""A batch and its tasks, validated, and the forms in which they are stored."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, Literal, Self

import msgspec
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
    with_config,
)
from pydantic.alias_generators import to_camel

from dispatch.checks.spec import STORED, CheckSpec
from dispatch.intake import limits
from dispatch.intake.names import by_folded, fold, quoted, suggestion
from dispatch.intake.outputs import Outputs
from dispatch.intake.problems import BadTask, first_problem
from dispatch.intake.rows import RowSorter, is_blank
from dispatch.intake.template import compile_template
from dispatch.intake.values import (
    Expected,
    Files,
    Flag,
    FromCell,
    KindName,
    Label,
    Line,
    Messages,
    ModelName,
    Numeric,
    Params,
    Text,
    TokenLimit,
    Word,
    as_text,
    functions_only,
    plain_json,
)
from router.amounts import Amount
from router.errors import BadInput, TooLarge
from router.policy.demand import Policy, Preset

RunMode = Literal["direct", "subagent"]

Names = Annotated[
    tuple[Line, ...],
    Field(max_length=200),
    BeforeValidator(lambda given: given.replace(",", " ").split() if isinstance(given, str) else given),
]


def _with_camel_case(schema: dict[str, Any]) -> None:
    properties = schema["properties"]
    properties |= {to_camel(name): value for name, value in properties.items()}


@with_config(ConfigDict(json_schema_extra=_with_camel_case))
@dataclass(slots=True, kw_only=True)
class TaskSpec:
    """A task needs a `prompt` or `messages`. Other keys than these are kept as the user's own data."""

    id: Label = ""
    prompt: Text | None = None
    messages: Messages | None = None
    system: Text | None = None
    kind: KindName | None = None
    reasoning: Flag = False
    coding: Flag = False
    long_context: Flag = False
    fast: Flag = False
    max_tokens: TokenLimit | None = None
    model: ModelName | None = None
    mode: Annotated[RunMode, Word] | None = None
    expected: Expected | None = None
    check: Annotated[CheckSpec, FromCell] | None = None
    files: Files | None = None
    tools: Annotated[list[dict[str, Any]], FromCell, AfterValidator(functions_only)] | None = None
    params: Params | None = None
    data: Annotated[dict[str, Any], AfterValidator(plain_json)] | None = None


class BatchOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra=_with_camel_case)

    name: Label = ""
    mode: Annotated[RunMode, Word] | None = None  # None leaves it to `resolve`
    policy: Annotated[Policy, Word] | None = None
    use_rankings: Flag = True
    budget: Amount | None = None
    answer_value: Amount | None = None
    preset: Annotated[Preset, Word] | None = None
    escalations: Annotated[int, Field(ge=0, le=10), Numeric] = 2
    audition: Flag = False
    providers: Annotated[Names, Field(min_length=1)] | None = None
    seed: Annotated[int, Field(ge=0, le=2**63 - 1), Numeric] | None = None
    template: Annotated[str, StringConstraints(max_length=1_000_000)] | None = None
    prompt_column: Annotated[str, StringConstraints(max_length=1_000)] | None = None
    outputs: Outputs = ()
    system: Text | None = None
    max_tokens: TokenLimit | None = None
    check: Annotated[CheckSpec, FromCell] | None = None
    params: Params | None = None
    sample: Annotated[int, Field(ge=1, le=limits.MAX_TASKS), Numeric] | None = None
    repeats: Flag = False
    tool_servers: Names = ()
    judge: ModelName | None = None
    concurrency: Annotated[int, Field(ge=1, le=10_000), Numeric] | None = None
    tries: Annotated[int, Field(ge=1, le=100), Numeric] = 10
    max_steps: Annotated[int, Field(ge=1, le=100), Numeric] = 8
    call_timeout: Annotated[float, Field(gt=0, le=86_400), Numeric] = 600  # seconds
    task_timeout: Annotated[float, Field(gt=0, le=86_400), Numeric] = 1800
    confirm: Flag = False
    # The user's columns in their order, for exports. Those that the tasks bring are added.
    columns: Annotated[tuple[str, ...], Field(max_length=limits.MAX_COLUMNS), AfterValidator(plain_json)] = ()

    @model_validator(mode="before")
    @classmethod
    def _respell(cls, given: Any) -> Any:
        return respell_options(given) if isinstance(given, dict) else given


def _with_rows(schema: dict[str, Any]) -> None:
    _with_camel_case(schema)
    schema["properties"]["rows"] = schema["properties"]["tasks"] | {"title": "Rows"}
    del schema["required"]
    schema["oneOf"] = [{"required": ["tasks"]}, {"required": ["rows"]}]


class BatchSpec(BatchOptions):
    """With a `template`, each of `tasks` (or `rows`) is an object of columns that fill it."""

    model_config = ConfigDict(json_schema_extra=_with_rows)

    tasks: list[TaskSpec]

    @field_validator(
        "tasks",
        mode="plain",
        json_schema_input_type=Annotated[
            list[TaskSpec | str | dict[str, Any]], Field(min_length=1, max_length=limits.MAX_TASKS)
        ],
    )
    @classmethod
    def _read_tasks(cls, rows: Any, info: ValidationInfo) -> list[TaskSpec]:
        if isinstance(rows, str | bytes | dict) or not isinstance(rows, Iterable):
            raise ValueError("This must be a list of tasks.")
        if not {"template", "prompt_column"} <= info.data.keys():
            return []  # that option's own error is the one to report
        return _read_rows(rows, info.data["template"], info.data["prompt_column"])

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.template is not None and self.prompt_column is not None:
            raise BadInput("A template makes the prompts, so leave this out.", field="prompt_column")
        columns = dict.fromkeys(self.columns)
        for task in self.tasks:
            if task.data and not task.data.keys() <= columns.keys():
                columns.update(dict.fromkeys(task.data))
        self.columns = tuple(columns)
        _give_ids(self.tasks, self.columns if self.template is not None else ())
        _check_expansion(self)
        return self


_TASK = TypeAdapter(TaskSpec)
_OPTIONS = by_folded(BatchSpec.model_fields) | {"rows": "tasks"}
_DEFAULTS = [(field.name, field.default) for field in fields(TaskSpec)]


def respell_options(given: dict[str, Any]) -> dict[str, Any]:
    """The options under their own names, without those left empty. An unknown one is refused."""
    options: dict[str, Any] = {}
    for key, value in given.items():
        name = _OPTIONS.get(fold(str(key)))
        if name is None:
            advice = suggestion(str(key), _OPTIONS.values())
            raise BadInput(f"{quoted(key)} is not an option of a batch. {advice}", field=quoted(key)[1:-1])
        if not is_blank(value):
            if name in options and (name == "tasks" or options[name] != value):
                raise BadInput(f"This is given twice, once as {quoted(key)}. Keep one.", field=name)
            options[name] = value
    return options


def _read_rows(rows: Iterable[object], template: str | None, prompt_column: str | None) -> list[TaskSpec]:
    if isinstance(rows, list):
        limits.limit_tasks(len(rows))
    sorter = RowSorter(template, prompt_column)
    tasks = []
    for index, row in enumerate(rows):
        limits.limit_tasks(index + 1)
        try:
            task = (
                replace(row) if isinstance(row, TaskSpec) else _TASK.validate_python(sorter.sort(row, index))
            )
        except ValidationError as error:
            (field, *inner), message = first_problem(error)
            raise BadTask(message, index, sorter.key_of(field, row), *inner) from None
        if template is not None:
            if task.prompt is not None or task.messages is not None or not task.data:
                raise BadTask("With a template, a task holds columns in place of a prompt.", index)
        elif task.prompt is None and task.messages is None:
            raise sorter.no_prompt(row, index)
        elif task.prompt is not None and task.messages is not None:
            raise BadTask("Give 'prompt' or 'messages', not both.", index, sorter.key_of("messages", row))
        tasks.append(task)
    if not tasks:
        raise BadInput("There are no tasks. Give at least one prompt.", field="tasks")
    return tasks


def _give_ids(tasks: list[TaskSpec], data_columns: Sequence[str]) -> None:
    # Under a template a column headed id is data, which may repeat. It names the tasks only where it can.
    if (column := by_folded(data_columns).get("id")) and not any(task.id for task in tasks):
        ids = [as_text((task.data or {}).get(column)).strip() for task in tasks]
        if len(set(ids)) == len(ids) and all(0 < len(each) <= 200 and each.isprintable() for each in ids):
            for task, each in zip(tasks, ids, strict=True):
                task.id = each
    taken: dict[str, int] = {}
    for index, task in enumerate(tasks):
        if task.id and (earlier := taken.setdefault(task.id, index)) != index:
            message = (
                f"This repeats the id of {{earlier}}, {quoted(task.id)}. Give each task its own, or none."
            )
            raise BadTask(message, index, "id", earlier=earlier)
    for position, task in enumerate(tasks, 1):
        if not task.id:
            task.id = str(position)
            while task.id in taken:
                task.id += "_"


def _check_expansion(batch: BatchSpec) -> None:
    total = len(batch.system or "") * len(batch.tasks)
    if batch.template is not None:
        used = [column for column, _ in compile_template(batch.template, batch.columns).fields]
        limits.limit_cells(len(used) * len(batch.tasks))
        for index, task in enumerate(batch.tasks):
            try:
                size = len(batch.template) + sum([len(as_text((task.data or {})[name])) for name in used])
            except KeyError as missing:
                message = 'The template uses this column. Give it, as "" where it is empty.'
                raise BadTask(message, index, missing.args[0]) from None
            if size > limits.MAX_TASK_CHARACTERS:
                raise BadTask(
                    f"A task may hold {limits.MAX_TASK_CHARACTERS:,} characters. Shorten it.", index
                )
            total += size
    if total > limits.MAX_EXPANDED_CHARACTERS:
        raise TooLarge(
            f"With the template and system prompt in every task, the batch comes to {total:,} characters; "
            f"it may hold {limits.MAX_EXPANDED_CHARACTERS:,}. Split it.",
            field="tasks",
        )


def dump_task(task: TaskSpec) -> str:
    given = {name: value for name, default in _DEFAULTS if (value := getattr(task, name)) is not default}
    if task.check is not None:
        given["check"] = task.check.model_dump()
    return msgspec.json.encode(given).decode()


def load_task(text: str) -> TaskSpec:
    """What was stored has been validated once, and must load even if a plugin has gone since."""
    given = msgspec.json.decode(text)
    if "check" in given:
        given["check"] = CheckSpec.model_validate(given["check"], context=STORED)
    return TaskSpec(**given)


def dump_options(options: BatchOptions) -> str:
    return options.model_dump_json(include=set(BatchOptions.model_fields), exclude_none=True)


def load_options(text: str) -> BatchOptions:
    return BatchOptions.model_validate(msgspec.json.decode(text), context=STORED)
