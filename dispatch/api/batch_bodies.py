"""A batch as a request carries it: how it is read, and how OpenAPI describes it."""

from typing import Any

from django.http import HttpRequest

from dispatch.exports import CONTENT_TYPES
from dispatch.intake.reader import read_batch
from dispatch.intake.schema import batch_schema
from dispatch.intake.spec import BatchOptions, BatchSpec
from router.errors import BadInput

_FORM = "multipart/form-data"
_XLSX = CONTENT_TYPES["xlsx"]
# What a content type says about the format. Under any other the reader goes by the content.
_FILE_NAMES = {
    "application/json": "batch.json",
    "application/x-ndjson": "batch.jsonl",
    "application/jsonl": "batch.jsonl",
    "text/csv": "batch.csv",
    "text/tab-separated-values": "batch.tsv",
}
_SCHEMAS = "#/components/schemas/"
_FILE = {"type": "string", "format": "binary"}
_SHEET = {"type": "string", "description": "The workbook's sheet, where several hold tasks."}


def batch_in(request: HttpRequest) -> BatchSpec:
    overrides: dict[str, object] = dict(request.GET.dict())
    if request.content_type != _FORM:
        return read_batch(request.body, _FILE_NAMES.get(request.content_type or "", ""), overrides)
    if len(uploads := request.FILES.getlist("file")) != 1 or len(request.FILES) > 1:
        raise BadInput("A form must hold the batch as one file, in a part named file.", field="file")
    return read_batch(uploads[0].read(), uploads[0].name or "", overrides | request.POST.dict())


def batch_components() -> dict[str, Any]:
    """The schemas that `batch_request` refers to."""
    schema = batch_schema(_SCHEMAS + "{model}")
    return {**schema.pop("$defs"), "BatchSpec": schema}


def batch_request() -> dict[str, Any]:
    described = batch_schema()["properties"]
    options = {name: _as_text(described[name]) for name in BatchOptions.model_fields} | {"sheet": _SHEET}
    bare_list = {"$ref": f"{_SCHEMAS}BatchSpec/properties/tasks"}
    return {
        "parameters": [
            {"in": "query", "name": name, "description": schema["description"], "schema": schema}
            for name, schema in options.items()
        ],
        "requestBody": {
            "required": True,
            "description": "A batch in any format. Options in the query or the form win over its own. "
            "A long one, such as a template, may not fit in a URL.",
            "content": {
                "application/json": {
                    "schema": {"anyOf": [{"$ref": f"{_SCHEMAS}BatchSpec"}, bare_list]},
                    "example": {"budget": "0.50", "tasks": [{"prompt": "17 × 23?", "expected": "391"}]},
                },
                "application/x-ndjson": {"schema": {"type": "string", "description": "One task a line."}},
                "text/plain": _text("17 × 23?\nName a prime.\n"),
                "text/csv": _text("id,prompt\nt1,17 × 23?\n"),
                "text/tab-separated-values": _text("id\tprompt\nt1\t17 × 23?\n"),
                _XLSX: {"schema": _FILE},
                _FORM: {
                    "schema": {
                        "type": "object",
                        "required": ["file"],
                        "properties": {"file": _FILE} | options,
                    }
                },
            },
        },
    }


RESULTS = {
    "responses": {
        200: {
            "description": "By `format`. Each of the JSON Lines is a Result.",
            "content": {
                CONTENT_TYPES["jsonl"]: {"schema": {"type": "string"}},
                "text/csv": {"schema": {"type": "string"}},
                _XLSX: {"schema": _FILE},
            },
        }
    }
}


def _text(example: str) -> dict[str, Any]:
    return {"schema": {"type": "string"}, "example": example}


def _as_text(option: dict[str, Any]) -> dict[str, Any]:
    """In a query or a form, a list has commas and an object is JSON text."""
    form = next(iter(option.get("anyOf", [option])))
    if form.get("type") not in ("string", "integer", "number", "boolean"):
        form = {"type": "string"}
    # Swagger UI would send a default, which would then win over the file's own value.
    # And the server's limit on a URL is met long before an option's own.
    kept = {key: value for key, value in form.items() if key not in ("default", "maxLength", "title")}
    return kept | {"description": option["description"]}
