"""`swarm reprice`"""

from typing import Annotated

from django.core.management import CommandError
from django_typer.management import TyperCommand
from typer import Option

from dispatch.costs import repricing
from dispatch.costs.repricing import Changes, Proposal
from dispatch.costs.repricing_bodies import preview_body, record_body
from dispatch.costs.scope import Scope
from dispatch.models import Repricing
from router.money import show
from swarm_site import terminal


class Command(TyperCommand):
    help = "Cost past calls anew at the registry's prices, after showing what would change."

    def handle(
        self,
        since: Annotated[str, Option(metavar="YYYY-MM-DD", help="The first day, in UTC.")] = "",
        until: Annotated[str, Option(metavar="YYYY-MM-DD", help="The last day, in UTC.")] = "",
        provider: Annotated[str, Option(help="Only this provider.")] = "",
        model: Annotated[str, Option(metavar="PROVIDER/ID", help="Only this model.")] = "",
        yes: Annotated[bool, Option("--yes", "-y", help="Apply it without asking.")] = False,
        as_json: Annotated[
            bool, Option("--json", help="Print the API's JSON: the preview, or with --yes the record.")
        ] = False,
    ) -> None:
        scope = Scope.parse({"since": since, "until": until, "provider": provider, "model": model})
        proposal = repricing.propose(scope)
        if as_json:
            terminal.print_json(record_body(_apply(scope, proposal)) if yes else preview_body(proposal))
            return
        _describe(proposal)
        if not proposal.changes:
            return
        if not yes and not terminal.confirm("Reprice these calls?"):
            raise CommandError("Nothing was changed. Confirm, or pass --yes.", returncode=5)
        change = Changes.of(_apply(scope, proposal)).total()
        terminal.say(f"Repriced {change.calls:,} calls from {show(change.before)} to {show(change.after)}.")


def _describe(proposal: Proposal) -> None:
    numbers = ["Calls", "Before", "After", "Difference"]
    terminal.print_table(
        ["Model", *numbers],
        [
            (model, f"{change.calls:,}", *map(show, (change.before, change.after, change.difference)))
            for model, change in proposal.changes.lines()
        ],
        right=numbers,
        empty="No call would change.",
    )
    if proposal.reported:
        terminal.say(f"{proposal.reported:,} calls keep the cost that their provider reported.")
    if proposal.unlisted:
        terminal.say(f"{proposal.unlisted:,} calls stay, since their model is no longer in the registry.")


def _apply(scope: Scope, proposal: Proposal) -> Repricing:
    from rich.progress import Progress

    console = terminal.console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task("Repricing", total=proposal.changes.total().calls)
        return repricing.confirm(
            scope, proposal.confirmation, "command line", lambda calls: progress.advance(bar, calls)
        )
