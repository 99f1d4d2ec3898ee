"""Reads a registry file, and finds every problem in it at once."""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from router.errors import BadInput, TooLarge
from router.pricing.price import Price
from router.registry.document import BUILTIN, Document

LARGEST_FILE = 10 * 2**20
_TIMELINE_PARENTS = ("price", "fast", "mid", "strong")

M = TypeVar("M", bound=BaseModel)


@dataclass(frozen=True, slots=True)
class Problem:
    path: str
    message: str

    def __str__(self) -> str:
        return f"{self.path}: {self.message}" if self.path else self.message


@dataclass(frozen=True, slots=True)
class Findings:
    valid: bool
    problems: list[Problem]
    notices: list[Problem]  # what is ignored


class InvalidDocument(BadInput):
    def __init__(self, problems: Sequence[Problem]) -> None:
        first, *others = problems
        super().__init__("\n".join([first.message, *map(str, others[:50])]), field=first.path)
        self.problems = problems

    def details(self) -> dict[str, object]:
        return {"problems": [{"path": each.path, "message": each.message} for each in self.problems]}


def read_json(content: bytes) -> Any:
    """UTF-8, -16 or -32, with or without a BOM. Numbers keep every digit."""
    if len(content) > LARGEST_FILE:
        raise TooLarge(f"A registry file can be at most {LARGEST_FILE // 2**20} MB.")
    try:
        return json.loads(content, parse_float=Decimal, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise BadInput(f"not JSON: {error.msg}", field=f"line {error.lineno}, column {error.colno}") from None
    except UnicodeDecodeError:
        raise BadInput("The file is not Unicode text. Save it as UTF-8.") from None
    except (RecursionError, ValueError, ArithmeticError):
        raise BadInput("The file is nested too deeply, or holds too long a number.") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(whole := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise BadInput(f"The key {key[:60]!r} appears twice in one object; only one could count.")
    return whole


def examine(raw: object, known_providers: Collection[str] = ()) -> Findings:
    """A provider among `known_providers` may leave out its URL."""
    problems: list[Problem] = []
    notices = []
    try:
        Document.model_validate(raw, extra="forbid")
    except ValidationError as error:
        for detail in error.errors():
            if detail["type"] == "extra_forbidden":
                notices.append(Problem(_path(raw, detail["loc"]), "is not a known key, and is ignored"))
        # Again without that strictness, which keeps the checks across fields from running.
        problems += _field_problems(raw)
    problems += _structure_problems(raw, known_providers)
    return Findings(not problems, problems, notices)


def parse_document(raw: object, known_providers: Collection[str] = ()) -> tuple[Document, list[Problem]]:
    findings = examine(raw, known_providers)
    if findings.problems:
        raise InvalidDocument(findings.problems)
    return Document.model_validate(raw), findings.notices


def parse_as(kind: type[M], raw: object) -> M:
    try:
        return kind.model_validate(raw)
    except ValidationError as error:
        raise InvalidDocument([_problem(raw, detail) for detail in error.errors()]) from None


def _field_problems(raw: object) -> Sequence[Problem]:
    try:
        parse_as(Document, raw)
    except InvalidDocument as refusal:
        return refusal.problems
    return []


def _problem(raw: object, detail: ErrorDetails) -> Problem:
    last = detail["loc"][-1] if detail["loc"] else ""
    message = detail["msg"].removeprefix("Value error, ").replace("Input should", "must", 1)
    match detail["type"]:
        case "missing":
            message = "is required"
        case "model_type" | "dict_type":
            message = (
                "must be an object" if last != "" else "The file must hold one object, with `providers`."
            )
        case "tuple_type":
            message = "must be a list"
        case "greater_than_equal" | "less_than_equal" if last in ("strength", "speed", "cost"):
            message = "must be a rank from 1 to 10"
        case "string_pattern_mismatch" if "utcHours" in detail["loc"]:
            message = "must be a span of the day in UTC, such as 01:00-04:00"
        case "string_pattern_mismatch" if last in ("apiKeyEnv", "api_key_env"):
            message = "must name an environment variable, such as ACME_API_KEY, not hold the key itself"
        case "string_pattern_mismatch":
            message = "must be up to 60 letters, digits, dots, dashes or underscores"
    return Problem(_path(raw, detail["loc"]), message)


def _path(raw: object, steps: Sequence[int | str]) -> str:
    path, node = "", raw
    for step in steps:
        # A single price was validated as a list of one, but the file has no list there.
        if step == "[key]" or (isinstance(step, int) and not isinstance(node, list)):
            continue
        path += f"[{step}]" if isinstance(step, int) else f".{repr(step[:80])[1:-1]}"
        node = _child(node, step)
    return path.removeprefix(".")


def _child(node: object, step: int | str) -> Any:
    if isinstance(node, list) and isinstance(step, int):
        return node[step]
    return node.get(step) if isinstance(node, dict) else None


def _structure_problems(raw: object, known_providers: Collection[str]) -> Iterator[Problem]:
    """Reads the raw JSON, so that these are found even where single fields are wrong."""
    yield from _repeated_starts(raw, ("tierPrices",))
    providers = _child(raw, "providers")
    for key, provider in providers.items() if isinstance(providers, dict) else ():
        here = ("providers", key)
        if key == BUILTIN:
            yield Problem(_path(raw, here), "this name is kept for the built-in models")
        has_url = any(_child(provider, name) is not None for name in ("baseURL", "baseUrl", "base_url"))
        if isinstance(provider, dict) and not has_url and key not in known_providers:
            yield Problem(_path(raw, (*here, "baseURL")), "is required for a new provider")
        yield from _repeated_starts(raw, (*here, "tierPrices"))
        models = _child(provider, "models")
        first_seen: dict[str, int] = {}
        for place, model in enumerate(models if isinstance(models, list) else ()):
            yield from _repeated_starts(raw, (*here, "models", place))
            model_id = _child(model, "id")
            if isinstance(model_id, str) and first_seen.setdefault(model_id.strip(), place) != place:
                message = f"duplicate id: models[{first_seen[model_id.strip()]}] has it too"
                yield Problem(_path(raw, (*here, "models", place, "id")), message)


def _repeated_starts(raw: object, steps: Sequence[int | str]) -> Iterator[Problem]:
    parent = raw
    for step in steps:
        parent = _child(parent, step)
    for name in _TIMELINE_PARENTS:
        prices, starts = _child(parent, name), set()
        for place, price in enumerate(prices if isinstance(prices, list) else ()):
            try:
                start = Price.model_validate(price).starts
            except ValidationError:
                continue
            if start in starts:
                yield Problem(_path(raw, (*steps, name, place, "from")), "another price has the same start")
            starts.add(start)
