"""The plan for a batch and its price. Quoting calls no model, stores nothing and teaches nothing."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from dispatch.batches.ceilings import Ceilings
from dispatch.batches.demands import AUDITION_RUBRIC, audition_options, checks_content, demand_of, pick_judge
from dispatch.checks.run import needs_judge
from dispatch.intake.spec import BatchOptions, BatchSpec, TaskSpec, dump_options, dump_task
from dispatch.intake.work import Work, prompt_of, resolve
from dispatch.models import ApiKey
from dispatch.tools.servers import named_servers
from router.errors import BadInput, Forbidden
from router.learning.routing import Router, current_router
from router.money import Nanos, to_nanos, to_usd
from router.policy.choice import AuditionQuote, Choice, Plan
from router.policy.demand import Demand
from router.policy.grading import cost_to_judge
from router.policy.priors import PLAIN_ANSWER_TOKENS
from router.policy.trials import LARGEST_PANEL, MOST_TASKS

EXCERPT_CHARACTERS = 120


@dataclass(slots=True)
class Line:
    """One task's part of a quote."""

    choice: Choice
    expected_cost: Nanos = 0
    max_cost: Nanos = 0
    checked: bool = False
    graded: bool = False  # its checks say whether an answer is right
    twin_of: int | None = None  # the place of an identical task, whose answer it gets for nothing


@dataclass(frozen=True, slots=True)
class Quote:
    spec: BatchSpec
    fingerprint: str  # the same for the same work, whatever it is named or budgeted
    lines: list[Line]
    plan: Plan
    expected_cost: Nanos
    max_cost: Nanos

    @property
    def distinct_models(self) -> int:
        return len({line.choice.model for line in self.lines} - {None})

    def excerpt(self, position: int) -> str:
        """Under a template every prompt starts alike, so the row's own text is shown."""
        opening = (self.spec.template or "").partition("{")[0]
        return excerpt_of(prompt_of(self.spec.tasks[position], self.spec).removeprefix(opening))


@dataclass(frozen=True, slots=True)
class Works:
    """Resolved anew on each pass, which is cheaper than holding every task of a large batch twice."""

    tasks: Sequence[TaskSpec]
    options: BatchOptions

    def __iter__(self) -> Iterator[Work]:
        return (resolve(task, self.options) for task in self.tasks)


def make_quote(
    spec: BatchSpec, key: ApiKey | None = None, *, frontier: bool = False, router: Router | None = None
) -> Quote:
    router = router or current_router()
    spec = _bound_by_key(spec, key)
    _check_names(spec, router)
    fingerprint = _fingerprint(spec)
    if spec.seed is None:
        # Taken from the work itself, so that a batch runs the plan that its preview showed.
        spec = spec.model_copy(update={"seed": seed_of(fingerprint)})

    tasks = spec.tasks
    originals = range(len(tasks)) if spec.repeats else _originals(spec)
    unique = [task for place, task in enumerate(tasks) if originals[place] == place]
    plan, priced = price(router, spec, Works(unique, spec), frontier=frontier)
    lines: list[Line] = []
    in_order = iter(priced)
    for place, first in enumerate(originals):
        twin = first != place
        lines.append(
            replace(lines[first], expected_cost=0, max_cost=0, twin_of=first) if twin else next(in_order)
        )
    expected = most = 0
    if plan.audition is not None:
        served = [each for each in zip(Works(unique, spec), priced, strict=True) if each[1].choice.model]
        expected, most = _audition_costs(router, spec, served, plan.audition)
    expected += sum(line.expected_cost for line in priced)
    return Quote(spec, fingerprint, lines, plan, expected, most + sum(line.max_cost for line in priced))


