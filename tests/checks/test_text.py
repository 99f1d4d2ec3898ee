import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dispatch.checks.spec import CheckSpec
from tests.checks.checking import check


@pytest.mark.parametrize(
    ("value", "answer", "passed"),
    [
        ("Paris", "The capital is **paris**.", True),
        ("New York", "new\nyork", True),
        ("don't", "I don’t", True),
        ("apple", "Three apples", True),
        ("北京", "首都是北京市", True),
        ("Paris", "首都是Paris。", True),
        ("391", "３９１。", True),
        (391, "It is 391.0", True),
        ("1000", "1,000", True),
        ("0.05", "5 cents", True),
        ("2", "1,2,3", True),
        ("7", "task-7", True),
        ("B", "(B) is right", True),
        ("A", "A is right", True),
        ("B", "b", True),
        ("```", "```\nx\n```", True),
        (True, "True.", True),
        ("391", "3910", False),
        ("391", "391.5", False),
        ("391", "1,391", False),
        ("391", "-391", False),
        ("007", "7", False),
        ("valid", "invalid", False),
        ("no", "I do not know", False),
        ("A", "A good guess is C, a prime.", False),
        ("Paris", "<think>Paris?</think>Lyon", False),
        ("Paris", "Paris?</think>Lyon", False),
        ("Paris", "Paris, in <think> and </think> tags", True),
    ],
)
async def test_contains_finds_whole_words_and_numbers(value, answer, passed):
    assert (await check(answer, "contains", value)).passed is passed


@pytest.mark.parametrize(
    ("match", "passes"),
    [("all", [True, False, False]), ("any", [True, True, False]), ("none", [False, False, True])],
)
async def test_contains_takes_several_values(match, passes):
    answers = ["red and blue", "red", "green"]
    assert [(await check(a, "contains", ["red", "blue"], match=match)).passed for a in answers] == passes


async def test_exact_compares_characters():
    assert (await check("invalid", "contains", "valid", exact=True)).passed is True
    assert (await check("Valid", "contains", "valid", exact=True)).passed is False
    assert (await check("yes.", "equals", "yes", exact=True)).passed is False


@pytest.mark.parametrize(
    ("value", "answer", "passed"),
    [
        ("positive", "Positive.", True),
        ("positive", '**"Positive."**', True),
        ("positive", "```text\npositive\n```", True),
        ("positive", "It praises the food.\n\n**Answer:** positive", True),
        ("正面", "正面。", True),
        (["yes", "y"], "Y", True),
        (1000, "1,000.", True),
        ("positive", "not positive", False),
        ("positive", "positive or negative", False),
        ("B", "(B)", True),
        ("yes", "## Yes", True),
        ("C", "C++", False),
        ("5", ".5", False),
        ("...", "!", False),
    ],
)
async def test_equals_ignores_dressing_only(value, answer, passed):
    assert (await check(answer, "equals", value)).passed is passed


async def test_a_regex_is_sought_in_the_answer_or_its_code_block():
    assert (await check("```\n2027-01-02\n```", "regex", r"^\d{4}-\d\d-\d\d$")).passed is True
    assert (await check("On 2027-01-02", "regex", r"^\d{4}-\d\d-\d\d$")).passed is False
    assert (await check("YES", "regex", "yes")).passed is False
    assert (await check("YES", "regex", "yes", ignoreCase=True)).passed is True
    assert (await check("好", "regex", r"[\u4e00-\u9fff]")).passed is True


async def test_a_pattern_that_would_backtrack_for_years_finishes():
    assert (await check("a" * 5000 + "!", "regex", "^(a+)+$")).passed is False


@pytest.mark.parametrize(
    ("script", "answer", "passed"),
    [
        ("CJK", "今天天气很好。", True),
        ("cjk", "我们使用 Python 和 Django 开发。", True),
        ("cjk", "见下：\n```python\nprint('a long line of English words')\n```", True),
        ("japanese", "コーヒーをください", True),
        ("cyrillic", "Привет, мир", True),
        ("latin", "Ça va très bien", True),
        ("cjk", "The Chinese word for hello is 你好.", False),
        ("chinese", "안녕하세요", False),
        ("cjk", "12345", False),
    ],
)
async def test_script_asks_what_most_of_the_prose_is_written_in(script, answer, passed):
    assert (await check(answer, "script", script)).passed is passed


FRAGMENTS = st.sampled_from(
    [*'019,.-/e$%*`{}[]"\\\n =(）３²\0', "```", "answer:", r"\boxed{", "cents", "ſix", "İ"]
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(FRAGMENTS | st.text(max_size=3), max_size=25).map("".join))
def test_any_text_gets_a_verdict(answer):
    values = {
        "contains": "19",
        "equals": "19",
        "number": 19,
        "regex": "a",
        "script": "cjk",
        "json_schema": {},
    }
    for name, value in values.items():
        assert CheckSpec(type=name, value=value).compile().verify(answer).passed in (True, False)
