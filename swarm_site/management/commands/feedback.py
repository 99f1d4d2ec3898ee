"""`swarm feedback`"""

from typing import Annotated, Literal

from django_typer.management import TyperCommand
from typer import Argument, Option

from router.errors import BadInput
from swarm_site import terminal
from swarm_site.batches.options import AsJson

_CORRECT = {"up": True, "down": False, "withdraw": None}


class Command(TyperCommand):
    help = "Rate an answer, or a model's work done elsewhere."

    def handle(
        self,
        subject: Annotated[
            str, Argument(metavar="TASK_ID|MODEL", help="A result's task_id, or a model's name.")
        ],
        verdict: Literal["up", "down", "withdraw"],
        quality: Annotated[int | None, Option(help="From 1 to 5.")] = None,
        kind: Annotated[str | None, Option(help="The kind of work, when rating a model.")] = None,
        as_json: AsJson = False,
    ) -> None:
        from dispatch.batches.ratings import Rating, give_rating
        from router.validation import validated

        if not subject.isdecimal() and kind is None:
            raise BadInput("Say what kind of work the model did.", field="--kind")
        about = {"task_id": subject} if subject.isdecimal() else {"model": subject, "kind": kind}
        rated = give_rating(validated(Rating, {"correct": _CORRECT[verdict], "quality": quality, **about}))
        if as_json:
            terminal.print_json(rated)
        else:
            terminal.say(
                f"Withdrew the rating of {rated.model}."
                if rated.correct is None
                else f"Rated {rated.model} {verdict}."
            )
