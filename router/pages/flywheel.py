"""The Flywheel page."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import get_args

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from router.access import admin_page
from router.charts import Axis, Chart, Series
from router.downloads import Download
from router.learning.decisions import DecisionFilter, decision_page, explain, export_decisions
from router.learning.flywheel import (
    REWARD_CONSTANTS,
    FlywheelChange,
    FlywheelState,
    change_flywheel,
    flywheel_state,
    reset_flywheel,
)
from router.learning.routing import task_kinds
from router.policy.choice import Chooser
from router.registry.catalog import current_catalog
from router.validation import validated

MODES = {
    "shadow": "The rules pick. The flywheel learns, and logs what it would have picked.",
    "active": "The flywheel picks, and goes on learning.",
    "off": "The rules pick, and nothing is learned.",
}
_METHODS = {
    "rule": "A tier by complexity",
    "ucb": "The best tier for the type",
    "linucb": "A tier by features",
    "knn": "What similar tasks did",
    "predictor": "Quality against cost",
}
_CONSTANT_LABELS = {
    "tool_failure": "Each tool failure",
    "tool_failure_cap": "Tool failures, at most",
    "retry": "Each retry",
    "retry_cap": "Retries, at most",
    "cost_per_cny": "Each CNY of cost",
    "cost_cap": "Cost, at most",
    "slow": "A slow answer",
    "slow_seconds": "Slow from, in seconds",
    "very_slow": "A very slow answer",
    "very_slow_seconds": "Very slow from, in seconds",
    "thumbs_down": "A thumbs-down",
    "thumbs_up": "A thumbs-up (added)",
}


@require_safe
def flywheel_page(request: HttpRequest) -> HttpResponse:
    state, wanted = flywheel_state(), _filter(request.GET)
    constants = asdict(state.reward)
    context = {
        "state": state,
        "modes": MODES,
        "mode_meaning": MODES[state.mode],
        "models": [
            card.name for card in current_catalog().cards if not card.unavailable or card.name == state.force
        ],
        "experts": [(expert, _METHODS[expert.name]) for expert in state.learner.experts],
        "constants": [(name, label, constants[name]) for name, label in _CONSTANT_LABELS.items()],
        "saves": state.shadow.extra_cost.startswith("-"),
        "cost_change": state.shadow.extra_cost.removeprefix("-"),
        "weights_chart": _weights_chart(state),
        "reward_chart": _reward_chart(state),
        "wanted": wanted,
        "filtered": wanted != DecisionFilter(),
        "kinds": task_kinds(),
        "choosers": get_args(Chooser),
        "log": decision_page(wanted, limit=25),
    }
    return render(request, "flywheel/page.html", context)


@require_safe
def why(request: HttpRequest, decision_id: int) -> HttpResponse:
    return render(request, "flywheel/why.html", {"why": explain(decision_id)})


@require_safe
def export(request: HttpRequest) -> Download:
    return Download(export_decisions(_filter(request.GET)), "application/x-ndjson", "decisions.jsonl")


@require_POST
@admin_page
def change(request: HttpRequest) -> HttpResponse:
    given = request.POST.dict()
    controls: dict[str, object] = {name: given[name] for name in ("mode", "force") if name in given}
    reward = {name: given[f"reward.{name}"] for name in REWARD_CONSTANTS if f"reward.{name}" in given}
    change_flywheel(validated(FlywheelChange, {**controls, "reward": reward}))
    messages.success(request, "Saved.")
    return HttpResponseClientRefresh()


@require_POST
@admin_page
def reset(request: HttpRequest) -> HttpResponse:
    reset_flywheel()
    messages.success(request, "The flywheel has forgotten what it learned.")
    return HttpResponseClientRefresh()


def _filter(query: QueryDict) -> DecisionFilter:
    return validated(DecisionFilter, {name: value for name, value in query.dict().items() if value})


def _weights_chart(state: FlywheelState) -> Chart | None:
    if not state.weights:
        return None
    series = [
        Series(
            expert.name,
            [
                *(point.probabilities.get(expert.name) or None for point in state.weights),
                expert.probability if expert.joined else None,
            ],
        )
        for expert in state.learner.experts
    ]
    labels = [*_times([point.at for point in state.weights]), "Now"]
    return Chart(
        "lines", "Each expert's probability", series, labels, y=Axis(unit="percent", log=True, max=1)
    )


def _reward_chart(state: FlywheelState) -> Chart | None:
    if not (points := state.rewards.points):
        return None
    series = [Series("Mean reward", [point.mean for point in points])]
    # Bars, since idle periods leave gaps that a line would have to bridge or drop.
    return Chart("bars", "Mean reward", series, _times([point.at for point in points]))


def _times(moments: Sequence[datetime]) -> list[str]:
    if moments[-1] - moments[0] < timedelta(days=1):
        return [f"{moment:%H:%M}" for moment in moments]
    return [f"{moment.day} {moment:%b %H:%M}" for moment in moments]
