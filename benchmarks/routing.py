"""Measures routing quality on recorded outcomes, and the time that a decision takes.

    python -m benchmarks.routing [loss] [parts] [trials] [speed] [--data ../shared/replay] [--plot FILE]

Prints each figure beside its target, and exits with 1 if any is missed.
"""

import argparse
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

from benchmarks import routing_trials as trials
from router.embedding import embed
from router.policy.demand import Demand, Mode, RouteOptions
from router.policy.kinds import BUILTIN_KINDS
from router.policy.route import route
from router.replay.plot import plot
from router.replay.protocol import WHOLE_ROUTER, answer_values, loss, verdict_on
from router.replay.recording import read_recording
from router.replay.report import RATED_SHARES, ROUTERS, Method, replay
from router.replay.session import Session, Stage

SETS = ("mixed-2024-wide", "medical-2025")
PAIR = "routellm-mmlu"
LOSS_TARGETS = (1.55, 2.2)  # for each of RATED_SHARES
# No setting of the router was chosen on these shuffles.
FIRST_SEED = 1_000
SEEDS = range(FIRST_SEED, FIRST_SEED + 3)
MORE_SEEDS = range(FIRST_SEED, FIRST_SEED + 10)


class Figure(NamedTuple):
    name: str
    values: Sequence[float]  # one for each set, or each shuffle
    summary: float
    at_most: float | None = None
    at_least: float | None = None

    @property
    def missed(self) -> bool:
        too_high = self.at_most is not None and self.summary > self.at_most
        return too_high or (self.at_least is not None and self.summary < self.at_least)

    def __str__(self) -> str:
        bounds = [
            f"{sign} {bound:.4g}" for sign, bound in (("≤", self.at_most), ("≥", self.at_least)) if bound
        ]
        target = f"  target {bounds[0]}: {'MISSED' if self.missed else 'met'}" if bounds else ""
        return f"{self.name:<58}{self.summary:8.3f}  [{' '.join(f'{v:.3f}' for v in self.values)}]{target}"


def routing_loss(arguments: argparse.Namespace) -> Iterator[Figure]:
    method = Method(routers=[WHOLE_ROUTER], shuffles=arguments.shuffles, seed=FIRST_SEED, one_by_one=True)
    reports = [replay(read_recording(arguments.data / name), method) for name in SETS]
    for place, (share, target) in enumerate(zip(RATED_SHARES, LOSS_TARGETS, strict=True)):
        losses = [report.routers[place].loss for report in reports]
        errors = [report.routers[place].standard_error or 0 for report in reports]
        yield Figure(f"loss of the whole router, {share:.0%} rated", losses, fmean(losses), at_most=target)
        yield Figure("  its standard error", errors, sum(error**2 for error in errors) ** 0.5 / len(errors))
    if arguments.plot:
        arguments.plot.write_text(plot(reports), encoding="utf-8")


def parts(arguments: argparse.Namespace) -> Iterator[Figure]:
    method = Method(routers=ROUTERS, shuffles=arguments.shuffles, seed=FIRST_SEED)
    reports = [replay(read_recording(arguments.data / name), method) for name in SETS]
    for results in zip(*[(*report.routers, *report.hindsight[1:]) for report in reports], strict=True):
        name, share, losses = results[0].name, results[0].rated_share, [result.loss for result in results]
        yield Figure(
            f"loss in waves: {name}" + (f", {share:.0%} rated" if share else ""), losses, fmean(losses)
        )


def other_trials(arguments: argparse.Namespace) -> Iterator[Figure]:
    stages = [Stage(read_recording(arguments.data / name)) for name in SETS]
    losses = [_audition_loss(Stage(trials.with_answers(stage.recording))) for stage in stages]
    yield Figure("loss of an audition by agreement", losses, fmean(losses), at_most=3.0)
    for stage in stages:
        name, recording = stage.recording.name, stage.recording
        best = recording.scores.mean(0).argmax()
        reached = [trials.escalation(stage, seed) for seed in SEEDS]
        scores = [each.score for each in reached]
        costs = [each.cost / recording.costs[:, best].mean() for each in reached]
        yield Figure(
            f"{name}: score with escalation", scores, fmean(scores), at_least=recording.scores[:, best].mean()
        )
        yield Figure(f"{name}: its cost over the best model's", costs, fmean(costs), at_most=0.1)
        errors = [trials.quote_error(stage, seed) for seed in MORE_SEEDS]
        yield Figure(f"{name}: mean size of the quote's error", errors, fmean(map(abs, errors)), at_most=0.15)
        shares = [trials.share_after_decline(stage, seed) for seed in SEEDS]
        yield Figure(f"{name}: share of a model that halved, at worst", shares, max(shares), at_most=0.2)
        unrated = trials.cheapest_share_unrated(stage, FIRST_SEED)
        yield Figure(f"{name}: cheapest model's share, unrated", unrated, unrated[-1], at_most=0.05)
    pair = Stage(read_recording(arguments.data / PAIR))
    areas = [trials.apgr(pair, seed) for seed in MORE_SEEDS]
    yield Figure(f"{PAIR}: APGR after 1,500 prompts", areas, fmean(areas), at_least=0.63)


def speed(arguments: argparse.Namespace) -> Iterator[Figure]:
    """Thirty models and a learner with 2,000 ratings. Reading and embedding the prompts are included."""
    stage = Stage(read_recording(arguments.data / SETS[0]))
    session = Session(stage)
    for task, choice in enumerate(session.plan(stage.demands[:2_000], RouteOptions()).choices):
        session.run(task, choice, verdict_on(stage.recording.scores[task, session.column(choice)], 0.5))
    copies = [replace(card, name=f"{card.name}-{copy}") for copy in (1, 2) for card in stage.cards]
    cards, belief = (*stage.cards, *copies)[:30], session.learner.belief()

    def seconds(demands: Sequence[Demand], options: RouteOptions, mode: Mode) -> float:
        start = time.perf_counter()
        route(
            demands,
            cards,
            options,
            mode=mode,
            force=None,
            kinds=BUILTIN_KINDS,
            records={},
            belief=belief,
            embed=embed,
        )
        return time.perf_counter() - start

    singles = [1_000 * seconds([demand], RouteOptions(), "active") for demand in stage.demands[2_000:]]
    yield Figure("one decision, median ms", [min(singles)], median(singles), at_most=0.3)
    batch = (stage.demands * 3)[:10_000]
    previews = [seconds(batch, RouteOptions(frontier=True), "shadow") for _ in range(3)]
    yield Figure("10,000 tasks with their frontier, s", previews, median(previews), at_most=2)


def _audition_loss(stage: Stage) -> float:
    settings = list(enumerate(answer_values(stage.recording)))
    return fmean(
        loss(stage.recording, trials.audition(stage, value, seed * len(settings) + setting), value)
        for seed in SEEDS
        for setting, value in settings
    )


SECTIONS: dict[str, Callable[[argparse.Namespace], Iterator[Figure]]] = {
    "loss": routing_loss,
    "parts": parts,
    "trials": other_trials,
    "speed": speed,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; all unless given")
    parser.add_argument(
        "--data", type=Path, default=Path("../shared/replay"), help="holds the replay folders"
    )
    parser.add_argument("--shuffles", type=int, default=8, help="for `loss` and `parts`")
    parser.add_argument("--plot", type=Path, help="where `loss` draws its SVG")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()!r}")
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is absent; give the recorded outcomes with --data")
    missed = False
    for section in arguments.sections or SECTIONS:
        for figure in SECTIONS[section](arguments):
            print(figure, flush=True)
            missed |= figure.missed
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main()
