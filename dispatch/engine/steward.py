"""Runs a batch's slow planning steps beside the event loop, one at a time per batch."""

import asyncio
import logging
from collections.abc import Callable

from django.db import connection

from dispatch.batches.replanning import advance_audition, review_plan
from dispatch.engine.survey import Standing

logger = logging.getLogger(__name__)

SECONDS_AFTER_A_FAULT = 10.0


class Steward:
    def __init__(self) -> None:
        self._busy: dict[int, asyncio.Task[None]] = {}

    def attend(self, batch_id: int, standing: Standing) -> None:
        step = advance_audition if standing.round_over else review_plan if standing.review_due else None
        if step is not None and batch_id not in self._busy:
            self._busy[batch_id] = asyncio.create_task(self._take(step, batch_id, standing.plans))

    def close(self) -> None:
        for task in self._busy.values():
            task.cancel()

    async def _take(self, step: Callable[[int, int], None], batch_id: int, plans: int) -> None:
        try:
            await asyncio.to_thread(_on_own_connection, step, batch_id, plans)
        except Exception:
            logger.exception("Batch %d could not be planned anew", batch_id)
            await asyncio.sleep(SECONDS_AFTER_A_FAULT)
        finally:
            del self._busy[batch_id]


def _on_own_connection(step: Callable[[int, int], None], batch_id: int, plans: int) -> None:
    try:
        step(batch_id, plans)
    finally:
        connection.close()
