"""Lines of an OpenAI Batch input file as tasks."""

from typing import Any

from dispatch.intake.names import quoted
from dispatch.intake.problems import BadTask


def is_request(row: object) -> bool:
    if not isinstance(row, dict) or not isinstance(row.get("body"), dict):
        return False
    return "custom_id" in row or "messages" in row["body"]


def request_as_task(request: dict[str, Any], index: int) -> dict[str, Any]:
    task = dict(request)
    task.pop("method", None)
    url = task.pop("url", "/v1/chat/completions")
    if not str(url).endswith("/chat/completions"):
        raise BadTask(f"Only /v1/chat/completions can be run, not {quoted(url)}.", index, "url")
    body = {key: value for key, value in task.pop("body").items() if value is not None}
    if "messages" not in body:
        raise BadTask("The request has no 'messages'. Add them, or remove it.", index, "body")
    for key in ("stream", "stream_options"):
        body.pop(key, None)
    if body.get("n") == 1:
        del body["n"]
    # The format requires a model, so a bare name is no choice against routing. A registry name is.
    model = body.pop("model", None)
    task["model" if "/" in str(model) else "requested_model"] = model
    older_limit = body.pop("max_tokens", None)
    task |= {
        "id": task.pop("custom_id", None),
        "messages": body.pop("messages"),
        "max_tokens": body.pop("max_completion_tokens", older_limit),
        "tools": body.pop("tools", None),
        "params": body or None,
    }
    return {key: value for key, value in task.items() if value is not None}
