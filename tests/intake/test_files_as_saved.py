import datetime
import json

import pytest

from dispatch.intake.problems import PromptColumnNeeded, SheetNeeded
from dispatch.intake.reader import parse_batch, preview_table, read_batch
from tests.intake.files import delimited, prompts, read, refusal, workbook

TASKS = [
    {"id": "007", "prompt": 'Say "hello", then\nstop; thanks', "kind": "coding", "fast": True, "Note": "a"},
    {"id": "008", "prompt": "17 × 23?", "max_tokens": 64, "Note": ""},
]
ROWS = [
    ["id", "prompt", "kind", "fast", "max_tokens", "Note"],
    ["007", TASKS[0]["prompt"], "coding", "true", "", "a"],
    ["008", "17 × 23?", "", "", "64", ""],
]
UNTIDY = [
    ["Tasks for March"],
    [],
    [" ID", "Prompt ", "KIND", "Fast", "Max Tokens", "Note", "", ""],
    ["007", TASKS[0]["prompt"].replace("\n", "\r\n"), " Coding", "yes", "", "a", "", ""],
    ["", "", "", "", "", "", "", ""],
    ["008", "17 × 23?", "", "FALSE", "64.0"],
]
FILES = {
    "clean.csv": delimited(ROWS).encode(),
    "semicolons.csv": delimited(ROWS, ";").encode("utf-8-sig"),
    "sep-line.csv": ("sep=;\r\n" + delimited(ROWS, ";")).encode(),
    "old-mac.csv": delimited(ROWS).replace("\r\n", "\r").encode(),
    "unicode-text.txt": delimited(ROWS, "\t").encode("utf-16"),
    "tabs.tsv": delimited(ROWS, "\t").encode("utf-16-le"),
    "untidy.csv": delimited(UNTIDY, ";").encode("cp1252"),
    "joined.csv": (delimited(ROWS[:2]) + delimited(ROWS[::2])).encode(),
    "list.json": json.dumps(TASKS, indent=2, ensure_ascii=False).encode("utf-8-sig"),
    "powershell.json": json.dumps({"tasks": TASKS}).encode("utf-16"),
    "lines.jsonl": "\r\n\r\n".join(map(json.dumps, TASKS)).encode(),
    "from-a-chat.txt": f"```json\n{json.dumps(TASKS)}\n```\n".encode(),
    "typed.xlsx": workbook(
        Notes=[["Read me"]],
        Tasks=[["Title"], [], ROWS[0], [*ROWS[1][:3], True, None, "a"], ["008", "17 × 23?", None, None, 64]],
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_tasks_with_or_without_its_name(name):
    assert read_batch(FILES[name], name).tasks == parse_batch(TASKS).tasks
    assert read_batch(FILES[name]).tasks == parse_batch(TASKS).tasks


@pytest.mark.parametrize(
    ("prompt", "encoding"),
    [
        ("把这句话翻译成英文：今天天气很好。", "gbk"),
        ("請把這句話翻譯成英文，今天天氣很好", "big5"),
        ("Translate this sentence into English and explain each word of it: 你好世界", "gbk"),
        ("It’s a café – £5", "cp1252"),
        ("Café", "cp1252"),
        ("été à Paris", "cp1252"),
        ("17 × 23?", "utf-8"),
        ("£5", "utf-8"),
        ("~{<:Ky2;S{#~} +AGE-", "ascii"),
    ],
)
def test_a_short_file_is_decoded_rightly(prompt, encoding):
    assert prompts(f"id,prompt\r\n1,{prompt}\r\n".encode(encoding), "a.csv") == [prompt]


def test_an_accent_far_into_a_file_is_decoded_rightly():
    content = "prompt\n" + ("plain " * 100 + "\n") * 500 + "Wie groß ist die Fläche?"
    assert prompts(content.encode("cp1252"), "a.csv")[-1] == "Wie groß ist die Fläche?"


@pytest.mark.parametrize(
    "lines",
    [
        ["Hello, world", "Goodbye, moon"],
        ["[urgent] Reply to this", '"Quoted" words; and more'],
        ["Define a token", "prompt", "Define token, prompt, model"],
        ["Is 1,000 > 999?", "Is 2,000 > 999?"],
        ["你好，世界", "再见，月亮"],
    ],
)
def test_pasted_lines_are_prompts_whatever_they_hold(lines):
    assert prompts("\n\n".join(lines) + "\n") == lines


def test_commas_and_quotes_need_no_quoting_in_one_column_or_between_tabs():
    assert prompts('prompt\nOne, two\n"Hi" in French\n"a,\nb"', "a.csv") == [
        "One, two",
        '"Hi" in French',
        "a,\nb",
    ]
    assert prompts('id\tprompt\n1\t"Hi" in French\n2\t5" nails\n', "a.tsv") == ['"Hi" in French', '5" nails']


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_table_is_found_even_when_its_first_prompt_is_pages_of_code(delimiter):
    code = 'print("a", b); x = a | b\n\treturn {"k": [1, 2]}\n' * 500 + "end"
    assert prompts(delimited([["id", "prompt"], [1, code], [2, code]], delimiter)) == [code, code]


def test_a_workbooks_cells_read_as_the_sheet_shows_them():
    rows = [["id", "prompt", "expected", "day", "sum"], [7, "p", 391.0, datetime.date(2026, 3, 1), 0.1 + 0.2]]
    task = read(workbook(Sheet=rows)).tasks[0]
    assert (task.id, task.expected, task.data) == ("7", "391", {"day": "2026-03-01", "sum": 0.3})


def test_of_several_sheets_with_tasks_the_user_chooses():
    sheets = {"A": [["prompt"], ["a"]], "B": [["prompt"], ["b"]]}
    error = refusal(workbook(**sheets))
    assert isinstance(error, SheetNeeded)
    assert error.details() == {"sheets": ["A", "B"]}
    assert prompts(workbook(**sheets), sheet="b") == prompts(
        workbook(hidden="B", **sheets | {"A": sheets["B"]})
    )


@pytest.mark.parametrize("filename", ["a.csv", ""])
def test_without_a_prompt_column_the_user_chooses(filename):
    content = "id,question,topic\n1,Why?,messages\n2,How?,x\n"
    error = refusal(content, filename)
    assert isinstance(error, PromptColumnNeeded)
    assert (error.field, error.columns) == ("row 1", ["id", "question", "topic"])
    assert prompts(content, filename, prompt_column="Question") == ["Why?", "How?"]


def test_columns_without_a_heading_or_with_the_same_one_are_all_kept():
    task = read(",prompt,note,note\n0,p,a,b\n", "a.csv").tasks[0]
    assert task.data == {"column 1": "0", "note": "a", "note (2)": "b"}


def test_a_page_can_show_a_tables_first_rows():
    preview = preview_table(
        delimited([["Reviews"], ["text", "stars"], *[["x" * 300, 5]] * 9]).encode(), "a.csv"
    )
    assert (preview.columns, preview.row_count) == (["text", "stars"], 9)
    assert preview.rows == [["x" * 200 + "…", "5"]] * 5
    assert preview_table(b'{"a": 1}\n{"b": [2]}').rows == [["1", ""], ["", "[2]"]]
    assert preview_table(b"one\ntwo") is None


def test_options_given_beside_a_file_win_over_its_own():
    batch = read('{"maxTokens": 5, "budget": 2, "tasks": ["p"]}', max_tokens="9", budget="")
    assert (batch.max_tokens, batch.budget) == (9, 2)


def request(custom_id, url="/v1/chat/completions", **body):
    body = {"model": "gpt-x", "messages": [{"role": "user", "content": "hi"}]} | body
    return json.dumps({"custom_id": custom_id, "method": "POST", "url": url, "body": body}) + "\n"


def test_an_openai_batch_file_is_routed_unless_it_names_a_registry_model():
    batch = read(request("a", max_completion_tokens=9, temperature=0, n=1) + request("b", model="acme/big"))
    first, second = batch.tasks
    assert (first.id, first.model, first.max_tokens, first.params) == ("a", None, 9, {"temperature": 0})
    assert (first.data, second.model, batch.mode) == ({"requested_model": "gpt-x"}, "acme/big", "direct")
    assert read(request("alone")).tasks[0].id == "alone"


@pytest.mark.parametrize(
    ("content", "filename", "field", "cause"),
    [
        ('Title\n\nID,prompt\n1,"a\nb"\n\n1,c', "a.csv", "row 6, column 'ID'", "repeats the id of row 4"),
        ("prompt,Kind\na,fast\nb,poetry", "a.csv", "row 3, column 'Kind'", "Use one of"),
        ("id,Prompt\n1,a\n2,", "a.csv", "row 3, column 'Prompt'", "Fill it in"),
        ("prompt,tools\na,hammer", "a.csv", "row 2, column 'tools'", "rename"),
        ("id,prompt\n1,a\n2,b, c\n3,d", "a.csv", "row 3", "in quotes"),
        ('id,prompt\n1,a\n2,"open\n3,d', "a.csv", "row 3", "Close it"),
        ("Prompt,prompt\na,b", "a.csv", "row 1", "Two columns"),
        ("prompt,kind,Kind\na,fast,fast", "a.csv", "row 1", "Rename one"),
        ("id,prompt\n", "a.csv", "tasks", "no tasks"),
        ("", "", "tasks", "no tasks"),
        ('{"prompt": "a"}\n\n{"prompt": "b", "kind": "x"}', "", "line 3, 'kind'", "not a kind"),
        ('{"prompt": "a"}\n{"prompt": "b",}', "", "line 2, column 16", "Remove the comma"),
        ("// mine\n[{'prompt': 'a'}]", "", "line 1, column 1", "Remove the comment"),
        ('[{"prompt": "a"}', "a.json", "line 1, column 17", "ends early"),
        ('{"budget": 1, "budget": 9, "tasks": ["p"]}', "", "line 1 or below", "'budget' twice"),
        ('{"prompt": "a", "budget": 1}', "a.json", "prompt", "not an option"),
        (request("a") + request("b", url="/v1/embeddings"), "", "line 2, 'url'", "chat/completions"),
        (request("a", n=5), "", "line 1, 'params'", "one answer"),
        ("tasks:\n- a", "a.yaml", "file", "Use JSON"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "a.csv", "file", "binary"),
        (FILES["typed.xlsx"][:900], "a.xlsx", "file", "Save it as xlsx"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "a.xlsx", "file", "no password"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_refusal_names_the_place_and_the_fix(content, filename, field, cause):
    error = refusal(content, filename)
    assert error.field == field
    assert cause in error.message
