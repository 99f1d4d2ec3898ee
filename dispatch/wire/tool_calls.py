"""Tool calls put together from their fragments, with whatever the provider wants to see again."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str  # JSON as the model wrote it, which may be broken


class _Function(msgspec.Struct):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class _Fragment(msgspec.Struct):
    index: int | None = None
    id: str | None = None
    type: str | None = None
    function: _Function | None = None


@dataclass(slots=True)
class _Draft:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    opaque: dict[str, Any] = field(default_factory=dict)  # such as Gemini's thought signature


class ToolCallAssembler:
    def __init__(self) -> None:
        self._drafts: list[_Draft] = []
        self._by_index: dict[int | None, _Draft] = {}

    def add(self, fields: dict[str, Any]) -> None:
        fragment = msgspec.convert(fields, _Fragment)
        function = fragment.function or _Function()
        draft = self._by_index.get(fragment.index)
        if draft is None or _starts_another(draft, fragment, function):
            draft = self._by_index[fragment.index] = _Draft()
            self._drafts.append(draft)
        draft.id = draft.id or fragment.id or ""
        draft.name = draft.name or function.name or ""
        if isinstance(function.arguments, dict):
            draft.arguments.append(msgspec.json.encode(function.arguments).decode())
        elif function.arguments:
            draft.arguments.append(function.arguments)
        for name, value in fields.items():
            if value is not None and name not in _Fragment.__struct_fields__:
                draft.opaque[name] = value

    def calls(self) -> list[ToolCall]:
        return [ToolCall(draft.id, draft.name, "".join(draft.arguments) or "{}") for draft in self._drafts]

    def echo(self) -> list[dict[str, Any]]:
        return [
            {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}, **draft.opaque}
            for (id, name, arguments), draft in zip(self.calls(), self._drafts, strict=True)
        ]


def _starts_another(draft: _Draft, fragment: _Fragment, function: _Function) -> bool:
    """Some servers leave out the index, or give every call the same one."""
    if not (function.name and draft.name):
        return False
    return fragment.id != draft.id if fragment.id else fragment.index is None
