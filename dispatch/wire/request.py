"""One chat call, written the way its provider wants it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec

from dispatch.wire.history import Message, adapt_history, with_instruction
from router.registry.catalog import Entry

# Fields that `extra` cannot set, since the call's worst case is reserved without them. Spelled without case
# or underscores: some servers match names that loosely.
_RESERVED = frozenset(
    {"messages", "prompt", "stream", "streamoptions", "tools", "functions", "responseformat"}
    # Another model, or another destination behind a proxy.
    | {"model", "models", "route", "preset", "fallbacks", "extrabody", "apibase", "baseurl", "apikey"}
    # More output.
    | {"maxtokens", "maxcompletiontokens", "maxoutputtokens", "maxnewtokens", "npredict", "numpredict"}
    | {"n", "ncmpl", "bestof", "prediction", "options", "generationconfig", "thinkingbudget"}
    # Charges that the price table does not hold.
    | {"servicetier", "plugins", "websearchoptions", "searchparameters", "modalities", "audio"}
)
_REASONING_CONTROLS = ("reasoning_effort", "reasoning", "thinking")
_SAMPLING = ("temperature", "top_p", "presence_penalty", "frequency_penalty")
_encode = msgspec.json.Encoder().encode


@dataclass(slots=True)
class Chat:
    messages: Sequence[Message]
    max_tokens: int
    tools: Sequence[Mapping[str, Any]] = ()
    response_format: Mapping[str, Any] | None = None
    least_reasoning: bool = False
    stream: bool = True
    extra: Mapping[str, Any] = field(default_factory=dict)


def is_reserved(name: str) -> bool:
    """Whether a field of this name is left out when it comes in `extra`."""
    return name.casefold().replace("_", "") in _RESERVED


def encode_request(entry: Entry, chat: Chat) -> bytes:
    dialect = entry.provider.dialect
    body = {name: value for name, value in chat.extra.items() if not is_reserved(name)}
    body["model"] = entry.model_id
    # OpenAI's reasoning models refuse max_tokens; DeepSeek and Ollama silently ignore the other name.
    body["max_completion_tokens" if dialect == "openai" else "max_tokens"] = chat.max_tokens
    if chat.stream:
        body["stream"] = True
        body["stream_options"] = {"include_usage": True}

    if chat.tools and entry.card.tools:
        body["tools"] = chat.tools
    elif chat.extra:
        body.pop("tool_choice", None)
        body.pop("parallel_tool_calls", None)

    body["messages"] = adapt_history(chat.messages, dialect, with_tools="tools" in body)
    if chat.response_format:
        _ask_for_format(body, entry, chat.response_format)
    _set_reasoning(body, entry, least=chat.least_reasoning)
    if chat.extra:
        _drop_refused(body, entry)
    return _encode(body)


def _ask_for_format(body: dict[str, Any], entry: Entry, wanted: Mapping[str, Any]) -> None:
    """Natively where the model can; otherwise in words, with JSON mode where that is known to be safe."""
    if entry.structured_output:
        body["response_format"] = wanted
        return
    if wanted.get("type") == "text":
        return
    instruction = "Reply with one JSON object and nothing else."
    definition = wanted.get("json_schema")
    if isinstance(definition, Mapping) and "schema" in definition:
        instruction += f" It must match this JSON Schema:\n{_encode(definition['schema']).decode()}"
    body["messages"] = with_instruction(body["messages"], instruction)
    if entry.provider.dialect in ("deepseek", "openai"):
        body["response_format"] = {"type": "json_object"}


def _set_reasoning(body: dict[str, Any], entry: Entry, *, least: bool) -> None:
    dialect = entry.provider.dialect
    least = least and not any(control in body for control in _REASONING_CONTROLS)
    if dialect == "deepseek":
        # It thinks by default, and then refuses a forced tool.
        if least or body.get("tool_choice") not in (None, "auto", "none"):
            body["thinking"] = {"type": "disabled"}
    elif entry.tools_need_no_reasoning and "tools" in body:
        body["reasoning_effort"] = "none"
    elif least and entry.least_effort:
        if dialect == "openrouter":
            body["reasoning"] = {"effort": entry.least_effort}
        else:
            body["reasoning_effort"] = entry.least_effort


def _drop_refused(body: dict[str, Any], entry: Entry) -> None:
    """The caller seldom knows which model will serve, so a harmless field must not fail the call."""
    refused: Sequence[str] = ()
    if entry.provider.dialect == "gemini":
        refused = ("store", "metadata")
    elif entry.provider.dialect == "openai" and entry.least_effort and body.get("reasoning_effort") != "none":
        refused = _SAMPLING
    for name in refused:
        body.pop(name, None)
