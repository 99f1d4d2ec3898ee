"""Keeps a costly reading from taking more than a small share of the time, however often it is wanted."""

import time
from collections.abc import Callable
from typing import Generic, TypeVar

Value = TypeVar("Value")

_REST_PER_SECOND_OF_WORK = 20


class Paced(Generic[Value]):
    def __init__(self) -> None:
        self._latest: tuple[object, Value] | None = None
        self._rests_until = 0.0

    def get(self, version: object, read: Callable[[], Value]) -> Value:
        """Reads again if `version` has moved and the rest is over. Until then, gives the last reading."""
        began = time.monotonic()
        if self._latest is None or (self._latest[0] != version and began >= self._rests_until):
            self._latest = version, read()
            ended = time.monotonic()
            self._rests_until = ended + (ended - began) * _REST_PER_SECOND_OF_WORK
        return self._latest[1]