def price(
    router: Router, options: BatchOptions, works: Iterable[Work], *, frontier: bool = False
) -> tuple[Plan, list[Line]]:
    demands, judged = [], []
    for work in works:
        demands.append(demand_of(work, options))
        if needs_judge(work.checks):
            judged.append(demands[-1].input_tokens)
    judge = pick_judge(router, options, max(judged)) if judged else None
    routing = replace(audition_options(router, options), frontier=frontier)
    if judge is not None and routing.budget is not None:
        judging = sum(cost_to_judge(judge.card, tokens + PLAIN_ANSWER_TOKENS) for tokens in judged)
        routing = replace(routing, budget=max(0.0, routing.budget - judging))
    plan = router.plan(demands, routing)
    ceilings = Ceilings(router.catalog, options, judge)

    def line(work: Work, demand: Demand, choice: Choice) -> Line:
        if choice.model is None:
            return Line(choice)
        expected = choice.expected_cost
        if judge is not None and needs_judge(work.checks):
            expected += cost_to_judge(judge.card, demand.input_tokens + choice.expected_output_tokens)
        most = ceilings.of(work, demand, choice.model)
        checked, graded = bool(work.checks), checks_content(work, options)
        return Line(choice, min(to_nanos(expected), most), most, checked, graded)

    return plan, [line(*each) for each in zip(works, demands, plan.choices, strict=True)]


def _audition_costs(
    router: Router, options: BatchOptions, served: list[tuple[Work, Line]], audition: AuditionQuote
) -> tuple[Nanos, Nanos]:
    """Expected and at most, beyond the tasks' own."""
    work, line = max(served, key=lambda each: len(each[0].text))
    demand = replace(demand_of(work, options), escalations=LARGEST_PANEL - 1)
    judge = pick_judge(router, options, demand.input_tokens)
    judged = work._replace(checks=(*work.checks, AUDITION_RUBRIC))
    worst = Ceilings(router.catalog, options, judge).of(judged, demand, line.choice.model or "")
    most = worst * min(len(served), MOST_TASKS)
    return min(to_nanos(audition.cost), most), most


def seed_of(fingerprint: str) -> int:
    return int(fingerprint[:12], 16)


def excerpt_of(text: str) -> str:
    return " ".join(text[: 2 * EXCERPT_CHARACTERS].replace("\0", "").split())[:EXCERPT_CHARACTERS]


def _originals(spec: BatchSpec) -> list[int]:
    """For each task, the place of the first that asks for exactly the same."""
    by_text: dict[int, int] = {}
    by_whole: dict[str, int] = {}
    originals = []
    for place, work in enumerate(Works(spec.tasks, spec)):
        first = by_text.setdefault(hash(work.text), place)
        if first != place and resolve(spec.tasks[first], spec) != work:
            first = by_whole.setdefault(repr(work), place)
        originals.append(first)
    return originals


def _fingerprint(spec: BatchSpec) -> str:
    incidental = {"name": "", "budget": None, "confirm": False, "sample": None, "concurrency": None}
    digest = hashlib.sha256(dump_options(spec.model_copy(update=incidental)).encode())
    for task in spec.tasks:
        digest.update(dump_task(task).encode())
    return digest.hexdigest()


def _bound_by_key(spec: BatchSpec, key: ApiKey | None) -> BatchSpec:
    """A key's providers bind the batch. Its policy and answer value are defaults."""
    if key is None:
        return spec
    if key.providers and (outside := set(spec.providers or ()) - set(key.providers)):
        allowed = ", ".join(key.providers)
        raise Forbidden(f"This key may not use {min(outside)!r}, only {allowed}.", field="providers")
    dialled = spec.answer_value is not None or spec.preset is not None or key.answer_value is None
    return spec.model_copy(
        update={
            "providers": spec.providers or (tuple(key.providers) if key.providers else None),
            "policy": spec.policy or key.policy or None,
            "answer_value": spec.answer_value if dialled else Decimal(to_usd(key.answer_value or 0)),
        }
    )


def _check_names(options: BatchOptions, router: Router) -> None:
    catalog = router.catalog
    if unknown := set(options.providers or ()) - catalog.providers.keys():
        known = ", ".join(sorted(catalog.providers))
        raise BadInput(f"No provider is called {min(unknown)!r}. There are: {known}.", field="providers")
    if options.judge is not None and pick_judge(router, options, 0) is None:
        raise BadInput(
            f"{options.judge!r} is not an available model of this batch's providers.", field="judge"
        )
    if options.tool_servers:
        named_servers(options.tool_servers)
