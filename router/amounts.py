"""Amounts of money as people type them: read right or refused, never misread."""

import re
import unicodedata
from decimal import Decimal
from typing import Annotated

from pydantic import BeforeValidator, PlainSerializer, WithJsonSchema

from router.errors import BadInput

LARGEST = Decimal(10**8)
_MOST_PLACES = 30
_MARKS = {"$": "USD", "US$": "USD", "USD": "USD", "¥": "CNY", "CNY": "CNY", "RMB": "CNY", "元": "CNY"}
_MARK = "|".join(map(re.escape, _MARKS))
_MARKED = re.compile(rf"({_MARK})? ?(.*?) ?({_MARK})?", re.DOTALL)
_PLAIN = re.compile(r"(\d+\.?\d*|\.\d+)(E[+-]?\d{1,3})?", re.ASCII)
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2},\d{3}", re.ASCII)
_DECIMAL_COMMA = re.compile(r"\d+,\d+|[1-9]\d{0,2}(\.\d{3})+,\d+", re.ASCII)
_GROUPED = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?", re.ASCII)


class BadAmount(BadInput, ValueError):
    """Also a ValueError, so that pydantic reports it under the field's path."""


def parse_amount(value: object, *, currency: str | None = "USD", field: str = "") -> Decimal:
    """Reads `0.15`, `0,15`, `$0.15` or `1,200.50`. A currency mark must agree with `currency`."""
    if isinstance(value, bool) or not isinstance(value, str | int | float | Decimal):
        raise BadAmount("must be a number, such as 0.15", field=field)
    amount = _read(value, currency, field) if isinstance(value, str) else _exact(value)
    if not amount.is_finite() or amount > LARGEST:
        raise BadAmount(f"must be a number no larger than {LARGEST:,}", field=field)
    if amount < 0:
        raise BadAmount("must not be negative", field=field)
    if int(amount.as_tuple().exponent) < -_MOST_PLACES:
        raise BadAmount(f"has more than {_MOST_PLACES} decimal places", field=field)
    return Decimal(amount_text(amount)) if amount else Decimal(0)


def amount_text(amount: Decimal) -> str:
    """Every digit, with no exponent and no trailing zeros."""
    text = f"{amount:f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _exact(number: int | float | Decimal) -> Decimal:
    return Decimal(repr(number) if isinstance(number, float) else number)


def _read(typed: str, currency: str | None, field: str) -> Decimal:
    typed = typed.strip()
    shown = repr(typed[:40])
    # NFKC turns full-width digits and marks into ASCII, but would also turn 10² into 102.
    text = "".join(
        c if unicodedata.category(c) == "No" else unicodedata.normalize("NFKC", c) for c in typed[:81]
    )
    parts = _MARKED.fullmatch(text.upper())
    if parts is None or len(typed) > 80:
        raise BadAmount(f"{shown} is too long to be an amount", field=field)
    before, number, after = parts.groups()
    for mark in filter(None, (before, after)):
        if _MARKS[mark] != currency:
            fix = f"this amount is in {currency}" if currency else "write the number alone"
            raise BadAmount(f"{shown} is marked as {_MARKS[mark]}, but {fix}", field=field)
    if _AMBIGUOUS.fullmatch(number):
        either = f"{number.replace(',', '')} or {number.replace(',', '.')}"
        raise BadAmount(f"{shown} could mean {either}; write one of those", field=field)
    if _DECIMAL_COMMA.fullmatch(number):
        number = number.replace(".", "").replace(",", ".")
    elif _GROUPED.fullmatch(number):
        number = number.replace(",", "")
    if not _PLAIN.fullmatch(number.removeprefix("-")):
        raise BadAmount(f"{shown} is not an amount; write a number such as 0.15", field=field)
    return Decimal(number)


def _parse_usd(value: object) -> Decimal:
    return parse_amount(value)


# A Decimal that was already read, as JSON shows it.
ExactAmount = Annotated[
    Decimal,
    PlainSerializer(amount_text, return_type=str, when_used="json"),
    WithJsonSchema({"type": ["string", "number"], "minimum": 0, "examples": ["0.15"]}, mode="validation"),
]
Amount = Annotated[ExactAmount, BeforeValidator(_parse_usd)]
