"""The one routing function, behind preview, dispatch, the gateway and replay alike."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Literal

import numpy as np

from router.policy import dial
from router.policy.audition import Audition
from router.policy.belief import Belief
from router.policy.cards import ModelCard
from router.policy.choice import Choice, Plan
from router.policy.choices import write_choices
from router.policy.demand import Demand, Mode, RouteOptions
from router.policy.escalation import after_failure, expect, next_pick
from router.policy.estimate import estimate
from router.policy.experts.predictor import safest
from router.policy.features import BLOCK, Embed, Indices
from router.policy.kinds import Kind
from router.policy.learner import Learner
from router.policy.lineup import line_up
from router.policy.outlook import Outlook, Task
from router.policy.panel import Panel, consult
from router.policy.rules import Records
from router.policy.screening import screen
from router.policy.wording import prospect

_PLANNED_WHOLE, _PART = 10_000, 2 * BLOCK  # tasks


def is_learned(options: RouteOptions, mode: Mode) -> bool:
    """Whether the flywheel picks, or the rules."""
    if mode == "off":
        return False
    if options.policy is not None:
        return options.policy == "learned"
    dialled = (options.budget, options.answer_value, options.preset) != (None, None, None)
    return dialled or options.audition or mode == "active"


def route(
    demands: Sequence[Demand],
    cards: Sequence[ModelCard],
    options: RouteOptions,
    *,
    mode: Mode,
    force: str | None,
    kinds: Mapping[str, Kind],
    records: Records,
    belief: Belief,
    embed: Embed,
) -> Plan:
    """One choice for each demand, in order. The same arguments always give the same plan."""
    lineup, learned = line_up(cards), is_learned(options, mode)
    forced = force if learned and mode == "active" else None
    if len(demands) > _PLANNED_WHOLE and not learned and not options.frontier:
        # The rules pick for each task alone, so a big batch need not have all its tables at once.
        part = partial(
            route,
            cards=cards,
            options=options,
            mode=mode,
            force=force,
            kinds=kinds,
            records=records,
            belief=belief,
            embed=embed,
        )
        plans = [part(demands[at : at + _PART]) for at in range(0, len(demands), _PART)]
        error = max(plan.learner_error for plan in plans)
        return Plan(
            choices=[each for plan in plans for each in plan.choices], learned=False, learner_error=error
        )
    screened = screen(demands, lineup, options, kinds, records, forced)
    tasks = [each for each in screened if isinstance(each, Task)]
    plan = Plan(choices=[], learned=learned)
    if tasks:
        try:
            outlook = Outlook(tasks, lineup, belief, None if mode == "off" else embed)
            if learned and options.audition:
                audition = Audition(
                    cards=cards, options=options, kinds=kinds, records=records, belief=belief, embed=embed
                )
                plan = _plan_with_audition(outlook, options, audition)
            else:
                plan = _plan(outlook, options, learned)
        except Exception as error:
            plan = _plan(Outlook(tasks, lineup, _no_belief(), None), options, learned=False)
            plan = replace(plan, learner_error=f"{type(error).__name__}: {error}")
    if len(tasks) == len(screened):
        return plan
    routed = iter(plan.choices)
    return replace(plan, choices=[next(routed) if isinstance(each, Task) else each for each in screened])


def reroute(
    demand: Demand,
    cards: Sequence[ModelCard],
    options: RouteOptions,
    *,
    chooser: Literal["escalation", "fallback"],
    mode: Mode,
    force: str | None,
    kinds: Mapping[str, Kind],
    records: Records,
    belief: Belief,
    embed: Embed,
) -> Choice:
    """The next model for a task that `demand.excluded` have failed: by their answers, or by not answering.

    Neither a pinned task nor a forced flywheel moves to another model.
    """
    lineup, learned = line_up(cards), is_learned(options, mode)
    forced = force if learned and mode == "active" else None
    (task,) = screen([demand], lineup, options, kinds, records, forced)
    if not isinstance(task, Task):
        return replace(task, chooser=chooser)
    try:
        outlook = Outlook([task], lineup, belief, None if mode == "off" else embed)
        return _move_on(outlook, options, chooser, learned)
    except Exception:
        return _move_on(Outlook([task], lineup, _no_belief(), None), options, chooser, learned=False)


def _plan(outlook: Outlook, options: RouteOptions, learned: bool) -> Plan:
    asked = dial.asked_value(outlook, options)
    comparisons = _comparisons(outlook) if options.frontier else None
    value, panel = asked, None
    if learned and options.budget is not None:
        value, panel = _within_budget(outlook, asked, options.budget, options)
    elif outlook.features:
        panel = consult(outlook, value, options.seed)
    run = expect(outlook, panel.picks if learned and panel else outlook.rules_picks, value)
    choices = write_choices(outlook, run, panel, value, "learner" if learned else "rules")
    if comparisons is None:
        return Plan(choices=choices, learned=learned)
    own = estimate(outlook, run, value if learned else None)
    return replace(comparisons, choices=choices, learned=learned, estimate=own)


def _plan_with_audition(outlook: Outlook, options: RouteOptions, audition: Audition) -> Plan:
    quote = audition.quote([task.demand for task in outlook.tasks if task.only is None])
    if options.budget is not None:
        options = replace(options, budget=options.budget - quote.cost)
    plan = _plan(outlook, options, learned=True)
    if (own := plan.estimate) is not None:
        factor = 1 + quote.cost / own.cost if own.cost else 1
        high = max(own.cost_high * factor, quote.cost)
        own = replace(own, cost=own.cost + quote.cost, cost_low=own.cost_low * factor, cost_high=high)
    return replace(plan, estimate=own, audition=quote)


def _within_budget(
    outlook: Outlook, value: float, budget: float, options: RouteOptions
) -> tuple[float, Panel]:
    dial.bar_unaffordable(outlook, budget)
    # Where only the budget has raised the value, a trial of a dear unknown model was not asked for.
    raised = (options.answer_value, options.preset) == (None, None) and value > dial.balanced_value(outlook)
    if not raised and dial.fits(
        outlook, (panel := consult(outlook, value, options.seed)).picks, value, budget
    ):
        return value, panel
    value, picks = dial.fit_budget(outlook, value, budget)
    return value, consult(outlook, value, options.seed, settled=picks)


def _comparisons(outlook: Outlook) -> Plan:
    balanced = dial.balanced_value(outlook)
    on_strongest = outlook.best_by(outlook.chances.mean(0))
    return Plan(
        choices=[],
        learned=False,
        frontier=dial.frontier(outlook) if outlook.features else (),
        rules=estimate(outlook, expect(outlook, outlook.rules_picks, balanced)),
        strongest=estimate(outlook, expect(outlook, on_strongest, balanced)),
        presets=tuple((name, balanced * multiple) for name, multiple in dial.PRESETS.items()),
    )


def _move_on(
    outlook: Outlook, options: RouteOptions, chooser: Literal["escalation", "fallback"], learned: bool
) -> Choice:
    # A budget sets the value only for a whole plan, which was fitted to it; one task knows nothing of that.
    value = dial.asked_value(outlook, replace(options, budget=None))
    if options.budget is not None:
        dial.bar_unaffordable(outlook, options.budget)
    tried = sorted(outlook.tasks[0].demand.excluded)
    # Callers also exclude models that never ran, so only a lone one can be named.
    last = tried[0] if len(tried) == 1 else "The last model"
    if chooser == "escalation":
        picks = _escalate(outlook, tried, value)
        cause = f"{last} failed the check. Of the untried models this is the most worth its cost"
    else:
        picks = safest(outlook, value) if learned else outlook.rules_picks
        whose = "flywheel's" if learned else "rules'"
        cause = f"{last} could not answer. This is the {whose} next choice"
    name, cost = outlook.lineup.names[picks[0]], float(outlook.costs[0, picks[0]])
    panel = consult(outlook, value, options.seed, settled=picks) if outlook.features else None
    quality = float(outlook.chances[0, picks[0]]) if outlook.known[0, picks[0]] else None
    rationale = f"{cause}: {prospect(name, quality, cost)}."
    return write_choices(outlook, expect(outlook, picks, value), panel, value, chooser, rationale)[0]


def _escalate(outlook: Outlook, tried: list[str], value: float) -> Indices:
    lineup = outlook.lineup
    failed = sorted(
        (lineup.columns[name] for name in tried if name in lineup.columns), key=lambda c: outlook.costs[0, c]
    )
    for column in failed:
        outlook.chances = after_failure(outlook.chances, outlook.chances[:, column])
    return next_pick(
        outlook, outlook.chances, outlook.allowed, np.sum(outlook.costs[:, failed], axis=1), value
    )


@cache
def _no_belief() -> Belief:
    return Learner().belief()
