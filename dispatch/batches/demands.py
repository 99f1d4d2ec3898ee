"""Puts a task to the router. The quote and the engine both go through here, so they cannot disagree."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import msgspec

from dispatch.checks.run import JUDGE_OUTPUT_LIMIT
from dispatch.checks.spec import STORED, CheckSpec
from dispatch.intake.spec import BatchOptions
from dispatch.intake.work import Work
from dispatch.tools.toolbox import MAX_RESULT_BYTES, builtin_definitions
from router.learning.routing import Router
from router.policy.cards import ModelCard
from router.policy.demand import Demand, RouteOptions
from router.policy.tokens import estimate_tokens
from router.registry.catalog import Entry

# What one step of an agent may add to its conversation.
MOST_TOOL_CALLS_A_STEP = 8
RESULT_BYTES_A_STEP = 2 * MAX_RESULT_BYTES

# What a judge is asked of an audition's answers, where they are too long to compare.
AUDITION_RUBRIC = CheckSpec.model_validate(
    {"type": "rubric", "value": "It does what the task asks, correctly and completely."}, context=STORED
)

# The most that one call to a judge may reserve, unless no model is so cheap.
_JUDGES_SHARE_OF_BUDGET = 0.05

TOKENS_PER_MESSAGE = 5
TYPICAL_IMAGE_TOKENS = 1_000


def route_options(options: BatchOptions) -> RouteOptions:
    return RouteOptions(
        policy=options.policy,
        use_rankings=options.use_rankings,
        providers=frozenset(options.providers) if options.providers else None,
        preset=options.preset,
        answer_value=None if options.answer_value is None else float(options.answer_value),
        budget=None if options.budget is None else float(options.budget),
        audition=options.audition,
        seed=options.seed or 0,
    )


def audition_options(router: Router, options: BatchOptions) -> RouteOptions:
    """With the judge that an audition would have to pay."""
    judge = pick_judge(router, options, 0) if options.audition else None
    return replace(route_options(options), judge=judge.card.name if judge else None)


def demand_of(work: Work, options: BatchOptions) -> Demand:
    tokens = message_tokens(work.messages)
    if work.tools or work.response_format:
        tokens += json_tokens([work.tools, work.response_format])
    if is_agent(work):
        tokens += json_tokens(builtin_definitions(work.files))
    return Demand(
        text=work.text,
        input_tokens=tokens,
        template=options.template,
        kind=work.kind,
        max_tokens=work.max_tokens,
        needs_tools=bool(work.tools) or (is_agent(work) and bool(options.tool_servers)),
        needs_images=work.needs_images,
        least_reasoning=work.least_reasoning,
        pinned=work.pinned,
        escalations=options.escalations if work.checks and not work.pinned else 0,
    )


def is_agent(work: Work) -> bool:
    """A task that brings tools of its own is one call: nothing here could run them."""
    return work.mode == "subagent" and not work.tools


def checks_content(work: Work, options: BatchOptions) -> bool:
    """The check of `outputs` looks only at an answer's form, so it says nothing of whether it is right."""
    return len(work.checks) > bool(options.outputs)


def output_limit(work: Work, card: ModelCard) -> int:
    asked = Demand(text="", input_tokens=0, max_tokens=work.max_tokens, least_reasoning=work.least_reasoning)
    return asked.output_limit(card)


def message_tokens(messages: Sequence[Mapping[str, Any]]) -> int:
    tokens = TOKENS_PER_MESSAGE * len(messages)
    for message in messages:
        content = message.get("content")
        if isinstance(content, str):
            tokens += estimate_tokens(content)
        elif isinstance(content, list):
            tokens += sum(map(_part_tokens, content))
        if "tool_calls" in message:
            tokens += json_tokens(message["tool_calls"])
    return tokens


def _part_tokens(part: Any) -> int:
    is_image = isinstance(part, dict) and part.get("type") == "image_url"
    return TYPICAL_IMAGE_TOKENS if is_image else json_tokens(part)


def json_tokens(value: object) -> int:
    return estimate_tokens(msgspec.json.encode(value).decode())


def pick_judge(
    router: Router, options: BatchOptions, input_tokens: int, excluded: Collection[str] = ()
) -> Entry | None:
    """The batch's own choice, or else the rules' best all-rounder among its providers that it can afford."""
    demand = Demand(
        text="",
        input_tokens=input_tokens,
        kind="general",
        max_tokens=JUDGE_OUTPUT_LIMIT,
        pinned=options.judge,
        excluded=frozenset(excluded),
    )
    rules = RouteOptions(policy="rules", use_rankings=False, providers=route_options(options).providers)
    demands = [demand]
    if options.budget is not None and options.judge is None:
        dearest = _JUDGES_SHARE_OF_BUDGET * float(options.budget) / JUDGE_OUTPUT_LIMIT
        too_dear = {card.name for card in router.catalog.cards if card.output_price > dearest}
        demands.insert(0, replace(demand, excluded=demand.excluded | too_dear))
    model = next((choice.model for choice in router.plan(demands, rules).choices if choice.model), None)
    return router.catalog.entries[model] if model else None
