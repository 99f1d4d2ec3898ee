"""`swarm restore`"""

from pathlib import Path
from typing import Annotated

from django_typer.management import TyperCommand
from typer import Argument

from dispatch.batches.status import pause
from dispatch.models import Batch, BatchStatus, Pause
from router.storage.clock import ordered
from swarm_site import terminal
from swarm_site.backups import restore
from swarm_site.home import prepare_home


class Command(TyperCommand):
    help = "Put a backup in the database's place. The old database is kept."

    def handle(self, backup: Annotated[Path, Argument(help="A file made by `swarm backup`.")]) -> None:
        kept = restore(backup)
        prepare_home()
        _pause_unfinished_batches()
        terminal.say(
            f"Restored {backup}." + (f" The database that it replaced is in {kept}." if kept else "")
        )


def _pause_unfinished_batches() -> None:
    """They may have been finished since the backup, and nobody should pay twice by accident."""
    reason = "Restored from a backup. Resuming sends again whatever had not finished when it was made."
    with ordered() as transaction:
        for batch_id in Batch.objects.filter(status=BatchStatus.RUNNING).values_list("id", flat=True):
            pause(transaction, batch_id, Pause.USER, reason)
