"""Decisions as people and programs read them: one explained, or the log of those that ran."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec
from pydantic import BaseModel, Field

from router.errors import NotFound
from router.learning import log, totals
from router.models import Decision, Feedback, Reward, Shortlist
from router.money import to_nanos, to_usd
from router.policy.cards import Tier
from router.policy.choice import Advice, Candidate, Chooser, TaskType
from router.policy.events import Origin
from router.storage.rows import among, select

LARGEST_ID = 2**63 - 1
# A filtered page looks through this many decisions at most, so a rare match costs no more than a common one.
SEARCH_SPAN = 20_000


class ScoredModel(BaseModel):
    model: str
    score: float
    terms: dict[str, float]


class ExpertView(BaseModel):
    expert: str
    model: str
    probability: float | None = Field(description="EXP3's; null before the expert has joined the pool.")
    drawn: bool


class FlywheelView(BaseModel):
    """What the flywheel would do, whether or not it was followed."""

    model: str
    experts: list[ExpertView]
    answer_value: str
    quality_gain: float | None = Field(description="Over the rules' choice; null without evidence.")
    quality_gain_sd: float | None
    extra_cost: str


class VerdictView(BaseModel):
    correct: bool
    quality: int | None
    origin: Origin


class RewardView(BaseModel):
    value: float
    terms: dict[str, float]
    answered: bool
    finished_at: datetime


class Explanation(BaseModel):
    id: int
    task_id: int
    model: str
    kind: str
    chooser: Chooser
    rationale: str
    rules_model: str | None
    differs: bool = Field(description="Whether the model that ran is not the rules' choice.")
    type: TaskType
    complexity: float
    input_tokens: int
    tier: Tier
    features: str = Field(description="The learner's packed features of the prompt, in hexadecimal.")
    quality: float | None = Field(description="The chance of a good answer, as believed when deciding.")
    candidates: list[ScoredModel]
    flywheel: FlywheelView | None
    verdict: VerdictView | None
    reward: RewardView | None


Text = Annotated[str, Field(max_length=300, pattern=r"^[^\x00]*$")]
Id = Annotated[int, Field(ge=0, le=LARGEST_ID)]


class DecisionFilter(BaseModel):
    q: Text = Field(default="", description="Words of the rationale or the model's name, or a task's id.")
    model: Text = ""
    kind: Text = ""
    chooser: Chooser | None = None
    differs: bool | None = None
    task_id: Id | None = None
    before: Id | None = Field(default=None, description="The `next` of the page before.")


class DecisionQuery(DecisionFilter):
    limit: int = Field(default=50, ge=1, le=1_000)


class DecisionPage(BaseModel):
    decisions: list[Explanation]
    next: int | None = Field(description="Null at the end. A filtered page may be short and still have more.")


_REWARDS = Reward._meta.db_table
_DECISIONS = Decision._meta.db_table
_COLUMNS = (
    "SELECT d.id, d.task_id, d.model, d.kind, d.chooser, d.rationale, d.rules_model, d.quality, d.context, "
    "s.candidates, f.correct, f.quality, f.origin, f.adjustment, r.finished, r.answered, r.value, "
    + ", ".join(f"r.{column}" for column in totals.TERMS)
)
_TABLES = (
    f"FROM {_DECISIONS} d JOIN {Shortlist._meta.db_table} s ON s.id = d.shortlist_id "
    f"LEFT JOIN {_REWARDS} r ON r.decision_id = d.id "
    f"LEFT JOIN {Feedback._meta.db_table} f ON f.decision_id = d.id AND f.counts"
)
_decode_candidates = msgspec.msgpack.Decoder(tuple[Candidate, ...]).decode


def explain(decision_id: int) -> Explanation:
    """Why this model: the data of templates/flywheel/why.html."""
    rows = (
        select(f"{_COLUMNS} {_TABLES} WHERE d.id = %s", [decision_id])
        if 0 <= decision_id <= LARGEST_ID
        else []
    )
    if not rows:
        raise NotFound(f"There is no decision {decision_id}.")
    return _explanation(rows[0])


def shortlisted(decision_ids: Sequence[int]) -> dict[int, tuple[str, ...]]:
    """The models in each decision's top five, best first."""
    rows = select(
        f"SELECT d.id, s.candidates FROM {_DECISIONS} d JOIN {Shortlist._meta.db_table} s "
        f"ON s.id = d.shortlist_id WHERE d.id IN {among(decision_ids)}"
    )
    return {id: tuple(each.model for each in _decode_candidates(packed)) for id, packed in rows}


