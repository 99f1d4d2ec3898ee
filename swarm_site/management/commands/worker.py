"""`swarm worker`"""

import asyncio
import gc

from django.db import connection
from django_typer.management import TyperCommand

from swarm_site import terminal
from swarm_site.cluster.peers import present


class Command(TyperCommand):
    help = "Run batches beside a server, here or on another machine."

    def handle(self) -> None:
        from uvicorn.loops.auto import auto_loop_factory

        with present("worker"), asyncio.Runner(loop_factory=auto_loop_factory()) as loop:
            connection.close()  # this thread is about to become the event loop
            loop.run(_work())


async def _work() -> None:
    from swarm_site.cluster.working import working
    from swarm_site.signals import on_interrupt

    interrupted = asyncio.Event()
    async with working() as service:
        on_interrupt(service, interrupted)
        gc.freeze()  # what was loaded at start stays for good, so collections need not walk it
        terminal.say("The worker is running. Ctrl-C stops it.")
        await interrupted.wait()
        terminal.say("Stopping. Calls in flight are paid for, so they may finish; Ctrl-C again cuts them.")
