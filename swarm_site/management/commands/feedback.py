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
        attempt: Annotated[int | None, Option(help="Rate this attempt, not the task's final one.")] = None,
        rating: Annotated[int | None, Option(help="The rating to withdraw, when it is of a model.")] = None,
        as_json: AsJson = False,
    ) -> None:
        from dispatch.batches.ratings import Rating, give_rating
        from router.validation import validated

        about: dict[str, object]
        if subject.isdecimal():
            about = {"task_id": subject, "attempt_id": attempt}
        elif verdict == "withdraw":
            if rating is None:
                raise BadInput("Give the number that was printed with the rating.", field="--rating")
            about = {"rating_id": rating}
        elif kind is None:
            raise BadInput("Give a result's task_id, or a model and the kind of work it did.", field="--kind")
        else:
            about = {"model": subject, "kind": kind}
        rated = give_rating(validated(Rating, {"correct": _CORRECT[verdict], "quality": quality, **about}))
        if as_json:
            terminal.print_json(rated)
        elif rated.correct is None:
            terminal.say("Withdrew the rating.")
        else:
            number = f" This is rating {rated.rating_id}." if rated.rating_id else ""
            terminal.say(f"Rated {rated.model} {verdict}.{number}")
