"""`swarm ranking`"""

from decimal import Decimal
from typing import Annotated

from django_typer.management import TyperCommand
from typer import Option

from router.learning.rankings import Ranking, RankingFilter, rankings
from router.money import show, to_nanos
from router.policy.rules import BOOST_DAYS
from router.validation import validated
from swarm_site import terminal

_FIGURES = ["Rated", "Success", "90% interval", "Quality", "Per good answer", "Errors", "Boost"]


class Command(TyperCommand):
    help = "Show how each model has done on each kind of task."

    def handle(
        self,
        kind: Annotated[str, Option(help="Only this kind of task.")] = "",
        model: Annotated[str, Option(help="Only this model.")] = "",
        days: Annotated[int, Option(help="How far back to look.")] = BOOST_DAYS,
        as_json: Annotated[bool, Option("--json", help="Print the API's JSON.")] = False,
    ) -> None:
        table = rankings(validated(RankingFilter, {"kind": kind, "model": model, "days": days}))
        if as_json:
            terminal.print_json(table)
            return
        terminal.print_table(
            ["Kind", "Model", *_FIGURES],
            map(_cells, sorted(table.rankings, key=lambda row: row.kind or "")),
            right=_FIGURES,
            empty="Nothing to rank yet. Run a batch, then rate its answers with `swarm feedback`.",
        )


def _cells(row: Ranking) -> tuple[object, ...]:
    return (
        row.kind,
        row.model,
        f"{row.trials:,}",
        f"{row.success_rate:.0%}" if row.trials else None,
        f"{row.success_low:.0%} to {row.success_high:.0%}" if row.trials else None,
        row.mean_quality and f"{row.mean_quality:.1f}",
        row.cost_per_good_answer and show(to_nanos(Decimal(row.cost_per_good_answer))),
        f"{row.errors:,} of {row.attempts:,}",
        f"{row.boost:+g}" if row.boost else None,
    )
