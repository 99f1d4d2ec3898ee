"""A plugin for a newsroom that has headlines written: one example of every hook.

NEWSROOM_LLM_URL names the newsroom's own OpenAI-compatible server, and NEWSROOM_LOG a file for its ratings.
"""

import json
import os
from pathlib import Path

from pydantic import PositiveInt

from swarm_site.plugin import (
    Check,
    CheckResult,
    CheckType,
    FeedbackEvent,
    Kind,
    Tool,
    ToolError,
    hookimpl,
    rankings,
    usage,
)

HOUSE_STYLE = {"e-mail": "email", "per cent": "percent", "web site": "website"}


@hookimpl
def swarm_models() -> list[dict[str, object]]:
    url = os.environ.get("NEWSROOM_LLM_URL")
    if not url:
        return []
    model = {"id": "subeditor", "name": "Subeditor", "speed": 9, "price": {"input": "0.1", "output": "0.4"}}
    return [{"providers": {"newsroom": {"displayName": "Newsroom", "baseURL": url, "models": [model]}}}]


@hookimpl
def swarm_kinds() -> list[Kind]:
    return [Kind("headline", gate=None, weights={"speed": 2, "strength": 1, "cost": 1})]


def house_style(term: str) -> str:
    if term.lower() not in HOUSE_STYLE:
        raise ToolError(f"The style guide covers only: {', '.join(HOUSE_STYLE)}.")
    return HOUSE_STYLE[term.lower()]


@hookimpl
def swarm_tools() -> list[Tool]:
    return [Tool("house_style", "How the newsroom spells a term.", house_style)]


class MaxWords(Check):
    value: PositiveInt

    def verify(self, answer: str) -> CheckResult:
        words = len(answer.split())
        return CheckResult(words <= self.value, f"{words} words; at most {self.value} are allowed.")


@hookimpl
def swarm_checks() -> list[CheckType]:
    return [CheckType("max_words", MaxWords)]


@hookimpl
def swarm_feedback(event: FeedbackEvent) -> None:
    log = os.environ.get("NEWSROOM_LOG")
    if not log or event.kind != "headline":
        return
    entry = {
        "model": event.model,
        "correct": event.correct,
        "origin": event.origin,
        "trials": sum(row.trials for row in rankings(model=event.model, kind=event.kind).rankings),
        "spent": usage().totals.cost,
    }
    with Path(log).open("a", encoding="utf-8") as file:
        print(json.dumps(entry), file=file)
