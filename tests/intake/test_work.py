import pytest

from dispatch.intake.reader import parse_batch
from dispatch.intake.work import resolve
from tests.intake.files import read, refusal


def work(task, **options):
    batch = parse_batch({"tasks": [task], **options})
    return resolve(batch.tasks[0], batch)


def test_a_plain_task_runs_as_a_subagent_with_nothing_added():
    plain = work("Hello")
    assert plain.messages == [{"role": "user", "content": "Hello"}]
    assert (plain.mode, plain.kind, plain.checks, plain.least_reasoning) == ("subagent", None, (), False)


def test_a_tasks_settings_win_over_the_batchs():
    options = {"system": "B", "max_tokens": 9, "mode": "direct", "params": {"seed": 1, "top_p": 1}}
    own = work(
        {"prompt": "p", "system": "T", "max_tokens": 5, "mode": "subagent", "params": {"seed": 2}}, **options
    )
    assert (own.messages[0]["content"], own.max_tokens, own.mode) == ("T", 5, "subagent")
    assert own.params == {"seed": 2, "top_p": 1}
    shared = work("p", **options)
    assert (shared.messages[0]["content"], shared.max_tokens, shared.mode) == ("B", 9, "direct")


def test_a_kind_wins_over_hints_and_the_first_true_hint_over_the_rest():
    assert work({"prompt": "p", "kind": "General", "reasoning": True}).kind == "general"
    assert work({"prompt": "p", "fast": True, "longContext": True, "coding": False}).kind == "longcontext"


def test_expected_is_a_contains_check_beside_any_other():
    checks = work({"prompt": "p", "expected": 0}, check={"type": "regex", "value": "a"}).checks
    assert [(check.type, check.value) for check in checks] == [("contains", "0"), ("regex", "a")]


def test_the_model_auto_pins_nothing():
    assert [work({"prompt": "p", "model": name}).pinned for name in ("auto", "a/b")] == [None, "a/b"]


def test_a_conversation_keeps_one_system_message_and_says_that_it_has_an_image():
    parts = [{"type": "text", "text": "What?"}, {"type": "image_url", "image_url": {"url": "data:,"}}]
    turns = [{"role": "system", "content": "Own"}, {"role": "user", "content": parts}]
    chat = work({"messages": turns}, system="Shared")
    assert chat.messages == [{"role": "system", "content": "Shared\n\nOwn"}, turns[1]]
    assert (chat.text, chat.needs_images, turns[0]["content"]) == ("What?", True, "Own")


def test_files_go_to_the_agents_tools_or_else_into_the_prompt():
    task = {"prompt": "Sum it", "files": {"n.txt": "1 2"}}
    assert work(task).files == {"n.txt": "1 2"}
    direct = work(task, mode="direct")
    assert not direct.files
    assert direct.messages[0]["content"] == '<file name="n.txt">\n1 2\n</file>\n\nSum it'


def test_under_a_template_columns_are_only_data():
    batch = read(
        "Model,Kind,id,Review\nPixel,phone,7,Good\nPixel,phone,7,Bad\n", "a.csv", template="{review}?"
    )
    first = resolve(batch.tasks[0], batch)
    assert (first.text, first.pinned, first.kind) == ("Good?", None, None)
    assert (first.mode, first.least_reasoning) == ("direct", True)
    assert [task.id for task in batch.tasks] == ["1", "2"]


def test_under_a_template_distinct_ids_still_name_the_tasks():
    assert [task.id for task in read("ID,a\n007,x\n008,y", "a.csv", template="{a}").tasks] == ["007", "008"]


def test_a_row_can_have_settings_when_its_columns_are_under_data():
    row = work({"data": {"a": "x"}, "model": "acme/big"}, template="<{a}>")
    assert (row.text, row.pinned) == ("<x>", "acme/big")


def test_plain_lines_fill_a_template_with_one_field():
    batch = read("one\ntwo", template="Translate {word}")
    assert [resolve(task, batch).text for task in batch.tasks] == ["Translate one", "Translate two"]


@pytest.mark.parametrize(
    ("template", "prompt"),
    [
        ('{a} as {"x": {"y": 1}}', '{b} as {"x": {"y": 1}}'),
        ('{{"x": {{"y": {b}}}}}', '{"x": {"y": 2}}'),
        ("{{a}} {b} {} {b!r} {b[0]} {% b %} ${{7*7}}", "{a} 2 {} {b!r} {b[0]} {% b %} ${7*7}"),
        ("{ B } {Price (€)} {评论}", "2  好"),
    ],
)
def test_a_template_substitutes_once_and_evaluates_nothing(template, prompt):
    assert work({"a": "{b}", "b": 2, "Price (€)": None, "评论": "好"}, template=template).text == prompt


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{reveiw}", "Did you mean 'review'?"),
        ("{review.__class__}", "no column"),
        ("{{review}}", "single braces"),
    ],
)
def test_a_template_that_misses_its_columns_is_refused(template, cause):
    error = refusal({"template": template, "rows": [{"review": "x"}]})
    assert error.field == "template"
    assert cause in error.message


def test_a_row_without_a_column_that_the_template_uses_is_refused():
    assert refusal({"template": "{a}", "rows": [{"a": 1}, {"b": 1}]}).field == "tasks[1].a"


@pytest.mark.parametrize(
    "outputs",
    [
        [{"name": "mood", "values": ["good", "bad"]}, {"name": "stars", "type": "integer"}, {"name": "why"}],
        {"mood": ["good", "bad"], "stars": "int", "why": "text"},
        {"mood": {"type": "string", "enum": ["good", "bad"]}, "stars": {"type": "Integer"}, "why": {}},
        ["mood: good|bad", "stars: int", "why"],
        "mood: good, bad\nstars: integer; why",
    ],
)
def test_outputs_become_a_strict_schema_an_instruction_and_a_check(outputs):
    asked = work("p", outputs=outputs, system="Be brief.")
    assert asked.response_format["json_schema"] == {
        "name": "outputs",
        "strict": True,
        "schema": {
            "type": "object",
            "properties": {
                "mood": {"type": "string", "enum": ["good", "bad"]},
                "stars": {"type": "integer"},
                "why": {"type": "string"},
            },
            "required": ["mood", "stars", "why"],
            "additionalProperties": False,
        },
    }
    assert asked.messages[0]["content"].startswith("Be brief.")
    assert '"mood": one of "good", "bad"' in asked.messages[0]["content"]
    check = asked.checks[0].compile()
    assert check.verify('{"mood": "good", "stars": 5, "why": "", "more": 1}').passed
    assert check.verify('{"mood": "fine", "stars": 5, "why": ""}').passed is False


@pytest.mark.parametrize(
    ("outputs", "cause"),
    [
        ({"a": "intger"}, "Did you mean 'integer'?"),
        ([{"name": "a", "valeus": []}], "Did you mean 'values'?"),
        ([{"name": "a", "type": "integer", "values": ["x"]}], "cannot be a value"),
        ("a, a", "Two outputs"),
    ],
)
def test_outputs_that_make_no_sense_are_refused(outputs, cause):
    error = refusal({"tasks": ["p"], "outputs": outputs})
    assert error.field.startswith("outputs")
    assert cause in error.message
