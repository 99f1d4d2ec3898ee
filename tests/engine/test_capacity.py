"""The limit on calls at once, against providers with a true limit and with scattered refusals."""

import random

import pytest

from dispatch.engine.capacity import Capacity


def rounds(capacity, refuses, how_many):
    """Each round sends as many calls as the limit allows. Gives the limit and the refusals of each."""
    history = []
    for _ in range(how_many):
        outcomes = sorted((refuses(place) for place in range(capacity.limit)), key=lambda _: random.random())
        history.append((capacity.limit, sum(outcomes)))
        for refused in outcomes:
            capacity.refused() if refused else capacity.answered(wanted_more=True)
    return history


@pytest.fixture(autouse=True)
def seeded():
    random.seed(0)


@pytest.mark.parametrize("true_limit", [1, 6, 50, 400])
def test_it_settles_at_a_true_limit_and_seldom_probes_past_it(true_limit):
    settled = rounds(Capacity(None), lambda place: place >= true_limit, 300)[100:]
    assert all(0.9 * true_limit - 1 <= limit <= true_limit + 1 for limit, _ in settled)
    assert sum(refusals for _, refusals in settled) < len(settled) / 4


def test_scattered_refusals_do_not_strangle_it():
    settled = rounds(Capacity(None), lambda _: random.random() < 0.02, 1_000)[200:]
    assert sum(limit for limit, _ in settled) / len(settled) > 15


def test_it_climbs_again_when_the_provider_has_more_room():
    capacity = Capacity(None)
    rounds(capacity, lambda place: place >= 5, 100)
    rounds(capacity, lambda place: place >= 40, 150)
    assert capacity.limit >= 39
