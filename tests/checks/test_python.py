import pytest

from dispatch import sandbox
from tests.checks.checking import check

DOUBLES = "assert double(2) == 4\nassert double(-3) == -6"


@pytest.fixture(autouse=True)
async def _short_limit(monkeypatch):
    monkeypatch.setattr(sandbox, "CPU_SECONDS", 0.3)
    yield
    await sandbox.close_sandbox()


@pytest.mark.parametrize(
    "answer",
    [
        "def double(n):\n    return n * 2",
        "Sure:\n```python\ndef double(n):\n    return n * 2\n```\nIt prints:\n```\n>>> 4\n```",
        "1. Define it:\n   ```py\n   double = lambda n: n + n\n   ```",
        "```python\ndef double(n): return n * 2\n```\nUse:\n```python\nprint(double(your_number))\n```",
        "```python\ndef double(n): return n * 2\nn = int(input())\nprint(double(n))\n```",
        "```python\ndef double(n): return n * 2\nif __name__ == '__main__':\n    double = None\n```",
        "```python\ndef double(n): return T[n]\nT = {}\nfor i in range(-5, 5):\n    T[i] = 2 * i\n```",
        "```python\ndef double(n): return n\n```\nOops:\n```python\ndef double(n): return 2 * n\n```",
    ],
)
async def test_right_code_passes_whatever_surrounds_it(answer):
    result = await check(answer, "python", DOUBLES)
    assert result.passed is True, result.detail


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("def double(n): return n * n", "assert double(-3) == -6"),
        ("def twice(n): return n * 2", "NameError"),
        ("def double(n): return n.twice()", "AttributeError"),
        ("def double(n): raise NotImplementedError", "NotImplementedError"),
        ("def double(n): raise SystemExit", "SystemExit"),
        ("def double(n):\n    while True: pass", "TimeoutError"),
        ("def double(n): return 'x' * 10**10", "MemoryError"),
        ("```python\ndef double(n:\n```", "no valid Python"),
        ("I would multiply it by two.", "no valid Python"),
    ],
)
async def test_wrong_code_fails_with_the_cause(answer, cause):
    result = await check(answer, "python", DOUBLES)
    assert result.passed is False
    assert cause in result.detail


@pytest.mark.parametrize(
    "answer",
    [
        "import numpy\ndef double(n): return int(numpy.multiply(n, 2))",
        "def twice(n):\n    yield n\n    yield n\ndef double(n): return sum(twice(n))",
        "def double(n): return n * len(bytearray(2))",
        "def double(n): return n * int.from_bytes(b'\\x02')",
        "class N:\n    def __lt__(self, o): return True\ndef double(n): return n * (1 + (N() < N()))",
        "def double(n): return next(2 * x for x in [n])",
    ],
)
async def test_right_code_that_the_sandbox_cannot_run_is_neither_pass_nor_fail(answer):
    assert (await check(answer, "python", DOUBLES)).passed is None


async def test_assertions_can_be_about_the_text_or_its_json():
    assert (await check("one two", "python", "assert len(answer.split()) == 2")).passed is True
    assert (await check("one", "python", "assert len(answer.split()) == 2")).passed is False
    assert (await check("Here: [1, 2]", "python", "assert sum(data) == 3")).passed is True
    assert (await check("question", "python", "assert answer in question")).passed is True


async def test_assertions_that_hang_by_themselves_say_nothing_of_the_answer():
    assert (await check("x", "python", "while True: pass\nassert answer")).passed is None
