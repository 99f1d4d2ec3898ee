"""`swarm run`"""

from typing import Annotated

from django_typer.management import TyperCommand
from typer import Option

from swarm_site import terminal
from swarm_site.batches.options import (
    AsJson,
    Budget,
    File,
    Mode,
    Out,
    PromptColumn,
    Settings,
    Sheet,
    Template,
)


class Command(TyperCommand):
    help = "Run a batch here, with a progress bar. Ctrl-C pauses it."

    def handle(
        self,
        file: File,
        out: Out = None,
        mode: Mode = None,
        budget: Budget = None,
        template: Template = None,
        prompt_column: PromptColumn = None,
        sheet: Sheet = None,
        settings_: Settings = None,
        yes: Annotated[bool, Option("--yes", "-y", help="Accept the quote without being asked.")] = False,
        again: Annotated[
            bool, Option("--again", help="Start anew, though the same batch is unfinished.")
        ] = False,
        as_json: AsJson = False,
    ) -> None:
        from dispatch.batches.quote import make_quote
        from swarm_site.batches.following import run_here
        from swarm_site.batches.output import check_destination, summarise
        from swarm_site.batches.reading import read_file
        from swarm_site.batches.starting import starter

        check_destination(out, file)
        spec = read_file(
            file,
            settings_,
            mode=mode,
            budget=budget,
            template=template,
            prompt_column=prompt_column,
            sheet=sheet,
        )
        quote = make_quote(spec)
        terminal.warn(summarise(quote))
        run_here(starter(quote, out, yes=yes, again=again), out, as_json=as_json)
