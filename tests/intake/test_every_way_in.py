"""The page, the API and the command line read a file alike, and refuse it alike."""

import html
import json
import re

import pytest

from tests.access.tour import printed
from tests.intake.files import delimited
from tests.intake.oversized import FILES as OVERSIZED
from tests.intake.test_files_as_saved import FILES, TASKS
from tests.intake.test_limits import REFUSALS
from tests.support.provider import Raw

CHINESE = "把这句话翻译成英文"
REQUEST = {"model": "auto", "messages": [{"role": "user", "content": "Hello"}]}
AWKWARD = {
    **{
        name: (FILES[name], [(task["id"], task["prompt"]) for task in TASKS])
        for name in ("unicode-text.txt", "untidy.csv", "typed.xlsx")
    },
    "gbk.csv": (delimited([["ID", "Prompt"], ["007", CHINESE]]).encode("gbk"), [("007", CHINESE)]),
    "lines.txt": (b"Hello, world\r\n\r\nGoodbye, moon\r\n", [("1", "Hello, world"), ("2", "Goodbye, moon")]),
    "openai.jsonl": (
        json.dumps({"custom_id": "a", "url": "/v1/chat/completions", "body": REQUEST}).encode(),
        [("a", "Hello")],
    ),
}
AMBIGUOUS = {
    "no-prompt.csv": (b"ref;question\n1;Why?\n", "No column is headed 'prompt'."),
    "twice.csv": (b"id,prompt\n1,a\n1,b\n", "row 3, column 'id'"),
    "kind.csv": (b"prompt,kind\na,codng\n", "Did you mean 'coding'?"),
}
TOO_MUCH = ("columns", "json tasks", "json depth", "template", "last cell")


@pytest.fixture(scope="module")
def session(module_site):
    return module_site.signed_in()


def saved(folder, name, content):
    (folder / name).write_bytes(content)
    return folder / name


def test_awkward_files_run_as_the_same_tasks(rig, session, tmp_path):
    rig.connect()
    options = {"mode": "direct", "max_tokens": "100"}

    def by_page(name, content):
        plan = session.post("/batches/new/preview/", data=options, files={"file": (name, content)}).text
        terms = html.unescape(re.search(r'name="terms" value="([^"]*)"', plan)[1])
        run = session.post(
            "/batches/new/run/", data=options | {"terms": terms}, files={"file": (name, content)}
        )
        return int(run.headers["HX-Redirect"].split("/")[2])

    def by_api(name, content):
        return rig.call("POST", "/batches", status=202, params=options, content=content)["id"]

    commands = [
        ["run", saved(tmp_path, name, content), "--yes", "--mode=direct", "--set=max_tokens=100", "--out=-"]
        for name, (content, _) in AWKWARD.items()
    ]
    ways = [
        [rig.results(rig.wait(way(name, content))) for name, (content, _) in AWKWARD.items()]
        for way in (by_page, by_api)
    ]
    outputs = printed(rig.site.home, commands).values()
    ways.append([[json.loads(line) for line in text.splitlines() if line[:1] == "{"] for text in outputs])
    wanted = [[(id, f"Answer to: {prompt}") for id, prompt in tasks] for _, tasks in AWKWARD.values()]
    for way in ways:
        assert [[(row["id"], row["answer"]) for row in results] for results in way] == wanted


def test_what_is_ambiguous_or_too_much_is_refused_in_the_same_words_and_nothing_runs(rig, session, tmp_path):
    rig.connect()
    before = rig.get("/batches")
    files = [(name, content, 422, cause) for name, (content, cause) in AMBIGUOUS.items()]
    for number, case in enumerate(TOO_MUCH):
        content, name = OVERSIZED[case]()
        files.append((f"{number}{name}", content, int(REFUSALS[case][:3]), REFUSALS[case].split(": ", 1)[1]))
    commands = [["run", saved(tmp_path, name, content), "--yes"] for name, content, *_ in files]

    for (name, content, status, cause), output in zip(
        files, printed(rig.site.home, commands).values(), strict=True
    ):
        error = rig.call("POST", "/batches", status=status, files={"file": (name, content)})["error"]
        page = session.post("/batches/new/run/", files={"file": (name, content)})
        assert cause in f"{error['field']}: {error['message']}"
        assert f"{error['field']}: {error['message']}" in output
        assert output.endswith("exit 2\n")
        assert error["message"] in html.unescape(page.text)
    assert (rig.get("/batches"), rig.provider.count) == (before, 0)


def test_a_typed_price_is_read_right_or_refused(rig):
    model = f"{rig.connect(['big'])}/big"

    def change(typed, status):
        prices = [{"model": model, "input": typed, "output": "1"}]
        return rig.call("PUT", "/prices", {"prices": prices}, status=status)

    def stored():
        return rig.get("/registry")["providers"][model.split("/")[0]]["models"][0]["price"][-1]["input"]

    for typed, meant in (("0,15", "0.15"), ("$0.25", "0.25")):
        change(typed, 200)
        assert stored() == meant
    assert "could mean" in change("1,500", 422)["error"]["message"]
    assert stored() == "0.25"


def test_a_reply_past_the_limit_is_cut_off(rig):
    rig.connect(["big"])
    rig.provider.script = Raw([b"{", *[b" " * 2**20] * 65], then="hang")
    [result] = rig.results(rig.run([{"prompt": "Hello"}]))
    assert "larger than 64 MB" in result["error"]


def test_a_template_evaluates_nothing_in_a_cell(rig):
    rig.connect(["big"])
    cell = "{other} {{7*7}} {0.__class__} ${HOME} %s"
    rig.run([{"review": cell, "other": "private"}], template="Rate: {review}")
    assert [request.prompt for request in rig.provider.requests] == [f"Rate: {cell}"]
