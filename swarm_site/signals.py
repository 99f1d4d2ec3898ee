"""Ctrl-C and SIGTERM, for the commands that run an engine."""

import asyncio
import signal

from dispatch.engine.interrupts import Stop
from dispatch.engine.service import Service


def on_interrupt(service: Service, interrupted: asyncio.Event) -> None:
    """The first signal sets the event. The second cuts the calls in flight."""

    def interrupt() -> None:
        if interrupted.is_set():
            service.stop(Stop.NOW)
        interrupted.set()

    loop = asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(interrupt))
