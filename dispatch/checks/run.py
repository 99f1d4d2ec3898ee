"""Running a task's checks on an answer."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from dispatch.checks.answers import extract_json, without_thoughts
from dispatch.checks.assertions import Python
from dispatch.checks.check import PASSED, CheckResult
from dispatch.checks.rubric import JUDGE_OUTPUT_LIMIT, read_verdict, rubric_messages
from dispatch.checks.spec import CheckSpec, flattened
from router.plugins import FAULTS, call_off_loop, describe_fault, report_fault, storable

__all__ = [
    "JUDGE_OUTPUT_LIMIT",
    "CheckResult",
    "Judge",
    "JudgeUnavailable",
    "extract_json",
    "is_instant",
    "judge_messages",
    "needs_judge",
    "run_checks",
]

Judge = Callable[[list[dict[str, str]]], Awaitable[str]]

_INSTANT = frozenset({"contains", "equals", "number", "regex", "script", "json_schema"})
PLUGIN_SECONDS = 30.0
# Reading a longer answer could hold up every stream, so it is done on a thread.
_LONG_ANSWER = 8_000


class JudgeUnavailable(Exception):
    """No model could be asked for a verdict. The message says why."""


def is_instant(checks: Sequence[CheckSpec]) -> bool:
    """Whether `run_checks` waits for no model, sandbox or plugin."""
    return all(check.type in _INSTANT for check in flattened(checks))


def needs_judge(checks: Sequence[CheckSpec]) -> bool:
    return any(check.type == "rubric" for check in flattened(checks))


def judge_messages(checks: Sequence[CheckSpec], answer: str, *, question: str) -> list[dict[str, str]]:
    """The one request that grades all of a task's rubrics."""
    rubrics = [str(check.value) for check in flattened(checks) if check.type == "rubric"]
    return rubric_messages(rubrics, question, answer)


async def run_checks(checks: Sequence[CheckSpec], answer: str, *, question: str, judge: Judge) -> CheckResult:
    """Fails if any check fails, passes if all pass, and otherwise is neither.

    The cheap checks run first, so no judge is paid to read an answer that has already failed.
    """
    if not checks:
        return CheckResult(None, "The task has no check.")
    answer = without_thoughts(answer)
    if not answer:
        return CheckResult(False, "The answer is empty.")
    overall = PASSED
    for check in sorted(flattened(checks), key=lambda check: check.type not in _INSTANT):
        if check.type != "rubric":
            result = await _run_one(check, answer, question)
            if result.passed is False:
                return result
            if result.passed is None:
                overall = result
    if not needs_judge(checks):
        return overall
    try:
        verdict = read_verdict(await judge(judge_messages(checks, answer, question=question)))
    except JudgeUnavailable as error:
        return CheckResult(None, f"No judge could grade the answer: {error}")
    return overall if verdict.passed and overall.passed is None else verdict


async def _run_one(spec: CheckSpec, answer: str, question: str) -> CheckResult:
    try:
        check = spec.compile()
    except ValueError as error:
        return CheckResult(None, f"The check could not run: {error}")
    try:
        if spec.type in _INSTANT:
            is_long = len(answer) > _LONG_ANSWER
            return await asyncio.to_thread(check.verify, answer) if is_long else check.verify(answer)
        if isinstance(check, Python):
            return await check.run(answer, question)
        async with asyncio.timeout(PLUGIN_SECONDS):
            result = await call_off_loop(check.verify, answer)
        if not isinstance(result, CheckResult):
            raise TypeError(f"verify returned {type(result).__name__}, not a CheckResult")
        passed = None if result.passed is None else bool(result.passed)
        return CheckResult(passed, storable(str(result.detail)[:1000]), result.model_judged)
    except FAULTS as error:
        report_fault(f"check {spec.type}", error)
        return CheckResult(None, f"The check could not run: {describe_fault(error)}")
