"""Results, cut to fit a model's context."""

from typing import Any

from pydantic import BaseModel, Field

from dispatch.batches.lookup import find_task
from dispatch.batches.paging import ResultQuery, result_page
from dispatch.exports import Result, results
from dispatch.exports.result import Checked
from dispatch.models import Batch
from swarm_site.mcp.tool import PAGE_CHARACTERS, fitting

# On a crowded page each answer still gets this much, and the page holds fewer of them.
_LEAST_CHARACTERS = 2_000


class Answer(BaseModel):
    id: str
    task_id: int = Field(description="For swarm_feedback, and for reading on in a long answer.")
    status: str
    kind: str
    model: str | None
    answer: str | None
    next_answer_offset: int | None = Field(description="Where the answer was cut. Null if this is its end.")
    outputs: dict[str, Any] | None = Field(description="Left out where the answer is cut.")
    check: Checked | None
    error: str | None
    cost: str
    input_tokens: int
    output_tokens: int


def answer_page(batch: Batch, query: ResultQuery) -> tuple[list[Answer], int | None]:
    """Some answers, and the offset of the next."""
    page = result_page(batch, query)
    length = max(_LEAST_CHARACTERS, PAGE_CHARACTERS * 3 // (4 * len(page.tasks) or 1))
    shown = fitting([_cut(each, 0, length) for each in page.tasks], lambda each: len(each.model_dump_json()))
    end = query.offset + len(shown)
    return shown, end if end < page.total else None


def one_answer(task_id: int, start: int) -> tuple[Batch, Answer]:
    batch = find_task(task_id).batch
    [result] = results(batch, [task_id])
    return batch, _cut(result, start, PAGE_CHARACTERS)


def _cut(result: Result, start: int, length: int) -> Answer:
    end = start + length
    goes_on = end < len(result.answer or "")
    return Answer(
        id=result.id,
        task_id=result.task_id,
        status=result.status,
        kind=result.kind,
        model=result.model,
        answer=result.answer and result.answer[start:end],
        next_answer_offset=end if goes_on else None,
        outputs=None if goes_on or start else result.outputs,
        check=result.check,
        error=result.error,
        cost=result.cost,
        input_tokens=result.input_tokens,
        output_tokens=result.output_tokens,
    )
