"""Runs a batch only on the terms that the page showed."""

from dataclasses import dataclass, replace

import msgspec

from dispatch.batches.control import resume_batch
from dispatch.batches.quote import Quote
from dispatch.batches.status import cost_to_finish, safety_cap
from dispatch.batches.submit import cost_to_confirm, earlier_batch, needs_confirmation, submit
from dispatch.models import Batch, BatchStatus
from router.errors import BadInput, Conflict
from router.money import Nanos, limit_to_nanos, show

TRIAL_TASKS = 20
# A quote moves a little with everything that the flywheel learns in the meantime.
_TOLERATED_RISE = 1.1


class Terms(msgspec.Struct, frozen=True):
    fingerprint: str
    expected_cost: Nanos
    latest: int  # the last batch of the same tasks, or 0


@dataclass(frozen=True, slots=True)
class Start:
    """One of the buttons that spend."""

    cost: Nanos  # until the user is next asked
    needs_confirmation: bool


@dataclass(frozen=True, slots=True)
class Offer:
    terms: str  # the page sends them back
    most: Nanos  # the worst case, or the budget where that is less
    pause_at: Nanos | None  # the cap of a batch without a budget, where the worst case is above it
    calls: int  # the tasks that have a model and repeat no other
    run: Start
    trial: Start | None
    earlier: Batch | None
    cost_to_resume: Nanos | None


def make_offer(quote: Quote) -> Offer:
    terms = msgspec.json.encode(_terms(quote)).decode()
    earlier = earlier_batch(quote)
    calls = sum(line.twin_of is None and line.choice.model is not None for line in quote.lines)
    budget, guard = quote.spec.budget, safety_cap(cost_to_confirm(quote))
    return Offer(
        terms=terms,
        most=quote.max_cost if budget is None else min(quote.max_cost, limit_to_nanos(budget)),
        pause_at=guard if budget is None and guard < quote.max_cost else None,
        calls=calls,
        run=_start(quote),
        trial=_start(as_trial(quote)) if quote.spec.sample is None and calls > TRIAL_TASKS else None,
        earlier=earlier,
        cost_to_resume=cost_to_finish(earlier) if earlier and earlier.status == BatchStatus.PAUSED else None,
    )


def as_trial(quote: Quote) -> Quote:
    return replace(quote, spec=quote.spec.model_copy(update={"sample": TRIAL_TASKS}))


def run_as_shown(quote: Quote, terms: str, *, by: str, confirmed: bool) -> Batch:
    shown = _still_standing(quote, terms)
    if quote.expected_cost / _TOLERATED_RISE > shown.expected_cost:
        raise Conflict(
            f"The price has risen from {show(shown.expected_cost)} to {show(quote.expected_cost)} since it "
            "was shown."
        )
    if not quote.distinct_models:
        raise Conflict("No model can take any of these tasks.")
    # Clicks on one offer share this key, from whichever tab, and so make one batch.
    key = f"page {shown.fingerprint} {shown.latest}"
    return submit(quote, by=by, idempotency_key=key, confirmed=confirmed)


def resume_as_shown(quote: Quote, terms: str) -> Batch:
    _still_standing(quote, terms)
    earlier = earlier_batch(quote)
    if earlier is None:
        raise Conflict("The earlier batch of these tasks has been cancelled.")
    return resume_batch(earlier.id, quote.spec.budget)


def _still_standing(quote: Quote, terms: str) -> Terms:
    try:
        shown = msgspec.json.decode(terms, type=Terms)
    except (msgspec.DecodeError, RecursionError):
        raise BadInput("Look at the plan first.") from None
    now = _terms(quote)
    if now.fingerprint != shown.fingerprint:
        raise Conflict("The tasks or options have changed since the plan was shown.")
    if now.latest != shown.latest:
        raise Conflict("The same tasks have been started since the plan was shown.")
    return shown


def _terms(quote: Quote) -> Terms:
    same = Batch.objects.filter(fingerprint=quote.fingerprint).order_by("-id")
    return Terms(quote.fingerprint, quote.expected_cost, same.values_list("id", flat=True).first() or 0)


def _start(quote: Quote) -> Start:
    return Start(cost_to_confirm(quote), needs_confirmation(quote))
