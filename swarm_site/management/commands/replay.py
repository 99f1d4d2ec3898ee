"""`swarm replay`"""

from pathlib import Path
from typing import Annotated

from django_typer.management import TyperCommand
from typer import Argument, Option

from router.errors import BadInput
from router.replay.plot import plot
from router.replay.recording import read_recording
from router.replay.report import RATED_SHARES, ROUTERS, Method, Report, Result, replay
from swarm_site import terminal


class Command(TyperCommand):
    help = "Measure the router on recorded outcomes. Calls no model, and teaches this installation nothing."

    def handle(
        self,
        folder: Annotated[Path, Argument(help="Holds models.json and tasks.jsonl.gz.")],
        router: Annotated[list[str] | None, Option(help=f"Only these: {', '.join(ROUTERS)}.")] = None,
        rated: Annotated[
            list[float] | None, Option(help="The share of answers rated: 1 and 0.1 unless given.")
        ] = None,
        shuffles: Annotated[int, Option(min=1, max=1000, help="Orders of the tasks to average over.")] = 3,
        seed: Annotated[int, Option(min=0, help="The first shuffle.")] = 0,
        one_by_one: Annotated[bool, Option("--one-by-one", help="Learn after every task. Slower.")] = False,
        plot_path: Annotated[Path, Option("--plot", help="Where the SVG plot goes.")] = Path("replay.svg"),
        as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    ) -> None:
        from rich.progress import Progress

        if unknown := [name for name in router or () if name not in ROUTERS]:
            raise BadInput(
                f"there is no {unknown[0]!r}. Choose from: {', '.join(ROUTERS)}.", field="--router"
            )
        if not all(0 <= share <= 1 for share in rated or ()):
            raise BadInput("must be between 0 and 1.", field="--rated")
        if not plot_path.parent.is_dir() or plot_path.is_dir():
            raise BadInput("must be a file in a folder that exists.", field="--plot")
        recording = read_recording(folder)
        method = Method(
            routers=router or ROUTERS,
            rated_shares=rated or RATED_SHARES,
            shuffles=shuffles,
            seed=seed,
            one_by_one=one_by_one,
        )
        console = terminal.console(stderr=True)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
            bar = progress.add_task("Replaying", total=method.passes)
            report = replay(recording, method, lambda: progress.advance(bar))
        if as_json:
            terminal.print_json(report)
        else:
            _print(report)
        try:
            plot_path.write_text(plot([report]), encoding="utf-8")
        except OSError as error:
            raise BadInput(f"cannot write it: {error.strerror}.", field=str(plot_path)) from None
        terminal.warn(f"The cost-quality plot is in {plot_path}.")


def _print(report: Report) -> None:
    terminal.say(f"{report.name}: {report.tasks:,} tasks. Routing loss, in points; lower is better.")
    terminal.say("At w, the best model's mean cost is worth w good answers.")
    figures = ["Loss", "±", *(f"w={weight:g}" for weight in report.cost_weights)]
    sections = {"Router": report.routers, "In hindsight": report.hindsight, "Always": report.models}
    for heading, results in sections.items():
        terminal.say()
        terminal.print_table([heading, "Rated", *figures], map(_cells, results), right=["Rated", *figures])


def _cells(result: Result) -> tuple[object, ...]:
    return (
        result.name,
        None if result.rated_share is None else f"{result.rated_share:.0%}",
        f"{result.loss:.2f}",
        None if result.standard_error is None else f"{result.standard_error:.2f}",
        *(f"{each:.2f}" for each in result.losses),
    )
