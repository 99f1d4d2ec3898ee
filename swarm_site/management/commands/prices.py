"""`swarm prices`"""

from typing import Annotated

from django_typer.management import TyperCommand, command, initialize
from typer import Argument, Context, Option

from router.policy.cards import TIERS
from router.pricing.editing import PriceEdits, PriceTarget, remove_price, set_prices, with_rates
from router.pricing.price import start_text
from router.pricing.sheet import Rates, price_history, price_sheet
from router.pricing.wording import LEVEL_NAMES, price_text, rate_text
from router.registry.validation import parse_as
from swarm_site import terminal

AsJson = Annotated[bool, Option("--json", help="Print the API's JSON.")]
Rate = Annotated[str | None, Option(metavar="PRICE", help="Per million tokens.")]
_TARGET = "A model (provider/id), a provider's tier (provider:fast), or a generic tier (fast, mid, strong)."
_RATE_COLUMNS = ["Input", "Output", "Cache read", "Cache write"]


class Command(TyperCommand):
    help = "Show and set prices."

    @initialize(invoke_without_command=True)
    def sheet(self, context: Context, sheet_as_json: AsJson = False) -> None:
        # Under the subcommands' name for it, this option's default would override theirs.
        if context.invoked_subcommand is None:
            _print_sheet(sheet_as_json)

    @command(name="list", help="Show each model's price, and the level that it comes from.")
    def show(self, as_json: AsJson = False) -> None:
        _print_sheet(as_json)

    @command(name="set", help="Set a price. What is left out stays as it is at that level.")
    def put(
        self,
        target: Annotated[str, Argument(help=_TARGET)],
        input: Rate = None,
        output: Rate = None,
        cache_read: Rate = None,
        cache_write: Rate = None,
        currency: Annotated[str | None, Option(metavar="USD|CNY")] = None,
        starts: Annotated[str | None, Option("--from", metavar="DATE", help="In UTC. Default: now.")] = None,
        as_json: AsJson = False,
    ) -> None:
        given = {"input": input, "output": output, "cacheRead": cache_read, "cacheWrite": cache_write}
        given |= {"currency": currency, "from": starts}
        edit = with_rates(
            _target(target), {name: value for name, value in given.items() if value is not None}
        )
        done = set_prices(PriceEdits(prices=[edit]))
        if as_json:
            terminal.print_json(done)
            return
        terminal.say(f"{edit.scope()}: {price_text(edit)}")
        if done.backdated_to:
            terminal.say("Calls already made keep their cost until you reprice them, on the Prices page.")

    @command(name="exchange-rate", help="Set how many CNY make a dollar.")
    def exchange_rate(self, cny_per_usd: str) -> None:
        edits = parse_as(PriceEdits, {"cny_per_usd": cny_per_usd})
        set_prices(edits)
        terminal.say(f"$1 is ¥{edits.cny_per_usd}.")

    @command(help="Show the prices that were set, latest first.")
    def history(
        self,
        target: Annotated[str | None, Argument(help=_TARGET)] = None,
        limit: Annotated[int, Option(min=1, max=10**6)] = 100,
        as_json: AsJson = False,
    ) -> None:
        past = price_history(_target(target).scope() if target else None, limit=limit)
        if as_json:
            terminal.print_json(past)
            return
        rows = [
            [
                each.id,
                each.model or f"{each.provider or 'any'}:{each.tier}",
                *_rates(each),
                start_text(each.starts.replace(microsecond=0)) if each.starts else None,
                each.source + (", retired" if each.retired_at else ""),
            ]
            for each in past.prices
        ]
        terminal.print_table(["Id", "For", *_RATE_COLUMNS, "From", "Source"], rows, right=_RATE_COLUMNS)

    @command(help="Remove one of your prices, so that whatever it hid applies again.")
    def remove(self, price_id: Annotated[int, Argument(metavar="ID", help="From the history.")]) -> None:
        remove_price(price_id)
        terminal.say(f"Removed price {price_id}.")


def _target(text: str) -> PriceTarget:
    provider, _, tier = text.rpartition(":")
    if tier in TIERS and "/" not in text:
        return parse_as(PriceTarget, {"provider": provider or None, "tier": tier})
    return parse_as(PriceTarget, {"model": text})


def _rates(price: Rates) -> list[str]:
    rates = (price.input, price.output, price.cache_read, price.cache_write)
    return [rate_text(rate, price.currency) for rate in rates]


def _print_sheet(as_json: bool) -> None:
    sheet = price_sheet()
    if as_json:
        terminal.print_json(sheet)
        return
    rows = [
        [
            each.model,
            *_rates(each),
            LEVEL_NAMES[each.level]
            + " (a guess)" * each.guessed
            + ", with special rates" * bool(each.overrides),
        ]
        for each in sheet.models
    ]
    terminal.print_table(["Model", *_RATE_COLUMNS, "Priced by"], rows, right=_RATE_COLUMNS)
    terminal.say(f"\nPer million tokens. $1 is ¥{sheet.cny_per_usd}.")
