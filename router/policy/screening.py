"""The first step of routing: what the rules make of each demand, and which models are open to it."""

from collections.abc import Mapping, Sequence

from router.policy.cards import ModelCard
from router.policy.choice import Choice, Chooser
from router.policy.classify import classify
from router.policy.demand import Demand, RouteOptions
from router.policy.eligibility import why_not
from router.policy.kinds import Kind
from router.policy.lineup import Lineup
from router.policy.outlook import Task
from router.policy.rules import Records, Ruling


def screen(
    demands: Sequence[Demand],
    lineup: Lineup,
    options: RouteOptions,
    kinds: Mapping[str, Kind],
    records: Records,
    forced: str | None,
) -> list[Task | Choice]:
    """A Task for each demand that can be served, and a Choice without a model for each that cannot."""
    rules = lineup.rules(kinds, records if options.use_rankings else {}, options.providers)
    forced_card = lineup.by_name.get(forced) if forced else None
    screened: list[Task | Choice] = []
    for demand in demands:
        reading = classify(demand.template or demand.text, demand.input_tokens)
        ruling = rules.rule(demand, reading)
        only: ModelCard | None = None
        if demand.pinned is not None:
            only = lineup.by_name.get(demand.pinned)
            obstacle = "is not in the registry" if only is None else why_not(only, demand, options.providers)
            if obstacle:
                screened.append(
                    _refuse(ruling, "pinned", f"The task is pinned to {demand.pinned}, which {obstacle}.")
                )
                continue
        elif forced in demand.excluded:
            screened.append(
                _refuse(ruling, "forced", f"The flywheel is forced to {forced}, which was already tried.")
            )
            continue
        elif forced_card is not None and not why_not(forced_card, demand, options.providers):
            only = forced_card
        elif ruling.winner is None:
            screened.append(_refuse(ruling, "rules", ruling.rationale))
            continue
        screened.append(Task(demand, reading, ruling, lineup.field(ruling, demand, only), only))
    return screened


def _refuse(ruling: Ruling, chooser: Chooser, reason: str) -> Choice:
    return Choice(
        model=None,
        kind=ruling.kind,
        chooser=chooser,
        rationale=reason,
        candidates=ruling.candidates,
        rules_model=ruling.winner.name if ruling.winner else None,
        context=None,
        expected_cost=0.0,
        expected_output_tokens=0,
    )
