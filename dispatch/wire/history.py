"""A conversation, adjusted to what one dialect accepts. The caller's messages are never changed in place."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

Message: TypeAlias = Mapping[str, Any]

_REASONING = frozenset({"reasoning", "reasoning_content", "reasoning_details"})
_SIGNATURES = frozenset({"extra_content", "thought_signature"})
# A generic server gets back whatever it sent.
_FOREIGN_FIELDS = {
    "openai": _REASONING | _SIGNATURES,
    "openrouter": _SIGNATURES,
    "deepseek": _SIGNATURES | {"reasoning", "reasoning_details"},
    "gemini": _REASONING,
    "generic": frozenset(),
}


def adapt_history(messages: Sequence[Message], dialect: str, *, with_tools: bool) -> list[Message]:
    adapted: list[Message] = []
    unanswered: deque[str] = deque()  # ids made up for tool calls that came without one
    for message in messages:
        role = message.get("role")
        if role == "assistant":
            own = {name: value for name, value in message.items() if name not in _FOREIGN_FIELDS[dialect]}
            if dialect == "deepseek" and with_tools:
                own["reasoning_content"] = own.get("reasoning_content") or ""
            if isinstance(own.get("tool_calls"), list):
                own["tool_calls"] = _with_ids(own["tool_calls"], len(adapted), unanswered)
            message = own
        elif role == "tool" and unanswered and not message.get("tool_call_id"):
            message = {**message, "tool_call_id": unanswered.popleft()}
        elif role == "developer" and dialect != "openai":
            message = {**message, "role": "system"}
        adapted.append(message)
    return adapted


def with_instruction(messages: Sequence[Message], instruction: str) -> list[Message]:
    """Joined to the system message if there is one: many chat templates allow only one."""
    if not messages or messages[0].get("role") != "system":
        return [{"role": "system", "content": instruction}, *messages]
    content = messages[0].get("content") or ""
    if isinstance(content, list):
        content = [*content, {"type": "text", "text": instruction}]
    else:
        content = f"{content}\n\n{instruction}"
    return [{**messages[0], "content": content}, *messages[1:]]


def _with_ids(calls: list[Any], turn: int, unanswered: deque[str]) -> list[Any]:
    named = []
    for position, call in enumerate(calls):
        if isinstance(call, Mapping) and not call.get("id"):
            call = {**call, "id": f"call_{turn}_{position}"}
            unanswered.append(call["id"])
        named.append(call)
    return named
