"""`swarm preview`"""

from django_typer.management import TyperCommand

from swarm_site import terminal
from swarm_site.batches.options import AsJson, Budget, File, Mode, PromptColumn, Settings, Sheet, Template


class Command(TyperCommand):
    help = "Show a batch's plan and price, without calling a model."

    def handle(
        self,
        file: File,
        mode: Mode = None,
        budget: Budget = None,
        template: Template = None,
        prompt_column: PromptColumn = None,
        sheet: Sheet = None,
        settings_: Settings = None,
        as_json: AsJson = False,
    ) -> None:
        from dispatch.batches.preview import preview
        from dispatch.batches.quote import make_quote
        from swarm_site.batches.output import print_plan
        from swarm_site.batches.reading import read_file

        spec = read_file(
            file,
            settings_,
            mode=mode,
            budget=budget,
            template=template,
            prompt_column=prompt_column,
            sheet=sheet,
        )
        if as_json:
            terminal.print_json(preview(spec))
        else:
            print_plan(make_quote(spec))
