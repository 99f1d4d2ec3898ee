"""`swarm backup`"""

from pathlib import Path
from typing import Annotated

from django_typer.management import TyperCommand
from typer import Argument

from swarm_site import terminal
from swarm_site.backups import back_up


class Command(TyperCommand):
    help = "Copy the database, also while it is in use, and print the copy's path."

    def handle(
        self,
        destination: Annotated[
            Path | None, Argument(help="A new file, or a folder. Default: backups/ in the data folder.")
        ] = None,
    ) -> None:
        terminal.say(back_up(destination))
