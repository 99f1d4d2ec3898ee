"""Asks what must be asked before `swarm run` spends anything."""

from collections.abc import Callable
from pathlib import Path

from dispatch.batches.control import resume_batch
from dispatch.batches.quote import Quote
from dispatch.batches.status import UNFINISHED
from dispatch.batches.submit import cost_to_confirm, earlier_batch, needs_confirmation, submit
from dispatch.models import Batch, Pause
from router.errors import Conflict
from router.money import show
from swarm_site import terminal
from swarm_site.batches.output import resume_command


def starter(quote: Quote, out: Path | None, *, yes: bool, again: bool) -> Callable[[int], Batch]:
    """Gives what starts the batch, or resumes the earlier one of the same tasks, for a runner's lease."""
    yes = yes or quote.spec.confirm
    earlier = None if again else earlier_batch(quote)
    if earlier is not None and earlier.status in UNFINISHED:
        state = f"The same tasks are batch {earlier.id}, with {earlier.done:,} of {earlier.total:,} done."
        resume = resume_command(earlier, out)
        if earlier.pause == Pause.SAMPLE and quote.spec.sample:
            raise Conflict(f"{state} That was its sample: `{resume}` runs the rest.")
        if not (yes or terminal.confirm(f"{state} Resume it?")):
            raise Conflict(f"{state} `{resume}` goes on with it, and --again starts anew.")
        terminal.warn(f"Resuming batch {earlier.id}, which has the same tasks. --again would start anew.")
        return lambda runner: resume_batch(earlier.id, quote.spec.budget, runner=runner)

    if earlier is not None and earlier.cost and not yes:
        state = f"The same tasks already ran as batch {earlier.id}, for {show(earlier.cost)}."
        if not terminal.confirm(f"{state} Pay for them again?"):
            raise Conflict(
                f"{state} `swarm batches export {earlier.id}` gives its results; --yes runs it again."
            )
    if needs_confirmation(quote) and not yes:
        cost = show(cost_to_confirm(quote))
        if not terminal.confirm(f"Spend about {cost}?"):
            raise Conflict(f"Nothing was run. To spend about {cost}, give --yes or a --budget.")
    return lambda runner: submit(quote, by="command line", confirmed=True, runner=runner)
