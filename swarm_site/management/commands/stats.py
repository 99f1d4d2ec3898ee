"""`swarm stats`"""

from typing import Annotated

from django_typer.management import TyperCommand
from typer import Option

from dispatch.costs.calls import CallQuery
from dispatch.costs.scope import DIMENSIONS
from dispatch.costs.sheets import calls_csv, usage_csv
from dispatch.costs.usage import Report, report, usage
from router import preferences
from router.errors import BadInput
from router.templatetags.formats import money, number, percent, tokens
from swarm_site import terminal


class Command(TyperCommand):
    help = "Show spend and tokens, or export them."

    def handle(
        self,
        period: Annotated[str, Option(metavar="24h|7d|30d|90d|month|all", help="Ends now.")] = "",
        since: Annotated[str, Option(metavar="YYYY-MM-DD", help="The first day, in UTC.")] = "",
        until: Annotated[str, Option(metavar="YYYY-MM-DD", help="The last day, in UTC.")] = "",
        provider: Annotated[str, Option(help="Only this provider.")] = "",
        model: Annotated[str, Option(metavar="PROVIDER/ID", help="Only this model.")] = "",
        kind: Annotated[str, Option(help="Only this kind of task.")] = "",
        batch: Annotated[str, Option(metavar="ID", help="Only this batch.")] = "",
        key: Annotated[str, Option(metavar="ID", help="Only this API key; 0 for none.")] = "",
        by: Annotated[
            list[str] | None, Option(metavar="|".join(DIMENSIONS), help="The tables to show.")
        ] = None,
        csv: Annotated[str, Option(metavar="usage|calls", help="Print a sheet instead.")] = "",
        as_json: Annotated[bool, Option("--json", help="Print the API's JSON.")] = False,
    ) -> None:
        time = {"period": period, "since": since, "until": until}
        query = CallQuery.parse(
            time | {"provider": provider, "model": model, "kind": kind, "batch": batch, "key": key}
        )
        if set(by or ()) - set(DIMENSIONS):
            raise BadInput(f"Choose from {', '.join(DIMENSIONS)}.", field="by")
        if csv not in ("", "usage", "calls"):
            raise BadInput("Choose usage or calls.", field="csv")
        if csv:
            terminal.print_file(usage_csv(query) if csv == "usage" else calls_csv(query))
        elif as_json:
            terminal.print_json(usage(query))
        else:
            _print(report(query), by or ["provider", "model", "kind"])


def _print(found: Report, wanted: list[str]) -> None:
    totals, shown = found.totals, preferences.load()
    if not totals.calls:
        terminal.say("No calls to report. `swarm run FILE` runs a batch.")
        return
    terminal.say(
        f"{money(totals.cost, shown)} for {number(totals.calls)} calls, "
        f"of which {number(totals.errors)} failed. "
        f"{tokens(totals.prompt_tokens)} tokens in, {tokens(totals.output_tokens)} out."
    )
    for amount, caveat in (
        (totals.estimated_cost, "of that rests on estimated token counts."),
        (totals.guessed_cost, "of that rests on guessed prices."),
        (totals.held, "more, at most, was possibly billed for cut calls."),
    ):
        if amount:
            terminal.say(f"{money(amount, shown)} {caveat}")
    if spotlight := found.spotlight:
        terminal.say(
            f"{spotlight.name}: {money(spotlight.sums.cost, shown)}, {percent(spotlight.share)} of it."
        )
    numbers = ["Cost", "Calls", "Failed", "Input", "Cached", "Output", "Reasoning"]
    for dimension, heading in DIMENSIONS.items():
        if dimension in wanted:
            rows = [
                (
                    line.name if line.name == line.value else f"{line.name} ({line.value})",
                    ("≈ " if (sums := line.sums).approximate else "") + money(sums.cost, shown),
                    *map(number, (sums.calls, sums.errors)),
                    *map(tokens, (sums.prompt_tokens, sums.cache_read_tokens)),
                    *map(tokens, (sums.output_tokens, sums.reasoning_tokens)),
                )
                for line in found.lines[dimension]
            ]
            terminal.say()
            terminal.print_table([heading, *numbers], rows, right=numbers)
