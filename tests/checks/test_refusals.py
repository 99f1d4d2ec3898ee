import pytest
from pydantic import ValidationError

from dispatch.checks.spec import CheckSpec


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"type": "contain", "value": "a"}, "the types are contains, equals"),
        ({"type": "contains"}, "value: Field required"),
        ({"type": "contains", "value": " "}, "must not be blank"),
        ({"type": "contains", "value": []}, "at least 1"),
        ({"type": "contains", "value": "\ud800"}, "plain JSON"),
        ({"type": "contains", "value": "a" * 300_000}, "at most 200,000 bytes"),
        ({"type": "equals", "value": "a", "exatc": True}, "exatc"),
        ({"type": "number", "value": "many"}, "is not a number"),
        ({"type": "number", "value": float("nan")}, "value"),
        ({"type": "number", "value": 1, "tolerance": -1}, "tolerance"),
        ({"type": "regex", "value": "(a"}, "missing )"),
        ({"type": "regex", "value": "a(?=b)"}, "no lookaround"),
        ({"type": "script", "value": "klingon"}, "unknown script"),
        ({"type": "json_schema", "value": {"type": "text"}}, "json_schema check"),
        ({"type": "json_schema", "value": {"$ref": "#/$defs/absent"}}, "absent"),
        ({"type": "python", "value": "assert ("}, "line 1"),
        ({"type": "python", "value": "len(answer) > 3"}, "could never fail"),
        ({"type": "all", "value": [{"type": "regex", "value": "("}]}, "regex check"),
        ({"type": "rubric", "value": " "}, "must not be blank"),
    ],
)
def test_a_bad_check_is_refused_with_its_cause(document, cause):
    with pytest.raises(ValidationError) as refusal:
        CheckSpec.model_validate(document)
    assert cause in refusal.value.errors()[0]["msg"]


def test_equal_checks_are_compiled_once():
    first, second = (CheckSpec(type="regex", value="a+") for _ in range(2))
    assert first.compile() is second.compile()
