"""A provider or a model is a stack of what each source says of it.

A source only ever replaces its own layer. That is why an upgrade or a sync cannot overwrite an edit,
and why an edit can be taken back.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

# Lowest first. "builtin" and "plugin" are read anew by each process and never stored.
Source = Literal["builtin", "catalogue", "plugin", "provider", "file", "edit"]
SOURCES: tuple[Source, ...] = get_args(Source)
USERS_OWN: frozenset[Source] = frozenset({"file", "edit"})
UNSTORED: frozenset[Source] = frozenset({"builtin", "plugin"})

Fields = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Stack:
    layers: Mapping[Source, Fields] = field(default_factory=dict)

    @property
    def origin(self) -> Source:
        """Who first described it. A sync that only adds limits to the user's model does not count."""
        return next((source for source in SOURCES if self._describes(source)), "edit")

    @property
    def removable(self) -> bool:
        """What the catalogue or a plugin describes would come back; it can only be disabled."""
        return self.origin not in {"catalogue", *UNSTORED}

    @property
    def edited(self) -> list[str]:
        """The fields that were changed by hand since another source described it."""
        return [] if self.origin == "edit" else list(self.layers.get("edit", ()))

    def merged(self, below: Source | None = None) -> Fields:
        sources = SOURCES[: SOURCES.index(below)] if below else SOURCES
        return {name: value for source in sources for name, value in self.layers.get(source, {}).items()}

    def users_own(self) -> set[str]:
        return {name for source in USERS_OWN for name in self.layers.get(source, ())}

    def replacing(self, source: Source, fields: Fields) -> "Stack":
        """What merely repeats a lower layer is not kept, so that it goes on following that layer."""
        lower = self.merged(below=source)
        own = {name: value for name, value in fields.items() if name not in lower or lower[name] != value}
        others = {each: layer for each, layer in self.layers.items() if each != source}
        return Stack({**others, source: own} if own else others)

    def updating(self, source: Source, fields: Fields) -> "Stack":
        return self.replacing(source, self.layers.get(source, {}) | fields)

    def without_edits(self, names: Collection[str]) -> "Stack":
        edits = self.layers.get("edit", {})
        return self.replacing("edit", {name: value for name, value in edits.items() if name not in names})

    def stored(self) -> dict[str, Fields]:
        return {source: layer for source, layer in self.layers.items() if source not in UNSTORED}

    def _describes(self, source: Source) -> bool:
        return source in self.layers and (source != "provider" or "name" in self.layers[source])
