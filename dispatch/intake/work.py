"""What a task asks of a model, once the batch's options and every default are applied."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from dispatch.checks.spec import STORED, CheckSpec
from dispatch.intake.outputs import request_outputs
from dispatch.intake.spec import BatchOptions, RunMode, TaskSpec
from dispatch.intake.template import compile_template

Message = dict[str, Any]

_NO_FILES: Mapping[str, str] = MappingProxyType({})


class Work(NamedTuple):
    messages: list[Message]
    text: str  # what the router reads: the prompt, or the conversation without its system prompts
    kind: str | None
    mode: RunMode
    max_tokens: int | None
    pinned: str | None
    checks: tuple[CheckSpec, ...]
    response_format: dict[str, Any] | None
    least_reasoning: bool
    files: Mapping[str, str]  # for the agent's tools; in direct mode they are in `messages`
    tools: Sequence[dict[str, Any]]
    params: dict[str, Any]
    needs_images: bool


def resolve(task: TaskSpec, options: BatchOptions) -> Work:
    templated = options.template is not None
    # Nothing here can run a task's own tools, so the call that asks for one is the answer.
    mode = task.mode or options.mode or ("direct" if templated or task.tools else "subagent")
    text = prompt_of(task, options)
    messages = list(task.messages or [{"role": "user", "content": text}])
    files = task.files or _NO_FILES
    if files and mode == "direct":
        messages, files = with_files(messages, files), _NO_FILES

    params = {**(options.params or {}), **(task.params or {})}
    response_format = params.pop("response_format", None)
    system = task.system or options.system
    checks: tuple[CheckSpec, ...] = ()
    if options.outputs:
        request = request_outputs(options.outputs)
        response_format, checks = request.response_format, (request.check,)
        system = f"{system}\n\n{request.instruction}" if system else request.instruction
    if system:
        messages = _with_system(messages, system)
    if task.expected is not None:
        checks += (CheckSpec.model_validate({"type": "contains", "value": task.expected}, context=STORED),)
    if check := task.check or options.check:
        checks += (check,)

    return Work(
        messages=messages,
        text=text,
        kind=task.kind or _hinted_kind(task),
        mode=mode,
        max_tokens=task.max_tokens or options.max_tokens,
        pinned=None if task.model == "auto" else task.model,
        checks=checks,
        response_format=response_format,
        least_reasoning=templated,
        files=files,
        tools=task.tools or (),
        params=params,
        needs_images=task.messages is not None and _has_image(task.messages),
    )


def prompt_of(task: TaskSpec, options: BatchOptions) -> str:
    if task.messages is not None:
        turns = [message for message in task.messages if message["role"] not in ("system", "developer")]
        return "\n\n".join(filter(None, map(text_of, turns or task.messages)))
    if options.template is not None:
        return compile_template(options.template, options.columns).fill(task.data or {})
    return task.prompt or ""


def _hinted_kind(task: TaskSpec) -> str | None:
    if task.reasoning:
        return "reasoning"
    if task.coding:
        return "coding"
    if task.long_context:
        return "longcontext"
    return "fast" if task.fast else None


def _parts(message: Message) -> list[dict[str, Any]]:
    content = message.get("content")
    return content if isinstance(content, list) else [{"type": "text", "text": content or ""}]


def text_of(message: Message) -> str:
    return "\n".join(part["text"] for part in _parts(message) if part["type"] == "text")


def _has_image(messages: list[Message]) -> bool:
    return any(part["type"] == "image_url" for message in messages for part in _parts(message))


def _prefixed(message: Message, text: str) -> Message:
    content = message["content"]
    if isinstance(content, str):
        return message | {"content": f"{text}\n\n{content}"}
    return message | {"content": [{"type": "text", "text": text}, *content]}


def _with_system(messages: list[Message], system: str) -> list[Message]:
    # Many chat templates take one system message only.
    if messages[0]["role"] == "system":
        return [_prefixed(messages[0], system), *messages[1:]]
    return [{"role": "system", "content": system}, *messages]


def with_files(messages: list[Message], files: Mapping[str, str]) -> list[Message]:
    text = "\n\n".join(f'<file name="{name}">\n{content}\n</file>' for name, content in files.items())
    for place, message in enumerate(messages):
        if message["role"] == "user":
            return [*messages[:place], _prefixed(message, text), *messages[place + 1 :]]
    return [*messages, {"role": "user", "content": text}]
