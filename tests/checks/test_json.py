import http.server
import threading

import pytest
from pydantic import ValidationError

from dispatch.checks.run import extract_json
from dispatch.checks.spec import CheckSpec
from tests.checks.checking import check

SCHEMA = {
    "type": "object",
    "properties": {"mood": {"$ref": "#/$defs/mood"}, "day": {"type": "string", "format": "date"}},
    "required": ["mood"],
    "$defs": {"mood": {"enum": ["good", "bad"]}},
}


@pytest.mark.parametrize(
    "answer",
    [
        '{"mood": "good"}',
        'Here it is:\n```json\n{"mood": "good"}\n```\nAnything else?',
        '```json {"mood": "good"}```',
        'By [1] and {the rule}, it is {"mood": "good"}.',
        '<think>{"mood": "bad", "why": "unsure"}</think>{"mood": "good"}',
        'Draft:\n```\n{"mood": "bad"}\n```\nFinal:\n```\n{"mood": "good"}\n```',
    ],
)
async def test_json_is_found_inside_prose_and_fences(answer):
    assert extract_json(answer) == {"mood": "good"}
    assert (await check(answer, "json_schema", SCHEMA)).passed is True


@pytest.mark.parametrize(
    "answer",
    ["good", '{"all": [{"mood": "good"}, {"mo', "{'mood': 'good'}", '{"mood": NaN}', "[" * 50_000],
    ids=["prose", "cut short", "single quotes", "NaN", "bottomless"],
)
async def test_broken_json_fails(answer):
    assert extract_json(answer) is None
    assert (await check(answer, "json_schema", SCHEMA)).detail == "The answer holds no valid JSON."


@pytest.mark.parametrize(
    ("answer", "cause"),
    [('{"mood": "meh"}', "mood: "), ("{}", "required"), ('{"mood": "bad", "day": "Monday"}', "day: ")],
)
async def test_a_failure_names_the_field(answer, cause):
    result = await check(answer, "json_schema", SCHEMA)
    assert result.passed is False
    assert cause in result.detail


async def test_a_pattern_that_would_backtrack_for_years_finishes():
    assert (await check(f'"{"a" * 5000}!"', "json_schema", {"pattern": "^(a+)+$"})).passed is False


async def test_a_schema_may_refer_to_itself():
    tree = {"type": "array", "items": {"$ref": "#"}}
    assert (await check("[[], [[]]]", "json_schema", tree)).passed is True
    assert (await check("[[], [[1]]]", "json_schema", tree)).passed is False


def test_a_reference_to_elsewhere_is_refused_and_never_fetched(tmp_path):
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    (tmp_path / "schema.json").write_text("{}")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            for address in (f"http://127.0.0.1:{server.server_port}/s", (tmp_path / "schema.json").as_uri()):
                with pytest.raises(ValidationError, match="must point inside"):
                    CheckSpec(type="json_schema", value={"$ref": address})
        finally:
            server.shutdown()
    assert requests == []


def test_references_that_double_at_every_level_are_refused():
    levels = {f"n{n}": {"allOf": [{"$ref": f"#/$defs/n{n + 1}"}] * 2} for n in range(40)}
    with pytest.raises(ValidationError, match="too large"):
        CheckSpec(type="json_schema", value={"$ref": "#/$defs/n0", "$defs": {**levels, "n40": {}}})
