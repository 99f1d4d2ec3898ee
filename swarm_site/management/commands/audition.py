"""`swarm audition`"""

from pathlib import Path
from typing import Annotated

from django_typer.management import TyperCommand
from typer import Argument

from router.errors import BadInput
from swarm_site import terminal
from swarm_site.batches.options import BatchId


class Command(TyperCommand):
    help = "Write a batch's audition as a folder for `swarm replay`."

    def handle(
        self, batch: BatchId, folder: Annotated[Path, Argument(help="Made if it is not there.")]
    ) -> None:
        from dispatch.batches.lookup import find_batch
        from dispatch.exports.auditions import audition_files

        files = audition_files(find_batch(batch))
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for name, content in files.items():
                (folder / name).write_bytes(content)
        except OSError as error:
            raise BadInput(f"cannot write there: {error.strerror}.", field=str(folder)) from None
        terminal.say(f"Wrote {' and '.join(files)}. Next: swarm replay {folder}")
