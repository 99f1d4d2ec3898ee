"""`swarm resume`"""

from typing import Annotated

from django_typer.management import TyperCommand
from typer import Argument

from swarm_site.batches.options import AsJson, Budget, Out


class Command(TyperCommand):
    help = "Go on with a paused or interrupted batch, here."

    def handle(
        self,
        batch: Annotated[
            int | None, Argument(help="The batch's id. The latest unfinished one by default.")
        ] = None,
        budget: Budget = None,
        out: Out = None,
        as_json: AsJson = False,
    ) -> None:
        from dispatch.batches.control import resume_batch
        from dispatch.batches.lookup import latest_unfinished
        from router.amounts import parse_amount
        from swarm_site.batches.following import run_here
        from swarm_site.batches.output import check_destination

        check_destination(out)
        amount = None if budget is None else parse_amount(budget, field="--budget")
        batch_id = latest_unfinished().id if batch is None else batch
        run_here(lambda runner: resume_batch(batch_id, amount, runner=runner), out, as_json=as_json)
