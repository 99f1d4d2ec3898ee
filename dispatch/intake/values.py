"""The types of a batch's values. Each takes what a spreadsheet cell or a form would give for it."""

import math
import re
from decimal import Decimal
from typing import Annotated, Any, TypeVar

import msgspec
from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from dispatch.intake import limits
from dispatch.intake.names import by_folded, fold, quoted, suggestion
from router.plugins import collect_named
from router.policy.kinds import BUILTIN_KINDS, Kind

T = TypeVar("T")

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，", "0123456789.,")
_THOUSANDS_OR_DECIMALS = re.compile(r"([1-9][0-9]{0,2})[.,]([0-9]{3})")
_SPACED_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(\s[0-9]{3})+")
_EXPONENT = re.compile(r"[0-9]+(\.[0-9]+)?[eE]\+?[0-9]{1,2}")
_BUILTIN_KINDS = by_folded(BUILTIN_KINDS)

# Request fields that would let a call cost more than was reserved for it, with what to do instead.
_ONE_ANSWER = "A task has one answer; repeat the task and set 'repeats'."
_OUTPUT_LIMIT = "Set 'max_tokens' on the task or the batch."
_UNPRICED = "It is billed beyond the price of the tokens, so no budget could hold."
_REFUSED_PARAMS = {
    **dict.fromkeys(["n", "bestof", "candidatecount", "ncmpl"], _ONE_ANSWER),
    **dict.fromkeys(["model", "models", "route", "preset"], "Set 'model' on the task."),
    **dict.fromkeys(["maxtokens", "maxcompletiontokens", "maxoutputtokens"], _OUTPUT_LIMIT),
    **dict.fromkeys(["maxnewtokens", "npredict", "numpredict", "generationconfig"], _OUTPUT_LIMIT),
    **dict.fromkeys(["stream", "streamoptions", "usage"], "Every call is streamed and counted."),
    **dict.fromkeys(["messages", "prompt"], "Set 'prompt' or 'messages' on the task."),
    **dict.fromkeys(["tools", "functions"], "Set 'tools' on the task."),
    **dict.fromkeys(["servicetier", "plugins", "websearchoptions", "prediction"], _UNPRICED),
    **dict.fromkeys(["audio", "modalities"], _UNPRICED),
}


def as_text(value: Any) -> str:
    """A JSON value as a cell would show it."""
    if isinstance(value, str):
        return value
    return "" if value is None else msgspec.json.encode(value).decode()


def plain_json(value: T, depth: int = 0) -> T:
    """Refuses what could not be stored or sent as JSON."""
    if isinstance(value, str):
        if not value.isascii() and _SURROGATE.search(value):
            raise ValueError("The text holds half of a surrogate pair, which is no character. Remove it.")
    elif isinstance(value, dict | list | tuple):
        if depth >= limits.MAX_DEPTH:
            raise ValueError(f"This is nested more than {limits.MAX_DEPTH} levels deep. Flatten it.")
        if isinstance(value, dict):
            for key, inner in value.items():
                if not isinstance(key, str):
                    raise ValueError(f"The key {quoted(key)} must be text.")
                plain_json(key)
                plain_json(inner, depth + 1)
        else:
            for inner in value:
                plain_json(inner, depth + 1)
    elif isinstance(value, float):
        if not math.isfinite(value):
            raise ValueError(f"{value} is not a number that JSON can hold.")
    elif isinstance(value, int):
        if value.bit_length() > 1024:
            raise ValueError("A number here is too large. Write it as text.")
    elif value is not None:
        raise ValueError(f"A {type(value).__name__} is not a JSON value.")
    return value


def _number_as_text(value: Any) -> Any:
    return as_text(plain_json(value)) if isinstance(value, int | float) else value


def _trimmed(value: Any) -> Any:
    return value.strip() if isinstance(value, str) else value


