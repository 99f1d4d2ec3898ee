"""`swarm login`"""

from typing import Annotated

from django_typer.management import TyperCommand
from typer import Argument

from swarm_site import terminal
from swarm_site.accounts.links import new_link
from swarm_site.accounts.members import first_admin, user_named


class Command(TyperCommand):
    help = "Print a one-time sign-in path, to put after the server's address."

    def handle(
        self, name: Annotated[str, Argument(help="A member; the first admin if left out.")] = ""
    ) -> None:
        admin = first_admin()
        terminal.say(new_link(user_named(name) if name else admin))
