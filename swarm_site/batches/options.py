"""Options that several batch commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

File = Annotated[
    str, Argument(help="Pasted lines, JSON, JSON Lines, CSV, TSV or xlsx. - reads standard input.")
]
BatchId = Annotated[int, Argument(metavar="BATCH", help="The batch's id.")]
AsJson = Annotated[bool, Option("--json", help="Print the API's JSON.")]
Out = Annotated[Path | None, Option(help="Write the results: .jsonl, .csv or .xlsx. - prints JSON Lines.")]
Budget = Annotated[str | None, Option(metavar="USD", help="Never spend more than this.")]
Mode = Annotated[str | None, Option(metavar="subagent|direct", help="An agent loop with tools, or one call.")]
Template = Annotated[
    str | None, Option(help="A prompt with {column} fields, applied to each row of a table.")
]
PromptColumn = Annotated[str | None, Option(help="The column or key that holds the prompts.")]
Sheet = Annotated[str | None, Option(help="The workbook's sheet, where several hold tasks.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="OPTION=VALUE", help="Any other batch option, as in sample=20.")
]
