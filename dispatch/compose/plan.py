"""A quote, cut down to what a page shows however long the batch is."""

from collections import Counter
from dataclasses import dataclass

from django.utils import timezone

from dispatch.batches.quote import Line, Quote
from router.money import Nanos
from router.pricing.tariff import Tokens
from router.registry.catalog import Catalog

SHOWN_TASKS = 8
_SHOWN_REASONS = 5


@dataclass(frozen=True, slots=True)
class ShownTask:
    id: str
    excerpt: str
    line: Line
    same_as: str | None


@dataclass(frozen=True, slots=True)
class Share:
    model: str
    tasks: int
    cost: Nanos
    guessed: bool  # the model has no price of its own


@dataclass(frozen=True, slots=True)
class Unserved:
    """Tasks that no model can take, for one reason."""

    reason: str
    tasks: int
    first: str


def first_tasks(quote: Quote) -> list[ShownTask]:
    tasks = quote.spec.tasks
    return [
        ShownTask(
            tasks[at].id, quote.excerpt(at), line, None if line.twin_of is None else tasks[line.twin_of].id
        )
        for at, line in enumerate(quote.lines[:SHOWN_TASKS])
    ]


def shares(quote: Quote, catalog: Catalog) -> list[Share]:
    tasks: Counter[str] = Counter()
    costs: Counter[str] = Counter()
    for line in quote.lines:
        if model := line.choice.model:
            tasks[model] += 1
            costs[model] += line.expected_cost
    now = timezone.now()
    guessed = {
        name
        for name, entry in catalog.entries.items()
        if name in tasks and entry.tariff.bill(Tokens(), now).guessed
    }
    return [Share(model, count, costs[model], model in guessed) for model, count in tasks.most_common()]


def unserved(quote: Quote) -> list[Unserved]:
    tasks: Counter[str] = Counter()
    firsts: dict[str, str] = {}
    for task, line in zip(quote.spec.tasks, quote.lines, strict=True):
        if line.choice.model is None:
            tasks[line.choice.rationale] += 1
            firsts.setdefault(line.choice.rationale, task.id)
    return [Unserved(reason, count, firsts[reason]) for reason, count in tasks.most_common(_SHOWN_REASONS)]
