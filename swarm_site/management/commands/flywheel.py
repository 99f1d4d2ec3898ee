"""`swarm flywheel`"""

from decimal import Decimal
from typing import Annotated

from django_typer.management import TyperCommand, command, initialize
from typer import Argument, Context, Option

from router.errors import BadInput
from router.learning.decisions import DecisionFilter, DecisionQuery, decision_page, export_decisions
from router.learning.flywheel import FlywheelChange, change_flywheel, flywheel_state, reset_flywheel
from router.learning.trends import ShadowReport
from router.money import show, to_nanos
from router.validation import validated
from swarm_site import terminal

AsJson = Annotated[bool, Option("--json", help="Print the API's JSON.")]


class Command(TyperCommand):
    help = "Show and steer the learner."

    # Options of one name are merged across levels, so this one must not be called `as_json`.
    @initialize(invoke_without_command=True)
    def status(self, context: Context, state_as_json: AsJson = False) -> None:
        if context.invoked_subcommand is None:
            _report(state_as_json)

    @command(help="Set who picks: the rules (shadow, off) or the flywheel (active).")
    def mode(
        self, mode: Annotated[str, Argument(metavar="shadow|active|off")], as_json: AsJson = False
    ) -> None:
        _change({"mode": mode}, as_json)

    @command(help="Send every task to one model while the mode is active.")
    def force(
        self,
        model: Annotated[str | None, Argument(help="As provider/id.")] = None,
        clear: Annotated[bool, Option("--clear", help="Stop forcing.")] = False,
        as_json: AsJson = False,
    ) -> None:
        if bool(model) == clear:
            raise BadInput("Give a model's name, or --clear.", field="model")
        _change({"force": model}, as_json)

    @command(help="Change the reward's constants.")
    def reward(
        self, constants: Annotated[list[str], Argument(metavar="NAME=VALUE...")], as_json: AsJson = False
    ) -> None:
        _change({"reward": dict(each.partition("=")[::2] for each in constants)}, as_json)

    @command(help="Forget what was learned. The mode, the ledger and the ratings stay.")
    def reset(
        self, yes: Annotated[bool, Option("--yes", "-y", help="Do not ask.")] = False, as_json: AsJson = False
    ) -> None:
        if not (yes or terminal.confirm("Forget everything that the flywheel has learned?")):
            raise BadInput("Nothing was reset. Pass --yes to confirm.")
        reset_flywheel()
        _report(as_json)

    @command(help="List the latest decisions.")
    def log(
        self,
        search: Annotated[
            str, Argument(help="Words of the rationale or the model's name, or a task's id.")
        ] = "",
        limit: Annotated[int, Option(help="How many to show.")] = 20,
        as_json: AsJson = False,
    ) -> None:
        wanted = validated(DecisionQuery, {"q": search, "limit": limit})
        page = decision_page(wanted, wanted.limit)
        if as_json:
            terminal.print_json(page)
            return
        terminal.print_table(
            ["Task", "Model", "Chosen by", "Reward", "Why"],
            [
                (
                    each.task_id,
                    each.model,
                    each.chooser,
                    each.reward and f"{each.reward.value:.2f}",
                    each.rationale,
                )
                for each in page.decisions
            ],
            right=["Task", "Reward"],
            empty="No decisions.",
        )

    @command(help="Print every decision with its reward, as JSON Lines.")
    def export(self) -> None:
        terminal.print_file(export_decisions(DecisionFilter()))


def _change(values: dict[str, object], as_json: bool) -> None:
    change_flywheel(validated(FlywheelChange, values))
    _report(as_json)


def _report(as_json: bool) -> None:
    state = flywheel_state()
    if as_json:
        terminal.print_json(state)
        return
    terminal.say(f"Mode: {state.mode}")
    if state.force:
        terminal.say(f"Forced{'' if state.mode == 'active' else ' once active'}: {state.force}")
    if state.fault:
        terminal.say(f"The learner is out of service until it is reset: {state.fault}")
    terminal.say(f"Learned from {state.learner.finished:,} attempts and {state.learner.rated:,} ratings.")
    if state.rewards.attempts:
        terminal.say(f"Mean reward in the last 30 days: {state.rewards.mean:.3f}")
    if state.mode == "shadow" and state.shadow.compared:
        terminal.say(_shadow_sentence(state.shadow))
    terminal.say()
    terminal.print_table(
        ["Expert", "Weight", "Followed"],
        [
            (
                each.name,
                f"{each.weight:.3g}",
                f"{each.probability:.0%}" if each.joined else f"training, {each.samples} of {each.needed}",
            )
            for each in state.learner.experts
        ],
        right=["Weight", "Followed"],
    )


def _shadow_sentence(shadow: ShadowReport) -> str:
    changed = f"Active mode would have changed {shadow.changed:,} of the last {shadow.compared:,} decisions"
    if not shadow.changed:
        return f"{changed}."
    extra = to_nanos(Decimal(shadow.extra_cost))
    quality = "too few ratings to judge quality"
    if shadow.quality_gain is not None:
        interval = f"{shadow.quality_gain_low:+.1%} to {shadow.quality_gain_high:+.1%}"
        quality = (
            f"good answers {shadow.quality_gain:+.1%} (90% interval {interval}) on {shadow.judged:,} of them"
        )
    return f"{changed}: about {show(abs(extra))} {'less' if extra < 0 else 'more'}; {quality}."
