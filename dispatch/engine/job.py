"""A claimed task, as the coroutine that works on it holds it."""

from dataclasses import dataclass, field
from typing import Any

from dispatch.intake.work import Work
from dispatch.ledger.entries import Account
from dispatch.models import AttemptStatus
from dispatch.wire.errors import ProviderError
from router.money import Nanos

Message = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Called:
    error: ProviderError | None
    cost: Nanos
    input_tokens: int
    output_tokens: int
    seconds: float


@dataclass(slots=True)
class Try:
    """An attempt in progress."""

    id: int
    model: str
    chooser: str
    status: AttemptStatus | None = None  # as stored; None until its first call is admitted
    transcript: list[Message] = field(default_factory=list)
    # Of the model's own calls. A judge's are in the ledger, but say nothing of what this model costs.
    cost: Nanos = 0
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0.0  # spent in calls and tools, not in waiting for a turn
    retries: int = 0
    tool_failures: int = 0

    def count(self, call: Called) -> None:
        self.cost += call.cost
        self.seconds += call.seconds
        if call.error is None:
            self.input_tokens += call.input_tokens
            self.output_tokens += call.output_tokens


@dataclass(frozen=True, slots=True)
class Answer:
    """What an attempt came up with."""

    attempt: int
    model: str
    text: str
    whole: bool = True
    passed: bool | None = None


@dataclass(slots=True, eq=False)
class Job:
    task_id: int
    batch_id: int
    api_key_id: int
    runner: int
    kind: str
    work: Work
    attempt: Try
    checks_form_only: bool = False
    contenders: tuple[str, ...] = ()  # in an audition, the models that are all to answer
    tried: set[str] = field(default_factory=set)
    answers: list[Answer] = field(default_factory=list)
    earlier_answer: Answer | None = None  # from before a retry or a re-run, kept if this one gets none
    failures: int = 0  # failed calls, over all models, against the batch's `tries`
    replies: int = 0  # whole ones, over all models and judges: how far along it is

    @property
    def account(self) -> Account:
        return Account(self.batch_id, self.api_key_id, self.task_id, self.attempt.id, self.kind)
