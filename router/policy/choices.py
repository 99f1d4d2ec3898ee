"""Turns a plan's tables into one Choice a task."""

import math
from collections.abc import Iterator
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from router.policy.choice import Advice, Choice, Chooser, Context
from router.policy.experts import EXPERTS
from router.policy.features import BLOCK, PACKED_BYTES
from router.policy.outlook import Outlook, Run
from router.policy.panel import Panel
from router.policy.wording import prospect, why_learned

_REGRET_PLACES = 3  # a thousandth of a good answer means nothing to EXP3, and tasks can then share them


def write_choices(
    outlook: Outlook,
    run: Run,
    panel: Panel | None,
    answer_value: float,
    chooser: Chooser,
    rationale: str = "",
) -> list[Choice]:
    """`panel` is None where learning is off. Without a `rationale`, each task gets its chooser's own."""
    lineup, cells = outlook.lineup, outlook.cells(run.picks)
    advices: Iterator[Advice | None] = (
        repeat(None) if panel is None else _advices(outlook, panel, answer_value)
    )
    trials = np.zeros(len(run.picks), np.bool_) if panel is None else panel.picks != panel.safest
    columns = _by_task(
        trials,
        run.picks,
        run.costs,
        outlook.output_tokens.take(cells),
        outlook.guessed_output.take(cells),
        outlook.chances.take(cells),
        outlook.logit_sds.take(cells),
        outlook.known.take(cells),
    )
    choices = []
    for row, (trial, pick, cost, output, guessed, chance, sd, known) in enumerate(columns):
        advice = next(advices)
        demand, reading, ruling, _, only = outlook.tasks[row]
        card = lineup.cards[pick]
        rules_model = ruling.winner.name if ruling.winner else None
        quality = chance if known else None
        by, why, propensity = chooser, rationale or ruling.rationale, 1.0
        if only is not None and not rationale:
            by = "forced" if demand.pinned is None else "pinned"
            why = f"{'The flywheel is forced' if by == 'forced' else 'The task is pinned'} to {card.name}."
        elif chooser == "learner" and advice is not None:
            expected = prospect(card.name, quality, cost)
            why = why_learned(advice, expected, rules_model, trial=trial, checked=demand.escalations > 0)
            named = advice.recommendations
            propensity = sum(
                [share for expert, share in advice.probabilities.items() if named[expert] == card.name]
            )
        context = Context(
            reading.type,
            reading.complexity,
            demand.input_tokens,
            outlook.features[row * PACKED_BYTES : (row + 1) * PACKED_BYTES],
            card.tier,
            card.input_price,
            card.output_price,
            advice,
            lineup.standings[pick],
            round(guessed),
            chance,
            propensity,
        )
        choices.append(
            Choice(
                model=card.name,
                kind=ruling.kind,
                chooser=by,
                rationale=why,
                candidates=ruling.candidates,
                rules_model=rules_model,
                context=context,
                expected_cost=cost,
                expected_output_tokens=round(output),
                quality=quality,
                # The information, in nats, that a verdict on this answer is expected to carry.
                doubt=0.5 * math.log1p(chance * (1 - chance) * sd * sd),
            )
        )
    return choices


def _advices(outlook: Outlook, panel: Panel, answer_value: float) -> Iterator[Advice]:
    names = outlook.lineup.names
    pool = outlook.belief.probabilities.tolist()
    both = outlook.cells(np.array([panel.picks, outlook.rules_picks])).T
    columns = _by_task(
        panel.recommendations.T,
        panel.probabilities.T,
        panel.regrets.T.round(_REGRET_PLACES),
        panel.drawn,
        outlook.rules_picks,
        outlook.chances.take(both),
        outlook.own_sds.take(both),
        outlook.costs.take(both),
        outlook.known.take(both),
    )
    # Few of these differ, so tasks share them.
    recommendations: dict[tuple[int, ...], dict[str, str]] = {}
    probabilities: dict[tuple[float, ...], dict[str, float]] = {}
    shared_regrets: dict[tuple[float, ...], tuple[float, ...]] = {}
    for recommended, shares, regrets, drawn, by_rules, chance, sd, cost, known in columns:
        gain = gain_sd = None
        if recommended[drawn] == by_rules:
            gain = gain_sd = 0.0
        elif all(known):
            gain = chance[0] - chance[1]
            gain_sd = math.hypot(chance[0] * (1 - chance[0]) * sd[0], chance[1] * (1 - chance[1]) * sd[1])
        if (named := recommendations.get(key := tuple(recommended))) is None:
            named = recommendations[key] = dict(zip(EXPERTS, [names[column] for column in key], strict=True))
        if (odds := probabilities.get(shares := tuple(shares))) is None:
            pairs = zip(EXPERTS, shares, pool, strict=True)
            odds = probabilities[shares] = {expert: share for expert, share, joined in pairs if joined}
        yield Advice(
            named,
            odds,
            EXPERTS[drawn],
            names[recommended[drawn]],
            answer_value,
            gain,
            gain_sd,
            cost[0] - cost[1],
            shared_regrets.setdefault(regrets := tuple(regrets), regrets),
        )


def _by_task(*columns: NDArray[Any]) -> Iterator[tuple[Any, ...]]:
    """Plain Python values, converted a block at a time."""
    for start in range(0, len(columns[0]), BLOCK):
        yield from zip(*[column[start : start + BLOCK].tolist() for column in columns], strict=True)
