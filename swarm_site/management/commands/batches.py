"""`swarm batches`"""

from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from django_typer.management import TyperCommand, command
from typer import Argument, Option

from router.errors import Conflict
from router.money import show, to_nanos
from swarm_site import terminal
from swarm_site.batches.options import AsJson, BatchId, Out

if TYPE_CHECKING:
    from dispatch.batches.report import BatchView
    from dispatch.models import Batch


class Command(TyperCommand):
    help = "List, export, pause, cancel and retry batches."

    @command(name="list", help="Show the latest batches.")
    def latest(
        self,
        status: Annotated[Literal["running", "paused", "done", "cancelled"] | None, Option()] = None,
        before: Annotated[
            int | None, Option(min=1, max=2**63 - 1, help="Only those with a lower id.")
        ] = None,
        limit: Annotated[int, Option(min=1, max=500)] = 20,
        as_json: AsJson = False,
    ) -> None:
        from dispatch.batches.report import list_batches

        page = list_batches(status, before, limit)
        if as_json:
            terminal.print_json(page)
        else:
            _print_table(page.batches)

    @command(help="Show one batch.")
    def show(self, batch: BatchId, as_json: AsJson = False) -> None:
        from dispatch.batches.lookup import find_batch

        _print_batch(find_batch(batch), as_json)

    @command(help="Write a batch's results, also while it runs.")
    def export(self, batch: BatchId, out: Out = None) -> None:
        from dispatch.batches.lookup import find_batch
        from swarm_site.batches.output import check_destination, write_results

        check_destination(out)
        write_results(find_batch(batch), out or Path("-"))

    @command(help="Send no more calls. `swarm resume` goes on.")
    def pause(self, batch: BatchId, as_json: AsJson = False) -> None:
        from dispatch.batches.control import pause_batch

        _print_batch(pause_batch(batch), as_json)

    @command(help="Stop for good, keeping the answers so far.")
    def cancel(self, batch: BatchId, as_json: AsJson = False) -> None:
        from dispatch.batches.control import cancel_batch

        _print_batch(cancel_batch(batch), as_json)

    @command(help="Run a batch's failed tasks again, here.")
    def retry(
        self,
        batch: BatchId,
        only: Annotated[
            Literal["failed", "errors", "checks", "cancelled"], Option(help="Which tasks.")
        ] = "failed",
        out: Out = None,
        as_json: AsJson = False,
    ) -> None:
        from dispatch.batches.rerun import retry_batch
        from swarm_site.batches.following import run_here
        from swarm_site.batches.output import check_destination

        check_destination(out)
        run_here(lambda runner: retry_batch(batch, only, runner=runner), out, as_json=as_json)

    @command(help="Run one task again on a chosen model, here.")
    def rerun(
        self,
        task_id: Annotated[int, Argument(help="The task_id of a result.")],
        model: Annotated[str, Argument(help="As in provider/id.")],
        as_json: AsJson = False,
    ) -> None:
        from dispatch.batches.rerun import rerun_task
        from swarm_site.batches.following import run_here

        run_here(lambda runner: rerun_task(task_id, model, runner=runner), None, as_json=as_json)

    @command(name="delete-text", help="Delete a batch's prompts and answers for good, and keep its costs.")
    def delete_text(
        self, batch: BatchId, yes: Annotated[bool, Option("--yes", "-y")] = False, as_json: AsJson = False
    ) -> None:
        from dispatch.batches.erasing import delete_text

        if not (yes or terminal.confirm(f"Delete the prompts and answers of batch {batch} for good?")):
            raise Conflict("Nothing was deleted. Give --yes to confirm.")
        _print_batch(delete_text(batch), as_json)


def _print_batch(batch: "Batch", as_json: bool) -> None:
    from dispatch.batches.report import describe_batch

    if as_json:
        terminal.print_json(describe_batch(batch))
        return
    _print_table([describe_batch(batch)])
    if batch.reason:
        terminal.say(batch.reason)


def _print_table(batches: list["BatchView"]) -> None:
    terminal.print_table(
        ["Id", "Name", "Status", "Tasks", "Done", "Failed", "Cost", "Submitted"],
        [
            (
                *(batch.id, batch.name, batch.status),
                *(f"{count:,}" for count in (batch.counts.total, batch.counts.done, batch.counts.failed)),
                *(show(to_nanos(Decimal(batch.cost))), f"{batch.created_at:%Y-%m-%d %H:%M}"),
            )
            for batch in batches
        ],
        right=["Id", "Tasks", "Done", "Failed", "Cost"],
        empty="No batches yet. `swarm run FILE` starts one.",
    )
