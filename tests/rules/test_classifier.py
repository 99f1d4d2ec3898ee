import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from router.policy.classify import LONG_PROMPT_TOKENS, classify
from router.policy.kinds import BUILTIN_KINDS
from router.policy.tokens import estimate_tokens

FILLER = "The committee met again on a wet afternoon and left without agreeing on anything. "


def read(text):
    return classify(text, estimate_tokens(text))


@pytest.mark.parametrize(
    ("prompt", "task_type", "kind"),
    [
        ("17 × 23?", "maths", "fast"),
        ("What is (12 + 5) * 3? Give only the number.", "maths", "fast"),
        ("48除以6等于多少？", "maths", "fast"),
        ("Who wrote Middlemarch?", "question", "fast"),
        ("秘鲁的首都是哪里？", "question", "fast"),
        ("Classify this review as positive or negative: it broke in a week.", "question", "fast"),
        ("Thanks!", "other", "fast"),
        (
            "A tank fills in 6 hours and drains in 9. How long does it take with both open?",
            "maths",
            "reasoning",
        ),
        ("笼子里有鸡和兔，共35个头、94只脚，鸡有多少只？", "maths", "reasoning"),
        ("Prove that there are infinitely many primes.", "maths", "reasoning"),
        ("One guard always lies and one never does. Which door is safe?", "maths", "reasoning"),
        ("Write a Python function that merges two sorted lists.", "code", "coding"),
        ("Why is this slow?\n```\nfor a in b: c += a\n```", "code", "coding"),
        ("Translate this Python code to Go.", "code", "coding"),
        ("用Python实现快速排序", "code", "coding"),
        ("Translate into German: the train leaves at noon.", "translation", "general"),
        ("把这句话翻译成英文：今天下雨。", "translation", "general"),
        ("请总结下面的会议记录。", "summary", "general"),
        ("Write a poem about a python.", "writing", "general"),
        ("写一篇关于秋天的散文", "writing", "general"),
        ("Compare heat pumps with gas boilers.", "research", "general"),
        ("Search the web for tomorrow's tide times.", "agentic", "general"),
        ("Explain how vaccines work.", "question", "general"),
    ],
)
def test_english_and_chinese_prompts_are_typed(prompt, task_type, kind):
    reading = read(prompt)
    assert (reading.type, reading.kind) == (task_type, kind)


@pytest.mark.parametrize(
    "prompt",
    [
        "What has keys but opens no door?",
        "I speak without a mouth and hear without ears. What am I?",
        "设G为有限群，其阶为奇，试说明G必可解。",
        "Combien font les feuilles mortes ?",
        "I kept it to myself. The genetic code has a function.",
        "",
    ],
)
def test_a_prompt_that_matches_nothing_is_of_middle_complexity(prompt):
    reading = read(prompt)
    assert (reading.type, reading.complexity, reading.kind, reading.signals) == ("other", 0.5, "general", ())


def test_a_proof_in_chinese_is_hard():
    assert read("请证明：根号2是无理数。").complexity >= 0.7


@pytest.mark.parametrize(
    "prompt",
    [
        "When did Rome fall, and why did the east survive? Explain.",
        f"{FILLER * 2}What does the capital of the firm buy?",
        "What is the capital of Chad?\nA. Moundou\nB. Sarh",
        "2 + 2 = 4. Prove that addition is commutative.",
        "Hello, I need advice about my landlord.",
    ],
)
def test_an_easy_phrase_inside_a_harder_prompt_does_not_make_it_easy(prompt):
    assert read(prompt).complexity > 0.3


def test_the_opening_instruction_outweighs_the_material():
    assert read(f"Summarise this. {FILLER}They use Python and SQL to solve an equation.").type == "summary"


def test_an_instruction_after_long_material_is_found():
    assert read(f"{FILLER * 200}Now summarise the above.").type == "summary"


def test_depth_and_length_raise_complexity():
    plain = read("Explain inflation.").complexity
    assert read("Explain inflation in depth.").complexity > plain
    assert read(f"Explain inflation. {FILLER * 40}").complexity > plain


def test_a_very_long_prompt_is_longcontext_even_if_it_is_code():
    assert classify("Refactor this code.", LONG_PROMPT_TOKENS).kind == "longcontext"
    assert classify("Refactor this code.", LONG_PROMPT_TOKENS - 1).kind == "coding"


def test_chinese_takes_more_tokens_a_character_than_english():
    assert [estimate_tokens(text) for text in ("", "abcde", "你好世界", "abcd你好", "\ud800")] == [
        0,
        2,
        4,
        3,
        0,
    ]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text(st.characters(), max_size=200), st.integers(0, 10**9))
def test_any_text_gets_a_reading(text, tokens):
    reading = classify(text, tokens)
    assert 0 <= reading.complexity <= 1
    assert reading.kind in BUILTIN_KINDS
