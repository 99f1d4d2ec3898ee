"""Runs one batch in this process, with a progress bar, until it ends or pauses."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path

import typer
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from uvicorn.loops.auto import auto_loop_factory

from dispatch.batches.control import pause_batch
from dispatch.batches.lookup import find_batch
from dispatch.batches.report import describe_batch
from dispatch.builtin.progress import download_progress
from dispatch.engine.service import Service, running_engine
from dispatch.models import Batch, BatchStatus, Pause
from router.money import show
from swarm_site import terminal
from swarm_site.batches.output import print_failures, print_results, resume_command, write_results
from swarm_site.batches.waiting import goes_on
from swarm_site.signals import on_interrupt

FAILED, PAUSED, INTERRUPTED = 1, 6, 130
GRACE_SECONDS = 30.0
POLL_SECONDS = 0.1


def run_here(start: Callable[[int], Batch], out: Path | None, *, as_json: bool) -> None:
    """`start` sets the batch going for the runner whose lease it is given."""
    with asyncio.Runner(loop_factory=auto_loop_factory()) as loop:
        batch_id, interrupted = loop.run(_run(start))
    batch = find_batch(batch_id)
    if out is not None:
        write_results(batch, out)
    if as_json:
        terminal.print_json(describe_batch(batch))
    elif out is None:
        print_results(batch)
    print_failures(batch)
    terminal.warn(
        f"Batch {batch.id} is {batch.status}: {batch.done:,} done, {batch.failed:,} failed, "
        f"{batch.waiting + batch.cancelled:,} not run. It cost {show(batch.cost)}."
    )
    if batch.status == BatchStatus.PAUSED:
        budget = " --budget USD" if batch.pause == Pause.BUDGET else ""
        terminal.warn(f"{batch.reason}\nGo on with: {resume_command(batch, out)}{budget}")
        if batch.pause != Pause.SAMPLE:
            raise typer.Exit(INTERRUPTED if interrupted else PAUSED)
    if batch.failed or batch.cancelled:
        raise typer.Exit(FAILED)


async def _run(start: Callable[[int], Batch]) -> tuple[int, bool]:
    only: list[int] = []
    interrupted = asyncio.Event()
    async with running_engine(only, GRACE_SECONDS) as service:
        batch = await service.engine.writer.run(partial(start, service.engine.lease))
        on_interrupt(service, interrupted)
        only.append(batch.id)
        await _show_progress(service, batch, interrupted)
        if interrupted.is_set():
            await service.engine.writer.run(partial(pause_batch, batch.id))
            terminal.warn(
                "Pausing. Calls in flight are paid for, so they may finish; Ctrl-C again cuts them."
            )
    return batch.id, interrupted.is_set()


async def _show_progress(service: Service, batch: Batch, interrupted: asyncio.Event) -> None:
    console = terminal.console(stderr=True)
    columns = (
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.description}", markup=False),
    )
    with Progress(
        *columns, console=console, transient=True, auto_refresh=False, disable=not console.is_terminal
    ) as bar:
        line = bar.add_task("", total=batch.total)
        announced: set[str] = set()
        while goes_on(batch) and not interrupted.is_set():
            await asyncio.sleep(POLL_SECONDS)
            batch = await service.engine.writer.run(partial(find_batch, batch.id))
            note = (
                f"{show(batch.cost)}, {batch.failed:,} failed. {service.engine.writer.outage or batch.reason}"
            )
            for download in download_progress():
                note = f"Downloading {download.model}: {download.percent}%"
                if download.model not in announced and not console.is_terminal:
                    announced.add(download.model)
                    terminal.warn(note)
            finished = batch.done + batch.failed + batch.cancelled
            bar.update(line, completed=finished, description=terminal.clean(note), refresh=True)
