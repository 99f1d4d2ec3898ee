from dispatch.costs import savings
from dispatch.costs.savings import estimate_savings
from dispatch.costs.scope import Scope
from dispatch.costs.usage import report
from router.registry.catalog import current_catalog
from router.registry.providers import pause_provider
from tests.costs.books import call, new_batch, new_task

BIG, SMALL = 3_000_000, 300_000  # what the usual call costs on each model


def estimate():
    totals = report(Scope()).totals
    return estimate_savings(current_catalog(), Scope(), totals.calls, totals.cost)


def test_a_routed_task_saves_the_difference_from_the_strongest_model(registry):
    call("acme/small")
    call("acme/big")
    found = estimate()
    assert found.strongest.card.name == "acme/big"
    assert (found.saved, found.share, found.sampled) == (BIG - SMALL, 0.45, False)


def test_a_wasted_attempt_counts_against_routing(registry):
    task = new_task(new_batch())
    call("acme/small", task=task)
    call("acme/big", task=task, chooser="escalation")
    assert estimate().saved == -SMALL


def test_a_pinned_task_saves_nothing(registry):
    call("acme/small", chooser="pinned")
    assert estimate().saved == 0


def test_there_is_no_figure_without_calls_or_without_a_paid_model_to_compare_with(registry):
    assert estimate() is None
    call("acme/small")
    pause_provider("acme", "no credit")
    pause_provider("other", "no credit")
    assert estimate() is None


def test_a_long_ledger_is_sampled_and_scaled_up(registry, monkeypatch):
    monkeypatch.setattr(savings, "SAMPLE_SIZE", 15)
    batch = new_batch()
    for _ in range(40):
        call("acme/small", batch=batch)
    found = estimate()
    assert (found.saved, found.sampled) == (40 * (BIG - SMALL), True)
