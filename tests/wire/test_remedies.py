import json
import time

import pytest

from dispatch.wire.errors import Remedy, error_from_response

QUOTA = "You exceeded your current quota, please check your plan and billing details."
NOON = "Sat, 02 Jan 2027 12:00:00 GMT"


def error(status, message="", /, headers=None, **fields):
    body = json.dumps({"error": {"message": message, **fields}}).encode()
    return error_from_response(status, headers or {}, body)


@pytest.mark.parametrize(
    ("status", "message", "fields", "remedy"),
    [
        (400, "Your credit balance is too low to access the API.", {}, Remedy.PAUSE_PROVIDER),
        (400, "API key not valid. Please pass a valid API key.", {}, Remedy.PAUSE_PROVIDER),
        (402, "", {}, Remedy.PAUSE_PROVIDER),
        (429, QUOTA, {"type": "insufficient_quota"}, Remedy.PAUSE_PROVIDER),
        (429, "", {"code": "project_spend_limit_exceeded"}, Remedy.PAUSE_PROVIDER),
        (429, QUOTA, {"status": "RESOURCE_EXHAUSTED"}, Remedy.WAIT),
        (429, "Rate limit reached", {}, Remedy.WAIT),
        (402, "", {"metadata": {"reason": "in_flight_budget_exhausted"}}, Remedy.WAIT),
        (503, "Overloaded, retry after 3s", {}, Remedy.WAIT),
        (408, "", {}, Remedy.RETRY),
        (529, "Overloaded", {}, Remedy.RETRY),
        (400, "This model's maximum context length is 8192 tokens.", {}, Remedy.OTHER_MODEL),
        (429, "Request too large for this model on tokens per min", {}, Remedy.OTHER_MODEL),
        (429, "Rate limit exceeded: free-models-per-day", {}, Remedy.OTHER_MODEL),
        (401, "", {"metadata": {"provider_name": "Upstream"}}, Remedy.OTHER_MODEL),
        (403, "Input was flagged", {}, Remedy.OTHER_MODEL),
        (400, "temperature must be at most 2", {}, Remedy.GIVE_UP),
        (400, "The role 'insufficient_quota' is wrong", {}, Remedy.GIVE_UP),
        (400, "Unknown parameter: out of credit", {}, Remedy.GIVE_UP),
    ],
)
def test_an_error_says_what_to_do(status, message, fields, remedy):
    assert error(status, message, **fields).remedy == remedy


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "2"}, 2),
        ({"retry-after": "10800"}, 10800),
        ({"retry-after": "1", "retry-after-ms": "250"}, 0.25),
        ({"retry-after": "Sat, 02 Jan 2027 12:00:30 GMT", "date": NOON}, 30),
        ({"retry-after": "Thu, 01 Jan 1970 00:00:30 GMT"}, 0),
        ({"x-ratelimit-reset-requests": "150ms", "x-ratelimit-reset-tokens": "1m30s"}, 90),
        ({"x-ratelimit-reset-tokens": "1m", "x-ratelimit-remaining-tokens": "900"}, None),
        ({"retry-after": "nan"}, None),
        ({"retry-after": "-5"}, None),
        ({}, None),
    ],
)
def test_a_wait_is_read_in_every_form(headers, seconds):
    assert error(429, headers=headers).retry_after == seconds


def test_a_reset_may_be_a_moment_in_milliseconds():
    reset = str(int(time.time() + 3600) * 1000)
    assert error(429, headers={"x-ratelimit-reset": reset}).retry_after == pytest.approx(3600, abs=60)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b'[{"error": {"message": "In an array"}}]', "HTTP 500: In an array"),
        (b'{"error": "A string"}', "HTTP 500: A string"),
        (b'{"detail": "Detail"}', "HTTP 500: Detail"),
        (b"<html>Bad gateway</html>", "HTTP 500"),
        (b"plain\x1b\x00\ntext about sk-ab****yz", "HTTP 500: plain text about [key]"),
    ],
)
def test_any_body_becomes_one_safe_line(body, message):
    assert error_from_response(500, {}, body).scrubbed("x").message == message
