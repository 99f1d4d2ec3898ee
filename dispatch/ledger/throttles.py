"""Waits and per-minute limits of providers. They live in the database, so all processes obey them."""

from dataclasses import dataclass

from dispatch.models import Throttle
from router.registry.catalog import ProviderEntry
from router.storage.rows import select

# Calls are paced evenly, and may run this far ahead of their pace.
BURST_SECONDS = 1.0


@dataclass(slots=True)
class _State:
    wait_until: float = 0.0
    requests_due: float = 0.0
    tokens_due: float = 0.0


class Throttles:
    """The table as one transaction sees it."""

    def __init__(self, now: float) -> None:
        self._now = now
        rows = select("SELECT provider, wait_until, requests_due, tokens_due FROM dispatch_throttle")
        self._states = {provider: _State(*times) for provider, *times in rows}
        self._changed: set[str] = set()

    def closed_until(self, provider: str) -> float:
        """When the provider may next be called, or 0 if it may be now."""
        state = self._states.get(provider)
        if state is None:
            return 0.0
        until = max(state.wait_until, max(state.requests_due, state.tokens_due) - BURST_SECONDS)
        return until if until > self._now else 0.0

    def take(self, provider: ProviderEntry, tokens: int) -> None:
        if provider.requests_per_minute:
            state = self._change(provider.key)
            state.requests_due = max(state.requests_due, self._now) + _pace(provider.requests_per_minute)
        if provider.tokens_per_minute:
            state = self._change(provider.key)
            state.tokens_due = max(state.tokens_due, self._now) + tokens * _pace(provider.tokens_per_minute)

    def hold(self, provider: str, until: float) -> None:
        state = self._change(provider)
        state.wait_until = max(state.wait_until, until)

    def save(self) -> None:
        for provider in self._changed:
            state = self._states[provider]
            Throttle(provider, state.wait_until, state.requests_due, state.tokens_due).save()

    def _change(self, provider: str) -> _State:
        self._changed.add(provider)
        return self._states.setdefault(provider, _State())


def _pace(per_minute: int) -> float:
    # Slower by the burst, so that no sixty seconds hold more than the limit.
    return (60 + BURST_SECONDS) / per_minute
