"""Draws what becomes of tasks, and stores it as the engine would: calls, attempts, rewards and verdicts."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from django.db import connection

from benchmarks.synthetic.cast import REPORTS_COST, THEMES, Theme
from dispatch.intake.spec import TaskSpec, dump_task
from dispatch.ledger.admission import admit
from dispatch.ledger.entries import Account, CallEnd, CallStart, Ticket
from dispatch.ledger.settlement import settle
from dispatch.models import Attempt, Basis, Batch, CallStatus, Purpose, Task, TaskBody
from router.learning.feedback import record_verdicts
from router.learning.journal import Outcome, record_decisions, record_outcomes
from router.learning.routing import current_router
from router.policy.choice import Choice
from router.policy.demand import Demand, RouteOptions
from router.policy.events import Verdict
from router.pricing.tariff import Tokens
from router.storage.clock import Transaction, ordered
from router.storage.rows import Columns

_CHECKED, _RATED, _REFUSED, _CUT = 0.3, 0.02, 0.015, 0.003  # shares of tasks, and of calls
_ANSWER = "Here is the answer, with the **main point** first and the reasons after it. " * 3

_TASKS = Columns(
    Task,
    *("id", "batch", "position", "label", "excerpt", "kind", "status", "queue", "model", "provider"),
    *("doubt", "revision"),
)
_FINISHED = Columns(
    Task, "id", "status", "decision", "model", "provider", "attempt_count", "check_passed", "error"
)
_BODIES = Columns(TaskBody, "task", "spec")
_ATTEMPTS = Columns(Attempt, "id", "task", "model", "chooser", "status", "check_status", "answer")
_TIMED = Columns(Attempt, "id", "duration_ms", "retries")


@dataclass(slots=True)
class _Try:
    task: int
    theme: Theme
    choice: Choice
    checked: bool
    correct: bool
    id: int = 0

    @property
    def model(self) -> str:
        return self.choice.model or ""

    @property
    def passed(self) -> bool | None:
        return self.correct if self.checked else None


class Simulator:
    def __init__(self, chance: random.Random) -> None:
        self.calls = 0
        self._chance = chance
        router = current_router()
        self._entries = {
            name: each for name, each in router.catalog.entries.items() if not each.card.unavailable
        }
        demands = [
            Demand(text=each.prompt, input_tokens=each.input_tokens, kind=each.kind) for each in THEMES
        ]
        # The router's own choice is the likeliest for a theme, but every model gets work.
        self._choices = {
            theme: [*(replace(choice, model=name) for name in self._entries), *[choice] * 3]
            for theme, choice in zip(THEMES, router.plan(demands, RouteOptions()).choices, strict=True)
        }

    def run(self, batch: Batch, themes: Sequence[Theme], count: int, moment: datetime) -> None:
        with ordered() as transaction:
            transaction.now, transaction.db_now = moment, connection.ops.adapt_datetimefield_value(moment)
            tries = [
                self._draw(task, self._chance.choice(themes), self._chance.random() < _CHECKED)
                for task in transaction.new_ids(count)
            ]
            self._store_tasks(transaction, batch, tries)
            self._attempt(transaction, batch, tries, 1)
            again = [self._draw(each.task, each.theme, True) for each in tries if each.passed is False]
            for each in again:
                each.choice = replace(each.choice, chooser="escalation")
            self._attempt(transaction, batch, again, 2)
            batch.total += count
            batch.finished_at = moment + timedelta(seconds=count / 20)
            batch.save(update_fields=["total", "created_at", "finished_at"])

    def _draw(self, task: int, theme: Theme, checked: bool) -> _Try:
        choice = self._chance.choice(self._choices[theme])
        skill = 0.5 + 0.045 * self._entries[choice.model or ""].card.strength
        return _Try(task, theme, choice, checked, self._chance.random() < skill)

    def _store_tasks(self, transaction: Transaction, batch: Batch, tries: list[_Try]) -> None:
        tasks, bodies = [], []
        for position, each in enumerate(tries, batch.total):
            label, prompt = str(position + 1), each.theme.prompt.format(each.task)
            state = (each.theme.kind, "running", "out", "", "", self._chance.random(), transaction.revision)
            tasks.append((each.task, batch.id, position, label, prompt, *state))
            bodies.append((each.task, dump_task(TaskSpec(id=label, prompt=prompt, kind=each.theme.kind))))
        _TASKS.insert(tasks)
        _BODIES.insert(bodies)

    def _attempt(self, transaction: Transaction, batch: Batch, tries: list[_Try], number: int) -> None:
        ids = record_decisions(transaction, [(each.task, each.choice) for each in tries])
        attempts, tasks = [], []
        verdicts: list[tuple[int, Verdict]] = []
        for each, decision in zip(tries, ids, strict=True):
            each.id = decision
            check = {True: "passed", False: "failed", None: ""}[each.passed]
            attempts.append((each.id, each.task, each.model, each.choice.chooser, "answered", check, _ANSWER))
            status, error = ("failed", "The answer failed its check.") if check == "failed" else ("done", "")
            provider = each.model.partition("/")[0]
            tasks.append((each.task, status, each.id, each.model, provider, number, each.passed, error))
            if each.checked:
                verdicts.append((each.id, Verdict(each.correct, None, "check")))
            elif self._chance.random() < _RATED:
                quality = self._chance.randint(3, 5) if each.correct else self._chance.randint(1, 2)
                verdicts.append((each.id, Verdict(each.correct, quality, "person")))
        _ATTEMPTS.insert(attempts)
        _FINISHED.update(tasks)
        outcomes = self._call_until_answered(transaction, batch, tries)
        _TIMED.update([(each.decision, round(each.seconds * 1000), each.retries) for each in outcomes])
        record_outcomes(transaction, outcomes)
        record_verdicts(transaction, verdicts)

    def _call_until_answered(
        self, transaction: Transaction, batch: Batch, tries: list[_Try]
    ) -> list[Outcome]:
        outcomes, retries = [], 0
        while tries:
            starts = [self._start(batch, each) for each in tries]
            tickets = [each for each in admit(transaction, starts) if isinstance(each, Ticket)]
            ends = [self._end(*each) for each in zip(tries, starts, tickets, strict=True)]
            settle(transaction, ends)
            self.calls += len(ends)
            for each, end in zip(tries, ends, strict=True):
                if end.status == CallStatus.OK:
                    used = (end.bill.cost, end.duration_ms / 1000, sum(end.tokens[:3]), end.tokens.output)
                    outcomes.append(Outcome(each.id, True, 0, retries, *used))
            tries = [each for each, end in zip(tries, ends, strict=True) if end.status != CallStatus.OK]
            retries += 1
        return outcomes

    def _start(self, batch: Batch, each: _Try) -> CallStart:
        account = Account(batch.id, batch.api_key_id or 0, each.task, each.id, each.theme.kind)
        prompt = round(each.theme.input_tokens * self._chance.uniform(0.5, 1.5))
        return CallStart(account, 0, Purpose.ANSWER, self._entries[each.model], 4 * prompt, prompt, 8_192)

    def _end(self, each: _Try, start: CallStart, ticket: Ticket) -> CallEnd:
        chance, card, prompt = self._chance, start.entry.card, start.input_estimate
        luck = chance.random()
        if luck < _REFUSED:
            bill = start.entry.tariff.bill(Tokens(), ticket.started_at)
            return CallEnd(
                ticket, CallStatus.ERROR, Tokens(), bill, Basis.COMPUTED, 0, 503, 90, "", "Overloaded"
            )
        visible = 1 + round(each.theme.output_tokens * chance.uniform(0.3, 1.7))
        reasoning = round(visible * chance.random()) if card.reasoning else 0
        cached = prompt * 3 // 4 if prompt > 1_024 and chance.random() < 0.5 else 0
        tokens = Tokens(prompt - cached, cached, 0, visible + reasoning, reasoning)
        bill = start.entry.tariff.bill(tokens, ticket.started_at)
        took = round(chance.uniform(200, 900) + 1000 * tokens.output / (15 * card.speed))
        if luck < _REFUSED + _CUT:
            held, error = ticket.reserved - bill.cost, "The stream ended before the answer did."
            return CallEnd(ticket, CallStatus.CUT, tokens, bill, Basis.ESTIMATED, held, 200, took, "", error)
        basis = Basis.REPORTED if card.provider == REPORTS_COST else Basis.COMPUTED
        usage = (
            f'{{"prompt_tokens":{prompt},"completion_tokens":{tokens.output},"prompt_tokens_details":'
            f'{{"cached_tokens":{cached}}},"completion_tokens_details":{{"reasoning_tokens":{reasoning}}}}}'
        )
        return CallEnd(ticket, CallStatus.OK, tokens, bill, basis, 0, 200, took, usage)
