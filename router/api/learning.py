"""Rankings, the decision log and the flywheel."""

from django.http import HttpRequest
from ninja import Query, Router

from router.access import require_admin_key
from router.downloads import Download
from router.learning.decisions import (
    DecisionFilter,
    DecisionPage,
    DecisionQuery,
    Explanation,
    decision_page,
    explain,
    export_decisions,
)
from router.learning.flywheel import (
    FlywheelChange,
    FlywheelState,
    change_flywheel,
    flywheel_state,
    reset_flywheel,
)
from router.learning.rankings import RankingFilter, Rankings, rankings

router = Router(tags=["Learning"])

_LINES = {"description": "One decision a line.", "content": {"application/x-ndjson": {}}}


@router.get("/rankings", response=Rankings, summary="Rank models by kind of task")
def get_rankings(request: HttpRequest, wanted: Query[RankingFilter]) -> Rankings:
    return rankings(wanted)


@router.get("/decisions", response=DecisionPage, summary="List the decisions that ran, newest first")
def list_decisions(request: HttpRequest, wanted: Query[DecisionQuery]) -> DecisionPage:
    return decision_page(wanted, wanted.limit)


@router.get(
    "/decisions.jsonl",
    summary="Export decisions with their rewards",
    openapi_extra={"responses": {200: _LINES}},
)
def download_decisions(request: HttpRequest, wanted: Query[DecisionFilter]) -> Download:
    return Download(export_decisions(wanted), "application/x-ndjson", "decisions.jsonl")


@router.get("/decisions/{int:decision_id}", response=Explanation, summary="Explain a decision")
def get_decision(request: HttpRequest, decision_id: int) -> Explanation:
    return explain(decision_id)


@router.get("/flywheel", response=FlywheelState, summary="Show the flywheel")
def get_flywheel(request: HttpRequest) -> FlywheelState:
    return flywheel_state()


@router.put("/flywheel", response=FlywheelState, summary="Set the mode, force a model or change the reward")
def put_flywheel(request: HttpRequest, change: FlywheelChange) -> FlywheelState:
    require_admin_key(request)
    change_flywheel(change)
    return flywheel_state()


@router.post("/flywheel/reset", response=FlywheelState, summary="Forget what was learned")
def post_reset(request: HttpRequest) -> FlywheelState:
    require_admin_key(request)
    reset_flywheel()
    return flywheel_state()
