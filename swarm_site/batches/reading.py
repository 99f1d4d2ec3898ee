"""A batch from a file, with the command line's options laid over the file's own."""

from pathlib import Path

from dispatch.intake.reader import read_batch
from dispatch.intake.spec import BatchSpec
from swarm_site import terminal


def read_file(file: str, settings: list[str] | None, **options: str | None) -> BatchSpec:
    overrides: dict[str, object] = {name: value for name, value in options.items() if value is not None}
    overrides |= terminal.pairs(settings or [], "--set")
    name = "" if file == "-" else Path(file).name
    spec = read_batch(terminal.read_input(file), name, overrides)
    return spec if spec.name else spec.model_copy(update={"name": terminal.clean(name)[:200]})
