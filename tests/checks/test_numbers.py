import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dispatch.checks.spec import CheckSpec
from tests.checks.checking import check


@pytest.mark.parametrize(
    ("value", "answer"),
    [
        (391, "391"),
        (391, "391."),
        (391, "**391**"),
        (391, "391.00"),
        (391, "17 × 23 = 391"),
        (391, "The product of 17 and 23 is 391."),
        (391, "答案是３９１。"),
        (391, "17乘以23等于391"),
        (391, "<think>392? No.</think>391"),
        (391, "391\n\nThat is 17 × 20 = 340 plus 17 × 3 = 51."),
        (391, "It is **391**.\n\nYou can check by dividing by 23 to get 17."),
        (391, "1. 17 × 20 = 340\n2. 17 × 3 = 51\n3. 340 + 51 = 391"),
        (391, "**Final answer:**\n391\n\nI checked it 2 times."),
        (391, "The answer is 391 (340 + 51)."),
        (391, r"So \(17 \times 23 = \boxed{391}\), in 2 steps."),
        (391, "```\n391\n```"),
        (391, '{"result": 391}'),
        (1000, "About 1,000 people."),
        (1000, r"$\boxed{1{,}000}$"),
        ("1,000", "1e3"),
        (0.05, "The ball costs $0.05."),
        (0.05, r"The ball costs \$0.05."),
        (0.05, "5 cents"),
        (0.05, "Five cents."),
        (0.05, "It costs 5 cents, not 10 cents."),
        (0.05, "$0.05, or 5 cents"),
        (0.05, "The ball costs $0.05 and the bat costs $1.05."),
        (0.05, "The ball costs 5 cents. The bat then costs $1.05."),
        (5, "5 cents"),
        ("5 cents", "$.05"),
        (0.25, "25%"),
        ("25%", "0.25"),
        (0.75, r"\frac{3}{4}"),
        (0.3, "0.30000000000000004"),
        (-7, "It falls to −7 degrees."),
        (7, "10-3=7"),
        (-5, "-$5"),
        (1_200_000, "1.2 million"),
        (30_000, "3万"),
        (6.02e23, "6.02 × 10^23"),
        (42, "Forty-two."),
        (12, "The area is 12 m²."),
        (5, "5kg"),
        (391, "The result is 340. Adding 51 gives 391."),
    ],
)
async def test_a_right_number_passes_however_it_is_written(value, answer):
    result = await check(answer, "number", value)
    assert result.passed is True, result.detail


@pytest.mark.parametrize(
    ("value", "answer"),
    [
        (391, "3910"),
        (391, "1391"),
        (391, "391.5"),
        (391, "0.391"),
        (391, "1,391"),
        (391, "-391"),
        (391, "391 million"),
        (391, "It is not 391 but 381."),
        (391, "Either 391 or 392."),
        (391, "389, 390, 391, 392, 393"),
        (391, "It is 391. Wait, that is wrong. It is 381."),
        (391, "<think>391</think>381"),
        (391, "<think>It is 391"),
        (391, "391 + 10 = 401"),
        (391, "I had 391 at first.\nAnswer: 401"),
        (391, "I don't know."),
        (0.05, "The ball costs 10 cents."),
        (0.05, "$5"),
        ("5 cents", "$5"),
        (5, "Tom has 5 apples. He buys 2. So he has 7."),
        (9.9, "9.11 is larger than 9.9."),
        (1, "I can't tell which one."),
        (22, "2²"),
        (2, "H2O"),
        (3, "3/4"),
        (1, "1. Add them up.\n2. That makes 9."),
        (1, "One of them is 7."),
        (10**40 + 1, str(10**40)),
    ],
)
async def test_a_wrong_number_fails_however_like_the_right_one_it_looks(value, answer):
    assert (await check(answer, "number", value)).passed is False


@pytest.mark.parametrize(
    ("value", "tolerance", "near", "far"),
    [
        (3.14, {"tolerance": 0.01}, "3.15", "3.151"),
        (200, {"relativeTolerance": 0.05}, "190", "189"),
        ("50%", {"tolerance": 1}, "0.51", "0.52"),
        (0.5, {"tolerance": 0.01}, "51%", "52%"),
    ],
)
async def test_a_tolerance_includes_its_edge_and_no_more(value, tolerance, near, far):
    assert (await check(near, "number", value, **tolerance)).passed is True
    assert (await check(far, "number", value, **tolerance)).passed is False


async def test_anywhere_accepts_a_number_from_the_working():
    assert (await check("391 + 10 = 401", "number", 391, anywhere=True)).passed is True


async def test_other_work_goes_on_while_a_long_answer_is_read():
    checking = asyncio.create_task(check("1 " * 10_000 + "391", "number", 391, anywhere=True))
    await asyncio.sleep(0)
    assert not checking.done()
    assert (await checking).passed is True


async def test_a_failure_says_what_was_read():
    assert (await check("17 × 23 = 381", "number", 391)).detail == "Expected 391; the answer gives 381."


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.integers(-(10**15), 10**15), st.sampled_from(["{}", "{:,}", "It is {:,}.", "共{}个", "x = **{}**"]))
def test_an_integer_matches_itself_and_not_its_neighbour(number, form):
    compiled = CheckSpec(type="number", value=number).compile()
    assert compiled.verify(form.format(number)).passed is True
    assert compiled.verify(form.format(number + 1)).passed is False
