"""Quotes follow the tokens that answers really took, but only as far as those say anything."""

import pytest

from router.policy.events import Finished
from tests.policy.world import World, demand, poems, sums

ESSAYS = [demand(f"Write an essay on the history of {topic}.") for topic in ("tea", "printing", "canals")]


def quote(world, tasks):
    return sum(choice.expected_cost for choice in world.plan(tasks, force="medium").choices)


def answered(tasks, output_tokens):
    world = World()
    for choice in world.plan(tasks, force="medium").choices:
        world.finish(choice, output_tokens)
    return world


def test_short_answers_lower_the_quote_for_like_prompts_only():
    world = answered(sums(100), 2)
    assert quote(world, sums(120)[100:]) < quote(World(), sums(20)) / 10
    assert quote(world, ESSAYS) > 0.9 * quote(World(), ESSAYS)


def test_long_answers_raise_every_quote():
    assert quote(answered(sums(100), 3_000), ESSAYS) > 2 * quote(World(), ESSAYS)


@pytest.mark.parametrize(("huge", "least", "most"), [(1, 0.9, 1.3), (20, 10, 1_000)])
def test_huge_counts_are_believed_only_when_several_answers_show_them(huge, least, most):
    world = answered(poems(40), 500)
    before = quote(world, poems(10))
    for number, choice in enumerate(world.plan(poems(40), force="medium").choices):
        read = 1_000_000 if number < huge else choice.context.input_tokens
        world.apply(Finished(1_000 + number, choice.model, choice.context, 1, True, read, 500))
    assert least < quote(world, poems(10)) / before < most


@pytest.mark.parametrize(
    ("prompt", "tokens"),
    [
        ("Write a 2,000-word essay on tea.", 2_600),
        ("Write a short story of 100 words.", 130),
        ("写一篇800字的作文", 1_040),
        ("Write an essay on 1984.", 500),
    ],
)
def test_a_length_that_is_asked_for_is_quoted(prompt, tokens):
    assert World().plan([demand(prompt)]).choices[0].expected_output_tokens == pytest.approx(tokens, abs=1)
