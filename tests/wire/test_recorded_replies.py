"""Replies that real providers sent, which are kept outside the project."""

import hashlib
import json
import random
from decimal import Decimal
from pathlib import Path

import pytest

from dispatch.wire.errors import Remedy, error_from_response
from router.money import to_nanos
from tests.wire.entries import read

FOLDER = Path(__file__).resolve().parents[3] / "shared" / "wire"
if not FOLDER.is_dir():
    pytest.skip("The recorded replies in ../shared/wire are absent.", allow_module_level=True)
EXPECTED = json.loads((FOLDER / "expected.json").read_bytes())


def recordings(*kinds):
    return [name for name, expected in EXPECTED.items() if expected["kind"] in kinds]


@pytest.mark.parametrize("name", recordings("stream", "completion"))
def test_a_recorded_reply_reads_the_same_however_it_is_split(name):
    data, expected = (FOLDER / name).read_bytes(), EXPECTED[name]
    cuts = sorted(random.Random(name).sample(range(len(data)), 40))
    for edges in ([0], [0, *cuts], range(len(data))):
        reply = read(*(data[start:end] for start, end in zip(edges, [*edges[1:], None], strict=True)))
        assert hashlib.sha256(reply.text.encode()).hexdigest() == expected["text_sha256"]
        assert len(reply.reasoning) == expected["reasoning_length"]
        assert reply.tool_calls == [(c["id"], c["name"], c["arguments"]) for c in expected["tool_calls"]]
        assert reply.finish_reason == expected["finish_reason"]
        assert reply.done == (expected.get("saw_done", False) and not expected["error"])
        assert (reply.error() and reply.error().message) == (expected["error"] or {}).get("message")
        assert_usage(reply.usage, expected)


def assert_usage(usage, expected):
    tokens = usage.tokens
    assert tokens.input + tokens.cache_read + tokens.cache_write == expected["input_tokens"]
    assert tokens.cache_read == (expected["cached_tokens"] or 0)
    uncached = expected["input_tokens"] - tokens.cache_read
    assert tokens.cache_write == min(expected["cache_write_tokens"] or 0, uncached)
    assert tokens.output == expected["billable_output_tokens"]
    thinking = expected["reasoning_tokens"] or tokens.output - expected["output_tokens"]
    assert tokens.reasoning == min(thinking, tokens.output)
    assert json.loads(usage.raw)["total_tokens"] == expected["total_tokens"]
    if expected["reported_cost"] is None:
        assert usage.reported_cost is None
    else:
        upstream = expected["upstream_cost"] if expected["is_byok"] else 0
        assert usage.reported_cost == to_nanos(Decimal(expected["reported_cost"]) + Decimal(upstream))


@pytest.mark.parametrize("name", recordings("error"))
def test_a_recorded_error_gets_its_remedy(name):
    expected = EXPECTED[name]
    error = error_from_response(expected["http_status"], {}, (FOLDER / name).read_bytes())
    remedies = {400: Remedy.GIVE_UP, 401: Remedy.PAUSE_PROVIDER, 404: Remedy.OTHER_MODEL, 429: Remedy.WAIT}
    another_could_serve = "context" in name or "tool-choice" in name
    assert error.remedy == (Remedy.OTHER_MODEL if another_could_serve else remedies[error.status])
    assert expected["error"]["message"] in error.message
    assert error.code == str(expected["error"]["code"] or expected["error"]["type"])
