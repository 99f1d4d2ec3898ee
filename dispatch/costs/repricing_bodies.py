"""Repricings as the API and `--json` give them."""

from datetime import datetime
from typing import Self

from pydantic import BaseModel, Field

from dispatch.costs.repricing import Change, Changes, Proposal
from dispatch.models import Repricing
from router.money import to_usd


class ChangeBody(BaseModel):
    """Money is a decimal string in USD, summed over the calls that change."""

    calls: int
    before: str
    after: str
    difference: str

    @classmethod
    def of(cls, change: Change, **more: object) -> Self:
        before, after, difference = map(to_usd, (change.before, change.after, change.difference))
        return cls(calls=change.calls, before=before, after=after, difference=difference, **more)


class ModelChange(ChangeBody):
    model: str


class RepricingPreview(ChangeBody):
    by_model: list[ModelChange]
    reported_calls: int = Field(description="Left alone: their provider said what they cost.")
    unlisted_calls: int = Field(description="Left alone: their model is no longer in the registry.")
    confirmation: str = Field(description="Send it back with the same filters to apply this preview.")


class RepricingRecord(ChangeBody):
    id: int
    confirmed_at: datetime
    confirmed_by: str
    scope: dict[str, str | int]
    finished: bool
    by_model: list[ModelChange]


def preview_body(proposal: Proposal) -> RepricingPreview:
    return RepricingPreview.of(
        proposal.changes.total(),
        by_model=_by_model(proposal.changes),
        reported_calls=proposal.reported,
        unlisted_calls=proposal.unlisted,
        confirmation=proposal.confirmation,
    )


def record_body(record: Repricing) -> RepricingRecord:
    changes = Changes.of(record)
    names = ("id", "confirmed_at", "confirmed_by", "scope", "finished")
    return RepricingRecord.of(
        changes.total(), by_model=_by_model(changes), **{name: getattr(record, name) for name in names}
    )


def _by_model(changes: Changes) -> list[ModelChange]:
    return [ModelChange.of(change, model=model) for model, change in changes.lines()]
