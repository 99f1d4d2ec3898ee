import json

import pytest

from dispatch.wire.usage import read_usage
from tests.support.provider import usage

NET_CACHE = {"cache_read_input_tokens": 500, "cache_creation_input_tokens": 300}


def parsed(reported):
    return read_usage(json.dumps(reported).encode())


@pytest.mark.parametrize(
    "reported",
    [
        usage(2000, 7, cached=500, written=300),
        usage(2000, 7, cached=500, written=300, **NET_CACHE),
        usage(1200, 7, cached=500, written=300, total_tokens=2007),
        usage(1200, 7, **NET_CACHE),
        {"input_tokens": 1200, "output_tokens": 7, **NET_CACHE},
    ],
)
def test_gross_and_net_counts_give_the_same_buckets(reported):
    assert parsed(reported).tokens == (1200, 500, 300, 7, 0)


def test_deepseeks_cache_hits_are_part_of_the_prompt():
    assert parsed(usage(10_000, 500, prompt_cache_hit_tokens=8000)).tokens == (2000, 8000, 0, 500, 0)


def test_tokens_counted_as_both_read_and_written_are_billed_once():
    assert parsed(usage(100, 1, cached=90, written=90)).tokens == (0, 90, 10, 1, 0)


@pytest.mark.parametrize(
    "reported",
    [
        usage(300, 1500, reasoning=500),
        usage(300, 1000, reasoning=500, total_tokens=1800),
        usage(300, 1000, total_tokens=1800),
    ],
)
def test_thinking_is_counted_once_whether_inside_or_outside_the_completion(reported):
    assert parsed(reported).tokens == (300, 0, 0, 1500, 500)


def test_zeros_are_counts():
    assert parsed(usage(0, 0, cost=0))[:2] == ((0, 0, 0, 0, 0), 0)


@pytest.mark.parametrize("reported", [{}, [], {"prompt_tokens": 5}, usage(-1, 5), usage(5, 10**30)])
def test_missing_or_senseless_counts_are_no_usage(reported):
    assert parsed(reported) is None


@pytest.mark.parametrize(
    ("fields", "nanos"),
    [
        ({"cost": 0.002, "cost_details": {"upstream_inference_cost": 0.002}}, 2_000_000),
        ({"cost": 0.0001, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.002}}, 2_100_000),
        ({"cost": 0, "is_byok": True}, None),
        ({"cost": -1}, None),
        ({"cost": 1e300}, None),
        ({"cost": {"total_cost": 1}}, None),
    ],
)
def test_a_reported_cost_is_taken_only_when_it_is_the_whole_cost(fields, nanos):
    assert parsed(usage(5, 5, **fields)).reported_cost == nanos
