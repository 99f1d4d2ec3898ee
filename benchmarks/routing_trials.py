"""The routing benchmark's experiments beyond plain routing loss. Each starts a cold production router."""

from collections import Counter
from dataclasses import replace

import numpy as np

from router.policy.demand import RouteOptions
from router.policy.events import Verdict
from router.policy.grading import best_answer, grade_by_agreement
from router.policy.kinds import BUILTIN_KINDS
from router.policy.lineup import line_up
from router.policy.outlook import Outlook, Task
from router.policy.screening import screen
from router.replay.protocol import Point, verdict_on, waves
from router.replay.recording import Recording
from router.replay.session import Session, Stage


def with_answers(recording: Recording) -> Recording:
    tasks = [
        task for task in recording.tasks if all(each.answer is not None for each in task.outcomes.values())
    ]
    return replace(recording, tasks=tuple(tasks))


def audition(stage: Stage, answer_value: float, seed: int) -> Point:
    """No ratings, no checks and no judge: only agreement. Every contender's call is paid for."""
    recording, session = stage.recording, Session(stage)
    options = RouteOptions(answer_value=answer_value, audition=True, seed=seed)
    results: dict[int, dict[str, bool]] = {}
    cost = score = 0.0
    while contenders := (asked := session.audition(options)).next_round(stage.demands, results, cost):
        for task, models in contenders.items():
            choices = asked.choices(stage.demands[task], models)
            answers = {model: recording.outcome(task, stage.columns[model]).answer or "" for model in choices}
            verdicts = grade_by_agreement(answers, choices)
            for model, choice in choices.items():
                session.run(task, choice, verdicts.get(model))
                cost += recording.costs[task, stage.columns[model]]
            score += recording.scores[task, stage.columns[best_answer(verdicts, choices)]]
            results[task] = {model: model in verdicts for model in choices}
    rest = [task for task in range(len(stage.demands)) if task not in results]
    plan = session.plan([stage.demands[task] for task in rest], replace(options, audition=False))
    cells = rest, [session.column(choice) for choice in plan.choices]
    tasks = len(stage.demands)
    return Point(
        (cost + recording.costs[cells].sum()) / tasks, (score + recording.scores[cells].sum()) / tasks
    )


def escalation(stage: Stage, seed: int) -> Point:
    """Default settings, two escalations, and a check that is never wrong."""
    recording, session, options = stage.recording, Session(stage), RouteOptions(seed=seed)
    cost = score = 0.0
    for wave in waves(_shuffled(stage, seed), one_by_one=False):
        demands = [replace(stage.demands[task], escalations=2) for task in wave]
        attempts = []
        for task, demand, choice in zip(wave, demands, session.plan(demands, options).choices, strict=True):
            while choice.model is not None:
                passed = bool(recording.scores[task, session.column(choice)] >= 0.5)
                cost += recording.costs[task, session.column(choice)]
                attempts.append((task, choice, Verdict(passed, None, "check")))
                if passed or not demand.escalations:
                    score += recording.scores[task, session.column(choice)]
                    break
                demand = replace(
                    demand, excluded=demand.excluded | {choice.model}, escalations=demand.escalations - 1
                )
                choice = session.escalate(demand, options)
        for attempt in attempts:
            session.run(*attempt)
    return Point(cost / len(stage.demands), score / len(stage.demands))


def apgr(stage: Stage, seed: int, labelled: int = 1_500) -> float:
    """RouteLLM's measure for two models: both are rated on some prompts, and the rest are ranked by gain."""
    scores, session, order = stage.recording.scores, Session(stage), _shuffled(stage, seed)
    asked = session.audition(RouteOptions())
    for task in order[:labelled]:
        for choice in asked.choices(stage.demands[task], list(stage.columns)).values():
            session.run(task, choice, verdict_on(scores[task, session.column(choice)], 0.5))
    rest, lineup = order[labelled:], line_up(stage.cards)
    screened = screen([stage.demands[task] for task in rest], lineup, RouteOptions(), BUILTIN_KINDS, {}, None)
    tasks = [each for each in screened if isinstance(each, Task)]
    chances = Outlook(tasks, lineup, session.learner.belief(), stage.embed).chances
    weak, strong = scores.mean(0).argsort()
    ranked = np.array(rest)[np.argsort(chances[:, weak] - chances[:, strong], kind="stable")]
    recovered = np.concatenate([[0], np.cumsum(scores[ranked, strong] - scores[ranked, weak])])
    return float(np.trapezoid(recovered[np.linspace(0, len(rest), 11).astype(int)] / recovered[-1], dx=0.1))


def quote_error(stage: Stage, seed: int) -> float:
    """The quote for 1,000 tasks over their real cost, less 1, after 500 rated answers."""
    session, order = Session(stage), _shuffled(stage, seed)
    _stream(session, order[:500], seed)
    batch = order[500:1_500]
    choices = session.plan([stage.demands[task] for task in batch], RouteOptions(seed=seed)).choices
    real = stage.recording.costs[batch, [session.column(choice) for choice in choices]].sum()
    return float(sum(choice.expected_cost for choice in choices) / real - 1)


def share_after_decline(stage: Stage, seed: int) -> float:
    """After 2,000 rated answers the favourite's quality halves. Its share of a batch planned 300 later."""
    session, order = Session(stage), _shuffled(stage, seed)
    favourite = Counter(_stream(session, order[:2_000], seed)[-500:]).most_common(1)[0][0]
    _stream(session, order[2_000:2_300], seed, halved=favourite)
    choices = session.plan(
        [stage.demands[task] for task in order[2_300:2_800]], RouteOptions(seed=seed)
    ).choices
    return sum(session.column(choice) == favourite for choice in choices) / len(choices)


def cheapest_share_unrated(stage: Stage, seed: int) -> tuple[float, float]:
    """The cheapest model's share of the first and of the last 500 of 2,000 clean calls that nobody rates."""
    cheapest = stage.recording.costs.mean(0).argmin()
    picks = np.array(_stream(Session(stage), _shuffled(stage, seed)[:2_000], seed, rated=False))
    return float((picks[:500] == cheapest).mean()), float((picks[-500:] == cheapest).mean())


def _shuffled(stage: Stage, seed: int) -> list[int]:
    order: list[int] = np.random.default_rng(seed).permutation(len(stage.demands)).tolist()
    return order


def _stream(
    session: Session, tasks: list[int], seed: int, *, rated: bool = True, halved: int = -1
) -> list[int]:
    """Routes on default settings, and returns the columns picked."""
    stage, random, picks = session.stage, np.random.default_rng(seed), []
    for wave in waves(tasks, one_by_one=False):
        plan = session.plan([stage.demands[task] for task in wave], RouteOptions(seed=seed))
        for task, choice in zip(wave, plan.choices, strict=True):
            picks.append(column := session.column(choice))
            score = stage.recording.scores[task, column] / (2 if column == halved else 1)
            session.run(task, choice, verdict_on(score, random.random()) if rated else None)
    return picks
