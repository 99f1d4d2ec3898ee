"""A small registry, and attempts written the way the engine writes them."""

from router.learning.feedback import rate
from router.learning.journal import Outcome, record_decisions, record_outcomes
from router.learning.routing import current_router
from router.policy.demand import Demand, RouteOptions
from router.policy.tokens import estimate_tokens
from router.registry.importing import import_registry
from router.storage.clock import ordered

BIG, MID, SMALL = "acme/big", "acme/mid", "acme/small"


def install_models():
    def model(id, strength, speed, price, **tags):
        ranks = {"strength": strength, "speed": speed, "cost": speed}
        return {"id": id, "name": id, "price": {"input": price, "output": price * 4}, **ranks, **tags}

    models = [
        model("big", 9, 4, 3, reasoning=True, coding=True),
        model("mid", 7, 6, 1, coding=True),
        model("small", 4, 9, 0.25, fast=True),
    ]
    import_registry({"providers": {"acme": {"baseURL": "http://127.0.0.1:9/v1", "models": models}}})


def demand(text="Tell me about tides.", **given):
    return Demand(text=text, input_tokens=estimate_tokens(text), **given)


def choose(**given):
    return current_router().plan([demand(**given)], RouteOptions()).choices[0]


def decide(count=1, **given):
    demands = [demand(f"Tell me about tide number {number}.", **given) for number in range(count)]
    choices = current_router().plan(demands, RouteOptions()).choices
    with ordered() as tx:
        return list(record_decisions(tx, [(tx.new_id(), choice) for choice in choices]))


def finish(decisions, **given):
    usual = {"answered": True, "tool_failures": 0, "retries": 0, "cost": 100_000, "seconds": 2.0}
    with ordered() as tx:
        record_outcomes(
            tx, [Outcome(each, input_tokens=20, output_tokens=90, **usual | given) for each in decisions]
        )
    return decisions


def run(count=1, model=None, kind=None, correct=None, **outcome):
    decisions = finish(decide(count, pinned=model, kind=kind), **outcome)
    if correct is not None:
        for decision in decisions:
            rate(decision, correct)
    return decisions
