"""Every example in the manual is run or read by the product, or is listed with the reason why not."""

import json

import pytest

from tests.docs.desk import Desk
from tests.docs.exceptions import NOT_RUN, STAND_INS
from tests.docs.manual import PAGES, ROOT, Example, examples
from tests.docs.trials import try_example
from tests.support.provider import Provider
from tests.support.site import new_home

# So that the sample batch passes its checks.
SAMPLE_ANSWERS = {
    "17 × 23": "391",
    "A bat and a ball": "0.05",
    "is_prime": "def is_prime(n):\n    return n > 1 and all(n % each for each in range(2, n))",
    "into Chinese": "今天天气很好。",
    "widgets": "5",
}


def answer(request):
    return next((text for cue, text in SAMPLE_ANSWERS.items() if cue in request.prompt), "An answer.")


def is_about(entry, example):
    return entry.page == example.page and entry.text in example.text


def to_try(page):
    return [each for each in examples(page) if not any(is_about(entry, each) for entry in NOT_RUN)]


@pytest.fixture(scope="module")
def used_home(prepared_home, module_provider, tmp_path_factory):
    """Its only models are the test provider's, and it has run one batch."""
    module_provider.script = answer
    with new_home(tmp_path_factory.mktemp("used"), like=prepared_home) as home:
        home.env["SWARM_BUILTIN_MODELS"] = "none"
        home.swarm("models", "import", "-", input=json.dumps(module_provider.registry()))
        home.swarm("run", "-", input="Write a Python function that adds two numbers.\nName a colour.")
        yield home


@pytest.fixture
def desk(used_home, module_provider, tmp_path_factory, tmp_path):
    with new_home(tmp_path_factory.mktemp("docs"), like=used_home) as home, Provider() as dead_end:
        # Should an example name another host after all, its request ends here.
        proxy = f"http://127.0.0.1:{dead_end.port}"
        proxies = {"http_proxy": proxy, "https_proxy": proxy, "all_proxy": proxy, "no_proxy": "127.0.0.1"}
        home.env |= proxies | {name.upper(): value for name, value in proxies.items()}
        home.env["SWARM_BUILTIN_MODELS"] = "none"
        with Desk(home, tmp_path, module_provider) as desk:
            yield desk
        assert dead_end.connections == 0, "an example tried to reach another host"


@pytest.mark.parametrize("page", [page for page in PAGES if to_try(page)])
def test_the_examples_of_a_page_work_in_their_order(page, desk):
    for example in to_try(page):
        print(f"Trying {example}")
        try_example(example, desk)


@pytest.mark.parametrize(
    ("language", "text", "complaint"),
    [
        ("sh", "false\ntrue", "exit code 1"),
        ("sh", "echo https://llm.example/v1", "could reach outside"),
        (
            "python",
            "from swarm_site.plugin import hookimpl\n@hookimpl\ndef swarm_kinds(): 1 / 0",
            "ZeroDivision",
        ),
        ("json", '{"tasks": ["Hi"], "budgte": 1}', "not an option"),
        ("json", '{"unheard": "of"}', "No reader"),
        ("ruby", "puts 1", "Nothing tries"),
    ],
)
def test_a_wrong_or_unknown_example_fails(desk, language, text, complaint):
    with pytest.raises((Exception, pytest.fail.Exception), match=complaint):
        try_example(Example("README.md", 1, language, text), desk)


def test_each_exception_is_for_an_example_that_exists_and_names_a_test_that_exists():
    for entry in (*NOT_RUN, *STAND_INS):
        assert any(is_about(entry, example) for example in examples(entry.page)), entry
    for entry in NOT_RUN:
        if entry.covered_by:
            path, _, test = entry.covered_by.partition("::")
            assert (f"def {test}(" if test else "") in (ROOT / path).read_text(), entry
