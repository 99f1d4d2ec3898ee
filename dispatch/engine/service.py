"""Keeps a runner going inside a server or a command."""

import asyncio
import logging
import sys
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress

from dispatch.engine.interrupts import Stop
from dispatch.engine.lease import LeaseLost
from dispatch.engine.parts import Engine
from dispatch.engine.runner import Runner

logger = logging.getLogger(__name__)

# Less than the ten seconds that container runtimes wait before they kill.
SERVER_GRACE_SECONDS = 8.0
_OPEN_FILES = 65_536


class Service:
    def __init__(self, runner: Runner, only: Collection[int] | None) -> None:
        self._runner = runner
        self._only = only
        self._stop_asked = Stop.NO

    @property
    def engine(self) -> Engine:
        """A new one takes its place if the lease is lost, so ask each time."""
        return self._runner.engine

    def stop(self, how: Stop) -> None:
        self._stop_asked = how
        self._runner.stop(how)

    async def serve(self) -> None:
        spent = False
        while not (spent and self._stop_asked):
            try:
                if spent:
                    self._runner = await Runner.start(self._only)
                    self._runner.stop(self._stop_asked)
                spent = True
                await self._runner.serve()
            except LeaseLost:
                logger.warning(
                    "This process was taken for dead, and its tasks were passed on. Starting afresh."
                )
            except Exception:
                logger.exception("The runner met a fault. Starting afresh.")
                await asyncio.sleep(1)


@asynccontextmanager
async def running_engine(
    only: Collection[int] | None = None, grace: float = SERVER_GRACE_SECONDS
) -> AsyncIterator[Service]:
    """On leaving, calls in flight get `grace` seconds to finish, since they are paid for."""
    _raise_open_file_limit()
    service = Service(await Runner.start(only), only)
    serving = asyncio.create_task(service.serve())
    try:
        yield service
    finally:
        service.stop(Stop.GENTLY)
        await asyncio.wait([serving], timeout=grace)
        service.stop(Stop.NOW)
        await serving


def _raise_open_file_limit() -> None:
    """Each call in flight is a socket, and the usual limit is 256 or 1,024."""
    if sys.platform == "win32":
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
