"""The `number` check."""

from decimal import Decimal
from functools import cached_property
from typing import Self

from pydantic import Field, model_validator

from dispatch.checks.check import PASSED, Check, CheckResult, quoted
from dispatch.checks.quantities import Conclusion, Quantity, conclusions, lone_quantity, quantities

# So that 0.30000000000000004 is 0.3. Whole numbers are compared exactly, however long.
_FLOAT_ERROR = Decimal("1e-12")


class Number(Check):
    value: str = Field(max_length=200)
    tolerance: Decimal = Field(Decimal(0), ge=0, lt=Decimal("1e200"))
    relative_tolerance: Decimal = Field(Decimal(0), ge=0, lt=1)
    anywhere: bool = False

    @cached_property
    def _wanted(self) -> Quantity:
        if wanted := lone_quantity(self.value):
            return wanted
        raise ValueError(f"value: {quoted(self.value)} is not a number")

    @model_validator(mode="after")
    def _is_a_number(self) -> Self:
        _ = self._wanted
        return self

    def verify(self, answer: str) -> CheckResult:
        if lone := lone_quantity(answer):
            stated = [Conclusion([lone])]
        else:
            stated = [Conclusion(quantities(answer))] if self.anywhere else list(conclusions(answer))
        for found, hedged in stated:
            if found and (all if hedged else any)(map(self._matches, found)):
                return PASSED
        given = ", ".join(quantity.text for quantity in stated[0].quantities[:10]) if stated else ""
        return CheckResult(False, f"Expected {self.value}; the answer gives {given[:200] or 'no number'}.")

    def _matches(self, given: Quantity) -> bool:
        wanted = self._wanted
        # Where either side names no unit, 50 and 50% may mean the same.
        if not (wanted.has_unit and given.has_unit) and self._near(given.face, wanted.face):
            return True
        # The tolerance is in the unit that the value is written in.
        scale = wanted.face / wanted.value if wanted.value else 1
        return self._near(given.value * scale if scale != 1 else given.value, wanted.face)

    def _near(self, given: Decimal, wanted: Decimal) -> bool:
        whole = given == given.to_integral_value() and wanted == wanted.to_integral_value()
        share = max(self.relative_tolerance, Decimal(0) if whole else _FLOAT_ERROR)
        return abs(given - wanted) <= max(self.tolerance, share * abs(wanted))
