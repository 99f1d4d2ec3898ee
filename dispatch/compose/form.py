"""The form's fields as a batch's options, and back. A field left empty leaves the file's own option alone."""

from typing import Any

import msgspec
from django.http import QueryDict

from dispatch.checks.spec import CheckSpec
from dispatch.intake.outputs import Output
from dispatch.intake.spec import BatchOptions, BatchSpec
from dispatch.intake.values import as_text
from router.errors import BadInput
from router.policy.dial import PRESETS

# fmt: off
_PLAIN = (
    "name", "budget", "answer_value", "mode", "max_tokens", "escalations", "audition", "repeats",
    "use_rankings", "template", "system", "params", "judge", "sample", "seed", "concurrency", "tries",
    "max_steps", "call_timeout", "task_timeout",
)
# fmt: on
_LISTS = ("providers", "tool_servers")
_OUTPUT_PARTS = ("name", "type", "values", "description")
_AS_JSON = "json"  # in place of a check's type: its value is the whole check

CHECK_TYPES = {
    "contains": "Contains the text",
    "equals": "Equals the text",
    "number": "Gives the number",
    "regex": "Matches the pattern",
    "script": "Is written in the script",
    "json_schema": "Fits the JSON Schema",
    "python": "Passes the Python assertions",
    "rubric": "Meets the rubric, judged by a model",
    _AS_JSON: "Passes the check, given as JSON",
}


def typed(form: QueryDict, name: str) -> str:
    """Browsers send every line end as CRLF. Blank text is no text."""
    text = form.get(name, "").replace("\r\n", "\n")
    return "" if text.isspace() else text


def overrides_in(form: QueryDict) -> dict[str, Any]:
    given: dict[str, Any] = {name: typed(form, name) for name in _PLAIN}
    given |= {name: form.getlist(name) for name in _LISTS}
    given |= {"outputs": _outputs_in(form), "check": _check_in(form)}
    if not given["template"]:
        given["prompt_column"] = typed(form, "prompt_column")
    return {name: value for name, value in given.items() if value}


def dialled(spec: BatchSpec, form: QueryDict) -> BatchSpec:
    """The dial is one choice made of three options, so setting it replaces all three of a file's."""
    position = form.get("dial", "")
    unset = {"policy": None, "preset": None, "answer_value": None}
    changes: dict[str, object] = {}
    if typed(form, "answer_value"):
        changes = unset | {"answer_value": spec.answer_value}
    elif position == "rules":
        changes = unset | {"policy": "rules"}
    elif position in PRESETS:
        changes = unset | {"preset": position}
    elif position == "budget":
        changes = dict(unset)
    # On the page it is a person who confirms, never the file.
    return spec.model_copy(update=changes | {"confirm": False})


def left_to_the_file(spec: BatchSpec, form: QueryDict) -> list[tuple[str, str]]:
    """The options in force that the form does not show."""
    shown = overrides_in(form).keys() | {"columns"}
    if form.get("dial") or typed(form, "answer_value"):
        shown |= {"policy", "preset"}
    own = spec.model_dump(
        mode="json", include=BatchOptions.model_fields.keys() - shown, exclude_defaults=True
    )
    return [(name, as_text(value)) for name, value in own.items()]


def fields_of(options: BatchOptions) -> dict[str, Any]:
    """What to put in the form so that it gives these options."""
    own = options.model_dump(mode="json", include=set(_PLAIN), exclude_defaults=True)
    fields: dict[str, Any] = {name: as_text(value) for name, value in own.items()}
    fields |= {name: getattr(options, name) or () for name in _LISTS}
    fields["outputs"] = [dict(output) | {"values": _values_of(output)} for output in options.outputs]
    if options.check is not None:
        fields["check_type"], fields["check"] = _check_of(options.check)
    if options.policy == "rules":
        fields |= {"dial": "rules", "answer_value": ""}
    elif options.answer_value is None:
        bare = options.policy == "learned" and options.budget is None
        fields["dial"] = options.preset or ("balanced" if bare else "")
    return fields


def _outputs_in(form: QueryDict) -> list[dict[str, str]]:
    outputs = []
    for cells in zip(*(form.getlist(f"output_{part}") for part in _OUTPUT_PARTS), strict=False):
        output = {part: cell.strip() for part, cell in zip(_OUTPUT_PARTS, cells, strict=True) if cell.strip()}
        if "name" in output:
            outputs.append(output)
        elif output.keys() - {"type"}:
            raise BadInput("An output column has no name. Give it one, or remove it.", field="outputs")
    return outputs


def _values_of(output: Output) -> str:
    values = [str(value) for value in output.values]
    with_commas = any(comma in value for value in values for comma in ",，、")
    return " ".join(f"{value} |" for value in values) if with_commas else ", ".join(values)


def _check_in(form: QueryDict) -> object:
    kind, text = form.get("check_type", "contains"), typed(form, "check").strip()
    if not text or kind == _AS_JSON:
        return text  # the reader takes JSON as text
    if kind != "json_schema":
        return {"type": kind, "value": text}
    try:
        return {"type": kind, "value": msgspec.json.decode(text)}
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadInput(f"The schema is not JSON: {error}.", field="check") from None


def _check_of(check: CheckSpec) -> tuple[str, str]:
    plain = isinstance(check.value, str) and check.value == check.value.strip() and not check.model_extra
    if plain and check.type in CHECK_TYPES:
        return check.type, check.value
    return _AS_JSON, check.model_dump_json()
