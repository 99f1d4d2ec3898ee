"""The append-only log: its entries, and how they read back as the learner's events."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import astuple

from router.models import Decision, LogEntry
from router.policy.choice import Context
from router.policy.events import Event, Finished, Rated, Reset, Verdict
from router.storage.clock import Transaction
from router.storage.rows import Columns, select


class Ended(msgspec.Struct, tag=1, array_like=True):
    reward: float
    answered: bool
    input_tokens: int
    output_tokens: int


class Corrected(msgspec.Struct, tag=2, array_like=True):
    before: Verdict | None
    after: Verdict | None
    correction: float


class Ranked(msgspec.Struct, tag=3, array_like=True):
    """A rating moved the rankings, and the learner is not to hear of it."""


class Cleared(msgspec.Struct, tag=4, array_like=True):
    """A reset."""


Payload = Ended | Corrected | Ranked | Cleared


class Place(NamedTuple):
    entry: int
    stamp: int


START = Place(0, 0)


class Head(NamedTuple):
    last_entry: int
    last_reset: int
    intact: bool  # whether the place that was asked about is still in the log


class Stretch(NamedTuple):
    events: Iterator[Event]
    entries: int
    end: Place
    has_ratings: bool


encode = msgspec.msgpack.Encoder().encode
decode_context = msgspec.msgpack.Decoder(Context).decode
_decode_payload = msgspec.msgpack.Decoder(Payload).decode

_LOG = LogEntry._meta.db_table
_ENTRY = Columns(LogEntry, "id", "stamp", "decision_id", "is_reset", "payload")
_LAST_RESET = f"SELECT COALESCE(MAX(id), 0) FROM {_LOG} WHERE is_reset"
_HEAD = (
    f"SELECT (SELECT COALESCE(MAX(id), 0) FROM {_LOG}), ({_LAST_RESET}), "
    f"(SELECT stamp FROM {_LOG} WHERE id = %s)"
)
_READ = (
    f"SELECT e.id, e.stamp, e.payload, d.id, d.model, d.context FROM {_LOG} e "
    f"LEFT JOIN {Decision._meta.db_table} d ON d.id = e.decision_id WHERE e.id > %s ORDER BY e.id LIMIT 2000"
)


def append(tx: Transaction, entries: Sequence[tuple[int, int | None, Payload]]) -> None:
    """Each entry is a new id from `tx`, a decision and a payload."""
    stamp = int(tx.now.timestamp() * 1e6)
    _ENTRY.insert(
        [
            (id, stamp, decision, type(payload) is Cleared, encode(payload))
            for id, decision, payload in entries
        ]
    )


def last_reset() -> int:
    return int(select(_LAST_RESET)[0][0])


def head(place: Place) -> Head:
    [(last_entry, reset, stamp)] = select(_HEAD, [place.entry])
    return Head(last_entry, reset, place == START or stamp == place.stamp)


def read_after(entry: int) -> Stretch | None:
    """The next few thousand entries; None at the end of the log."""
    rows = select(_READ, [entry])
    if not rows:
        return None
    payloads: list[Payload] = [_decode_payload(row[2]) for row in rows]
    has_ratings = any(isinstance(payload, Corrected | Ranked) for payload in payloads)
    return Stretch(_events(payloads, rows), len(rows), Place(*rows[-1][:2]), has_ratings)


def _events(payloads: list[Payload], rows: list[tuple[Any, ...]]) -> Iterator[Event]:
    for payload, (_, _, _, decision, model, context) in zip(payloads, rows, strict=True):
        if isinstance(payload, Ended):
            yield Finished(decision, model, decode_context(context), *astuple(payload))
        elif isinstance(payload, Corrected) and decision is not None:
            yield Rated(decision, model, decode_context(context), *astuple(payload))
        elif isinstance(payload, Cleared):
            yield Reset()