def _word(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("This must be a number, not true or false.")
    if not isinstance(value, str) or len(value) > 40:
        return value
    text = value.translate(_FULL_WIDTH).strip()
    if found := _THOUSANDS_OR_DECIMALS.fullmatch(text):
        raise ValueError(f"{quoted(value)} could mean {found[1]}{found[2]} or about {found[1]}. Write one.")
    if _SPACED_THOUSANDS.fullmatch(text):
        return "".join(text.split())
    return f"{Decimal(text):f}" if _EXPONENT.fullmatch(text) else text


def _one_line(text: str) -> str:
    if _CONTROL.search(text):
        raise ValueError(f"{quoted(text)} holds a line break or a control character. Remove it.")
    return text


def from_json_text(value: Any) -> Any:
    if isinstance(value, str):
        try:
            value = msgspec.json.decode(value)
        except (ValueError, RecursionError):
            raise ValueError(
                f"{quoted(value)} is not JSON. Write it as JSON or, if this is your own data, rename it."
            ) from None
    return plain_json(value)


def _known_kind(name: str) -> str:
    if kind := _BUILTIN_KINDS.get(fold(name)):
        return kind
    kinds = by_folded(collect_named("swarm_kinds", Kind))
    if kind := kinds.get(fold(name)):
        return kind
    advice = suggestion(name, kinds.values())
    raise ValueError(
        f"{quoted(name)} is not a kind of task. {advice} Left empty, it is read from the prompt."
    )


def _harmless(params: dict[str, Any]) -> dict[str, Any]:
    for name, value in params.items():
        if advice := _REFUSED_PARAMS.get(fold(name)):
            raise ValueError(f"{quoted(name)} cannot be set here. {advice}")
        # Some servers merge this into the request.
        if name == "extra_body" and isinstance(value, dict):
            _harmless(value)
    if not isinstance(params.get("response_format", {}), dict):
        raise ValueError("""'response_format' must be an object, such as {"type": "json_object"}.""")
    return params


def functions_only(tools: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Other types are run by the provider, at prices that no reservation covers."""
    for number, tool in enumerate(tools, 1):
        function = tool.get("function")
        if tool.get("type") != "function" or not isinstance(function, dict) or not function.get("name"):
            raise ValueError(f'Tool {number} must be {{"type": "function", "function": {{"name": …}}}}.')
    return tools


def _attachable(files: dict[str, str]) -> dict[str, str]:
    size = sum(len(text.encode()) for text in files.values())
    if size > limits.MAX_ATTACHMENT_BYTES:
        most = limits.megabytes(limits.MAX_ATTACHMENT_BYTES)
        raise ValueError(
            f"These files are {limits.megabytes(size)}; a task may carry {most}. Split the task."
        )
    return files


def _conversation(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    roles = ("system", "developer", "user", "assistant", "tool")
    for number, message in enumerate(messages, 1):
        role, content = message.get("role"), message.get("content")
        if role not in roles:
            raise ValueError(f"Message {number} needs a 'role': one of {', '.join(roles)}.")
        if isinstance(content, list):
            if not all(_is_part(part) for part in content):
                raise ValueError(f"Each part of message {number} needs a 'type', and a text part a 'text'.")
        elif not isinstance(content, str) and (content is not None or role != "assistant"):
            raise ValueError(f"Message {number} needs a 'content': text, or a list of parts.")
    if not any(message.get("content") for message in messages):
        raise ValueError("Every message is empty. Fill one in, or remove the task.")
    if len(as_text(messages)) > limits.MAX_TASK_CHARACTERS:
        raise ValueError(f"A task may hold {limits.MAX_TASK_CHARACTERS:,} characters. Shorten it.")
    return messages


def _is_part(part: Any) -> bool:
    if not isinstance(part, dict) or not isinstance(part.get("type"), str):
        return False
    return part["type"] != "text" or isinstance(part.get("text"), str)


FromCell = BeforeValidator(from_json_text)
Word = BeforeValidator(_word)
Numeric = BeforeValidator(_number)

Text = Annotated[str, StringConstraints(max_length=limits.MAX_TASK_CHARACTERS)]
Line = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200), AfterValidator(_one_line)]
Label = Annotated[Line, BeforeValidator(_number_as_text, json_schema_input_type=Line | float)]
Expected = Annotated[Text, BeforeValidator(_number_as_text, json_schema_input_type=str | float | bool)]
ModelName = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300), AfterValidator(_one_line)
]
Flag = Annotated[bool, BeforeValidator(_trimmed)]
TokenLimit = Annotated[int, Field(ge=1, le=10_000_000), Numeric]
KindName = Annotated[str, StringConstraints(max_length=60), AfterValidator(_known_kind)]
Messages = Annotated[list[dict[str, Any]], Field(min_length=1), FromCell, AfterValidator(_conversation)]
Files = Annotated[
    dict[Line, str], Field(max_length=limits.MAX_ATTACHMENTS), FromCell, AfterValidator(_attachable)
]
Params = Annotated[dict[str, Any], FromCell, AfterValidator(_harmless)]
