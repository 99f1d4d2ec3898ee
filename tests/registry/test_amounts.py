from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from router.amounts import parse_amount
from router.errors import BadInput


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *[
            (each, "0.15")
            for each in ("0.15", "0,15", "$0.15", " $ 0,15 ", "0.15 USD", ".15", "０．１５", 0.15)
        ],
        ("0,150", "0.15"),
        ("1,200.50", "1200.5"),
        ("1.200,50", "1200.5"),
        ("1,200,000", "1200000"),
        ("1.5e-7", "0.00000015"),
        (3, "3"),
        ("-0", "0"),
    ],
)
def test_an_amount_is_read_as_it_was_meant(typed, meant):
    assert parse_amount(typed) == Decimal(meant)


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "1,500",
        "-1",
        "¥2",
        "€2",
        "15¢",
        "1 5",
        "1_0",
        "10²",
        "1,2,3",
        "NaN",
        "1e999",
        "1e-999",
        "2k",
        "9" * 500,
        True,
        None,
        [1],
        float("nan"),
        float("inf"),
        10**400,
    ],
    ids=lambda typed: repr(typed)[:12],
)
def test_what_could_be_misread_is_refused_with_its_field(typed):
    with pytest.raises(BadInput, match=r"^budget: "):
        parse_amount(typed, field="budget")


def test_an_ambiguous_amount_is_told_both_readings():
    with pytest.raises(BadInput, match=r"1500 or 1\.500"):
        parse_amount("1,500")


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("0123456789.,$ -e", max_size=10))
def test_any_text_gives_an_amount_in_range_or_a_refusal(typed):
    try:
        amount = parse_amount(typed)
    except BadInput:
        return
    assert 0 <= amount <= 10**8
    assert parse_amount(f"{amount:f}") == amount
