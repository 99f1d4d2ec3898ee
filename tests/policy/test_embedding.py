import subprocess
import sys

import numpy as np
import pytest

from router.embedding import embed
from router.policy.features import EMBEDDED, pack, unpack


def stored(texts):
    return unpack(pack(texts, embed), np.zeros(len(texts)))[:, :EMBEDDED]


@pytest.mark.parametrize(
    ("text", "like", "unlike"),
    [
        (
            "Which drug treats pneumonia?",
            "Name an antibiotic for a lung infection.",
            "Sort this list in Python.",
        ),
        ("这种药物能治疗肺炎吗？", "肺部感染的患者应该吃什么药？", "请写一首关于秋天落叶的诗。"),
        ("求解这个方程的根", "证明这个方程没有整数解", "推荐几道好吃的四川菜"),
    ],
)
def test_prompts_on_one_subject_lie_nearer_than_others(text, like, unlike):
    first, second, third = stored([text, like, unlike])
    assert first @ second > first @ third + 0.1


def test_any_text_gives_the_same_finite_vector_alone_or_in_company():
    texts = ["", " \n", "\0", "\ud800 é", "😀" * 999, "x" * 1_000_000, "<s> 中a文"]
    together = stored(texts)
    assert np.isfinite(together).all()
    assert all((stored([text])[0] == row).all() for text, row in zip(texts, together, strict=True))


def test_nothing_is_loaded_until_it_is_needed_and_the_package_itself_never():
    script = (
        "import sys, router.embedding as e; assert 'tokenizers' not in sys.modules;"
        "e.embed(['hi']); assert 'wordllama' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
