"""Reads a replay folder: `models.json` with list prices, and `tasks.jsonl` with every model's outcomes."""

import gzip
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from router.errors import BadInput
from router.policy.features import Floats, Indices

_Price = Annotated[float, msgspec.Meta(ge=0, le=1e6)]
_Tokens = Annotated[float, msgspec.Meta(ge=0, le=1e9)]


class RecordedModel(msgspec.Struct, frozen=True):
    id: Annotated[str, msgspec.Meta(min_length=1)]
    input_usd_per_mtok: _Price
    output_usd_per_mtok: _Price


class RecordedOutcome(msgspec.Struct, frozen=True, omit_defaults=True):
    score: Annotated[float, msgspec.Meta(ge=0, le=1)]
    input_tokens: _Tokens
    output_tokens: _Tokens
    answer: str | None = None


class RecordedTask(msgspec.Struct, frozen=True):
    prompt: str
    outcomes: dict[str, RecordedOutcome]
    source: str | None = None


@dataclass(frozen=True)
class Recording:
    """Its tables are task × model."""

    name: str
    models: tuple[RecordedModel, ...]
    tasks: tuple[RecordedTask, ...]

    @cached_property
    def scores(self) -> Floats:
        return self._table("score")

    @cached_property
    def costs(self) -> Floats:
        prices = (
            np.array([(model.input_usd_per_mtok, model.output_usd_per_mtok) for model in self.models]) / 1e6
        )
        costs: Floats = (
            self._table("input_tokens") * prices[:, 0] + self._table("output_tokens") * prices[:, 1]
        )
        return costs

    @cached_property
    def sources(self) -> Indices:
        return np.unique_inverse(np.array([task.source or "" for task in self.tasks])).inverse_indices

    def outcome(self, task: int, model: int) -> RecordedOutcome:
        return self.tasks[task].outcomes[self.models[model].id]

    def _table(self, field: str) -> Floats:
        return np.array(
            [[getattr(task.outcomes[model.id], field) for model in self.models] for task in self.tasks]
        )


def read_recording(folder: Path) -> Recording:
    if not folder.is_dir():
        raise BadInput(
            "is not a folder. Give the one that holds models.json and tasks.jsonl.gz.", field=str(folder)
        )
    models = _read_models(folder / "models.json")
    packed, plain = folder / "tasks.jsonl.gz", folder / "tasks.jsonl"
    path = plain if plain.exists() and not packed.exists() else packed
    try:
        tasks = tuple(_read_tasks(path, models))
    except (OSError, EOFError, zlib.error) as error:
        raise _unreadable(path, error) from None
    if not tasks:
        raise BadInput("has no tasks.", field=str(path))
    return Recording(folder.resolve().name, models, tasks)


def _read_models(path: Path) -> tuple[RecordedModel, ...]:
    try:
        models = msgspec.json.decode(path.read_bytes(), type=tuple[RecordedModel, ...])
    except (OSError, msgspec.DecodeError, UnicodeError) as error:
        raise _unreadable(path, error) from None
    if not models:
        raise BadInput("lists no models.", field=str(path))
    if len({model.id for model in models}) < len(models):
        raise BadInput("lists a model twice.", field=str(path))
    return models


def _read_tasks(path: Path, models: tuple[RecordedModel, ...]) -> Iterator[RecordedTask]:
    decoder = msgspec.json.Decoder(RecordedTask)
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                task = decoder.decode(line)
            except (msgspec.DecodeError, UnicodeError) as error:
                raise _unreadable(f"{path}, line {number}", error) from None
            if missing := [model.id for model in models if model.id not in task.outcomes]:
                raise BadInput(f"has no outcome for {', '.join(missing)}.", field=f"{path}, line {number}")
            yield task


def _unreadable(place: Path | str, error: Exception) -> BadInput:
    return BadInput(f"cannot read it: {getattr(error, 'strerror', None) or error}.", field=str(place))
