"""A chat request, read just far enough to route and cap it. The rest passes through."""

from dataclasses import dataclass
from typing import Annotated, Any

import msgspec

from dispatch.gateway.errors import bad_request
from dispatch.intake.spec import TaskSpec

AUTO = "auto"

_Limit = Annotated[int, msgspec.Meta(ge=1, le=10**9)]
# The worst case of these cannot be reserved. Dropping them would change the answer, so they are refused.
_UNSUPPORTED = ("functions", "audio", "web_search_options")


class _Part(msgspec.Struct):
    type: str
    text: str | None = None


class _Message(msgspec.Struct):
    role: str
    content: str | list[_Part] | None = None
    tool_calls: list[dict[str, Any]] | None = None


class _StreamOptions(msgspec.Struct):
    include_usage: bool | None = None


class _Known(msgspec.Struct):
    model: Annotated[str, msgspec.Meta(max_length=300)]
    messages: Annotated[list[_Message], msgspec.Meta(min_length=1)]
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    max_tokens: _Limit | None = None
    max_completion_tokens: _Limit | None = None
    tools: list[dict[str, Any]] | None = None
    response_format: dict[str, Any] | None = None
    n: int | None = None


@dataclass(slots=True)
class ChatRequest:
    task: TaskSpec
    stream: bool
    wants_usage: bool

    @property
    def messages(self) -> list[dict[str, Any]]:
        return self.task.messages or []


def read_request(body: bytes) -> ChatRequest:
    try:
        fields = msgspec.json.decode(body, type=dict[str, Any])
        known = msgspec.convert(fields, _Known)
    except msgspec.ValidationError as error:
        message, _, path = str(error).partition(" - at `$.")
        raise bad_request(str(error), path.rstrip("`") or _missing_field(message)) from None
    except (ValueError, RecursionError):
        raise bad_request("The body is not valid JSON.") from None
    if known.n not in (None, 1):
        raise bad_request("One request gives one choice. Send several requests.", "n")
    for name in _UNSUPPORTED:
        if fields.get(name) is not None:
            raise bad_request(f"`{name}` is not supported, because its cost cannot be capped.", name)
    for place, each in enumerate(known.messages):
        if isinstance(each.content, list) and any(p.type == "text" and p.text is None for p in each.content):
            raise bad_request("A text part needs `text`.", f"messages[{place}].content")

    task = TaskSpec(
        messages=fields["messages"],
        model=None if known.model == AUTO else known.model,
        max_tokens=known.max_completion_tokens or known.max_tokens,
        tools=known.tools,
        params={name: value for name, value in fields.items() if name not in ("messages", "tools")},
    )
    return ChatRequest(
        task, bool(known.stream), bool(known.stream_options and known.stream_options.include_usage)
    )


def _missing_field(message: str) -> str | None:
    return message.rpartition(" `")[2].rstrip("`") if "missing required field" in message else None