def decision_page(wanted: DecisionFilter, limit: int = 50) -> DecisionPage:
    """Decisions that ran, newest first."""
    before = LARGEST_ID if wanted.before is None else wanted.before
    conditions, parameters = _conditions(wanted)
    floor = 0
    if conditions and _task_id(wanted) is None:
        oldest = (
            f"SELECT decision_id FROM {_REWARDS} WHERE decision_id < %s ORDER BY 1 DESC LIMIT 1 OFFSET %s"
        )
        floor = next((row[0] for row in select(oldest, [before, SEARCH_SPAN - 1])), 0)
    matching = (
        f"SELECT r.decision_id FROM {_REWARDS} r JOIN {_DECISIONS} d ON d.id = r.decision_id "
        f"WHERE {' AND '.join(['r.decision_id >= %s AND r.decision_id < %s', *conditions])} "
        "ORDER BY r.decision_id DESC LIMIT %s"
    )
    rows = select(
        f"{_COLUMNS} {_TABLES} WHERE d.id IN ({matching}) ORDER BY d.id DESC",
        [floor, before, *parameters, limit + 1],
    )
    decisions = [_explanation(row) for row in rows[:limit]]
    return DecisionPage(decisions=decisions, next=decisions[-1].id if len(rows) > limit else floor or None)


def export_decisions(wanted: DecisionFilter) -> Iterator[bytes]:
    """JSON Lines, newest first, each decision with its reward."""
    while True:
        page = decision_page(wanted, limit=1_000)
        yield "".join([f"{decision.model_dump_json()}\n" for decision in page.decisions]).encode()
        if page.next is None:
            return
        wanted = wanted.model_copy(update={"before": page.next})


def _task_id(wanted: DecisionFilter) -> int | None:
    typed = wanted.q.strip()
    return int(typed) if typed.isdecimal() and len(typed) <= 18 else wanted.task_id


def _conditions(wanted: DecisionFilter) -> tuple[list[str], list[object]]:
    task_id = _task_id(wanted)
    equal = {"model": wanted.model, "kind": wanted.kind, "chooser": wanted.chooser, "task_id": task_id}
    given = {column: value for column, value in equal.items() if value not in ("", None)}
    conditions, parameters = [f"d.{column} = %s" for column in given], list[object](given.values())
    if wanted.differs is not None:
        conditions.append(f"COALESCE(d.rules_model, '') {'<>' if wanted.differs else '='} d.model")
    if wanted.q.strip() != str(task_id):
        for word in wanted.q.split()[:8]:
            conditions.append("LOWER(d.model || ' ' || d.rationale) LIKE LOWER(%s) ESCAPE '!'")
            parameters.append(f"%{word.replace('!', '!!').replace('%', '!%').replace('_', '!_')}%")
    return conditions, parameters


def _explanation(row: Sequence[Any]) -> Explanation:
    id, task_id, model, kind, chooser, rationale, rules_model, quality, packed, candidates = row[:10]
    correct, grade, origin, adjustment = row[10:14]
    context = log.decode_context(packed)
    return Explanation(
        id=id,
        task_id=task_id,
        model=model,
        kind=kind,
        chooser=chooser,
        rationale=rationale,
        rules_model=rules_model,
        differs=model != rules_model,
        type=context.type,
        complexity=context.complexity,
        input_tokens=context.input_tokens,
        tier=context.tier,
        features=context.features.hex(),
        quality=quality,
        candidates=[
            ScoredModel(model=each.model, score=each.score, terms=dict(each.terms))
            for each in _decode_candidates(candidates)
        ],
        flywheel=_flywheel(context.advice) if context.advice else None,
        verdict=VerdictView(correct=correct, quality=grade, origin=origin) if origin else None,
        reward=None if row[14] is None else _reward(adjustment or 0.0, *row[14:]),
    )


def _flywheel(advice: Advice) -> FlywheelView:
    experts = [
        ExpertView(
            expert=name, model=model, probability=advice.probabilities.get(name), drawn=name == advice.expert
        )
        for name, model in advice.recommendations.items()
    ]
    return FlywheelView(
        model=advice.model,
        experts=experts,
        answer_value=to_usd(to_nanos(advice.answer_value)),
        quality_gain=advice.quality_gain,
        quality_gain_sd=advice.quality_gain_sd,
        extra_cost=to_usd(to_nanos(advice.extra_cost)),
    )


def _reward(adjustment: float, finished: int, answered: bool, value: float, *penalties: float) -> RewardView:
    terms = {"answered": float(answered), **dict(zip(totals.TERMS.values(), penalties, strict=True))}
    terms["feedback"] = adjustment
    return RewardView(
        value=round(value + adjustment, 9),
        terms={name: round(amount, 9) for name, amount in terms.items() if amount},
        answered=answered,
        finished_at=datetime.fromtimestamp(finished, UTC),
    )
