"""The most that a task can cost: every step, escalation and judge at its worst.

Calls that fail and are billed all the same come on top. The batch's cap bounds those.
"""

import msgspec
from django.utils import timezone

from dispatch.batches.demands import RESULT_BYTES_A_STEP, is_agent
from dispatch.checks.run import JUDGE_OUTPUT_LIMIT, judge_messages, needs_judge
from dispatch.intake.spec import BatchOptions
from dispatch.intake.work import Work
from dispatch.ledger.entries import input_bound
from dispatch.tools.toolbox import builtin_definitions
from router.money import Nanos
from router.policy.demand import Demand
from router.registry.catalog import Catalog, Entry

# The model's name, the output limit and what else a request carries beside the task.
_ENVELOPE_BYTES = 400
# Tool servers say how large their definitions are only when they are connected.
_BYTES_PER_TOOL_SERVER = 32_000
_SIZE_STEP = 64


class Ceilings:
    def __init__(self, catalog: Catalog, options: BatchOptions, judge: Entry | None) -> None:
        self._catalog = catalog
        self._options = options
        self._judge = judge
        self._now = timezone.now()
        self._reachable = [
            entry
            for entry in catalog.entries.values()
            if not entry.card.unavailable
            and (not options.providers or entry.provider.key in options.providers)
        ]
        self._known: dict[tuple[object, ...], Nanos] = {}

    def of(self, work: Work, demand: Demand, model: str) -> Nanos:
        agent = is_agent(work)
        parts: list[object] = [work.messages, work.tools, work.response_format, work.params]
        size = _ENVELOPE_BYTES
        if agent:
            parts.append(builtin_definitions(work.files))
            size += _BYTES_PER_TOOL_SERVER * len(self._options.tool_servers)
        size = _rounded_up(size + input_bound(msgspec.json.encode(parts)))
        files = _size_of(dict(work.files)) if work.files else 0
        rubric = (
            _size_of(judge_messages(work.checks, "", question=work.text)) if needs_judge(work.checks) else 0
        )
        key = (
            model,
            size,
            files,
            rubric,
            agent,
            demand.max_tokens,
            demand.least_reasoning,
            demand.escalations,
        )
        if key not in self._known:

            def worst(entry: Entry) -> Nanos:
                limit = demand.output_limit(entry.card)
                if agent and entry.card.tools:
                    cost = self._agent(entry, size, limit)
                else:
                    cost = entry.tariff.worst_case(size + files, limit, self._now).cost
                if rubric and self._judge is not None:
                    to_read = _ENVELOPE_BYTES + rubric + limit
                    cost += self._judge.tariff.worst_case(to_read, JUDGE_OUTPUT_LIMIT, self._now).cost
                return cost

            others = [
                worst(each) for each in self._reachable if demand.escalations and each.card.name != model
            ]
            dearest = sorted(others, reverse=True)[: demand.escalations]
            self._known[key] = worst(self._catalog.entries[model]) + sum(dearest)
        return self._known[key]

    def _agent(self, entry: Entry, size: int, limit: int) -> Nanos:
        largest = max(size, entry.card.context_window)
        inputs = (
            min(size + step * (limit + RESULT_BYTES_A_STEP), largest)
            for step in range(self._options.max_steps)
        )
        return sum(entry.tariff.worst_case(each, limit, self._now).cost for each in inputs)


def _size_of(value: object) -> int:
    return _rounded_up(len(msgspec.json.encode(value)))


def _rounded_up(size: int) -> int:
    """Tasks of about one size share one working-out."""
    return -(-size // _SIZE_STEP) * _SIZE_STEP
