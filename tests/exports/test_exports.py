import csv
import io
import json
from decimal import Decimal

import openpyxl
import pytest
from django.db import connection

from dispatch.exports import export, results
from dispatch.exports.result import PAGE_SIZE
from dispatch.exports.sheets import csv_chunks
from dispatch.intake.reader import parse_batch, read_batch
from dispatch.intake.spec import dump_options, dump_task
from dispatch.models import Attempt, Batch, Task, TaskBody
from router.models import Feedback

pytestmark = pytest.mark.django_db

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1", "＝1", "{=1}", "<r></is><f>1</f><is></r>"]


def store(spec, *answers):
    """Task ids fall as positions rise, so that input order is no accident. Tasks past `answers` wait."""
    batch = Batch.objects.create(options=dump_options(spec), total=len(spec.tasks))
    tasks = Task.objects.bulk_create(
        Task(
            id=9_000 - at,
            batch=batch,
            position=at,
            label=task.id,
            kind="general",
            status="waiting",
            revision=0,
        )
        for at, task in enumerate(spec.tasks)
    )
    TaskBody.objects.bulk_create(
        TaskBody(task=task, spec=dump_task(given)) for task, given in zip(tasks, spec.tasks, strict=True)
    )
    for task, answer in zip(tasks, answers, strict=False):
        attempt = Attempt.objects.create(id=task.id + 10_000, task=task, status="answered", answer=answer)
        Task.objects.filter(id=task.id).update(
            status="done", decision=attempt.id, model="acme/big", cost=12_500, input_tokens=7, output_tokens=3
        )
    return batch


def json_lines(batch):
    return [json.loads(line) for line in b"".join(export(batch, "jsonl")).decode().splitlines()]


def csv_rows(batch):
    return list(csv.DictReader(io.StringIO(b"".join(export(batch, "csv")).decode("utf-8-sig"), newline="")))


def xlsx_rows(batch):
    header, *rows = openpyxl.load_workbook(io.BytesIO(b"".join(export(batch, "xlsx")))).active.iter_rows()
    return [{name.value: cell for name, cell in zip(header, row, strict=True)} for row in rows]


def test_a_result_has_its_answer_cost_check_rating_and_the_users_data():
    batch = store(parse_batch([{"id": "007", "prompt": "p", "owner": ["ops"]}, "q"]), "三\u2028\x9b")
    Attempt.objects.update(check_status="passed", cost_estimated=True)
    for number, (origin, correct) in enumerate([("check", True), ("person", False)]):
        Feedback.objects.create(
            id=number,
            decision_id=19_000,
            origin=origin,
            correct=correct,
            quality=2,
            day=0,
            counts=False,
            adjustment=0,
        )
    done, waiting = json_lines(batch)
    assert done == {
        "id": "007",
        "task_id": 9_000,
        "status": "done",
        "model": "acme/big",
        "answer": "三\u2028\x9b",
        "cost": "0.0000125",
        "cost_estimated": True,
        "input_tokens": 7,
        "output_tokens": 3,
        "kind": "general",
        "outputs": None,
        "check": {"status": "passed", "detail": "", "model_judged": False},
        "error": None,
        "rating": {"correct": False, "quality": 2},
        "data": {"owner": ["ops"]},
    }
    assert (waiting["id"], waiting["status"], waiting["answer"]) == ("2", "waiting", None)


def test_a_twin_has_the_answer_at_no_cost_and_a_running_task_has_none_yet():
    batch = store(parse_batch(["p", "p", "q"]), "yes")
    Task.objects.filter(position=1).update(status="done", decision=19_000, twin_of=9_000)
    Task.objects.filter(position=2).update(status="running", decision=19_000)
    assert [(row.answer, row.cost) for row in results(batch)] == [
        ("yes", "0.0000125"),
        ("yes", "0"),
        (None, "0"),
    ]


def test_results_come_in_input_order_a_page_at_a_time(django_assert_num_queries):
    count = 2 * PAGE_SIZE + 1
    remaining = results(store(parse_batch(["p"] * count)))
    depth = len(connection.atomic_blocks)
    with django_assert_num_queries(2):
        assert next(remaining).id == "1"
    assert len(connection.atomic_blocks) == depth
    Task.objects.filter(position=count - 1).update(status="cancelled")
    rest = list(remaining)
    assert [row.id for row in rest] == [str(n) for n in range(2, count + 1)]
    assert rest[-1].status == "cancelled"


def test_a_table_comes_back_with_its_own_columns_and_the_outputs():
    table = "ID,Model,review,mood,change\n007,Pixel,很好,gold,-5\n008,X,Bad,,1.50\n".encode()
    spec = read_batch(
        table, "a.csv", {"template": "{review}", "outputs": "mood: good|bad; status: list; n: int"}
    )
    batch = store(spec, '```json\n{"mood": "good", "status": ["a"], "n": -2}\n```', '{"mood": "wrong"}')
    Task.objects.filter(position=1).update(status="failed", error="The check failed.")
    first, second = csv_rows(batch)
    assert list(first.items())[:8] == [
        *[("ID", "007"), ("Model", "Pixel"), ("review", "很好"), ("mood", "gold"), ("change", "-5")],
        *[("result_mood", "good"), ("status", '["a"]'), ("n", "-2")],
    ]
    assert (first["result_model"], first["result_status"], first["cost"]) == ("acme/big", "done", "0.0000125")
    assert (second["result_mood"], second["answer"], second["error"]) == (
        "",
        '{"mood": "wrong"}',
        "The check failed.",
    )
    cells = [[row[name].value for name in ("ID", "change", "n", "cost")] for row in xlsx_rows(batch)]
    assert cells == [["007", -5, -2, 0.0000125], ["008", "1.50", None, 0.0000125]]
    assert json_lines(batch)[0]["outputs"] == {"mood": "good", "status": ["a"], "n": -2}


def test_columns_that_set_a_tasks_fields_come_back_under_their_headings():
    spec = read_batch(
        b"Owner,Question,Max Tokens,answer\nops,Why?,64,mine\n", "a.csv", prompt_column="question"
    )
    assert list(csv_rows(store(spec, "Because"))[0].items())[:6] == [
        *[("id", "1"), ("Owner", "ops"), ("Question", "Why?"), ("Max Tokens", "64")],
        *[("answer", "mine"), ("result_answer", "Because")],
    ]


def test_no_text_becomes_a_formula():
    batch = store(parse_batch([{"prompt": text, "=head": text} for text in FORMULAS]), *FORMULAS)
    for row, text in zip(csv_rows(batch), FORMULAS, strict=True):
        assert row["prompt"] == row["'=head"] == row["answer"] == (text if text[0] in "{<" else f"'{text}")
    for row, text in zip(xlsx_rows(batch), FORMULAS, strict=True):
        assert {(row[name].value, row[name].data_type) for name in ("prompt", "=head", "answer")} == {
            (text, "s")
        }


def test_csv_is_written_as_excel_reads_it():
    rows = [[-5, "-1,5", Decimal("1E-9"), True, None, 'a\n"b"']]
    assert (
        b"".join(csv_chunks(["é"], rows)).decode() == '\ufeffé\r\n-5,"-1,5",0.000000001,TRUE,,"a\n""b"""\r\n'
    )


def test_an_answer_too_long_for_a_cell_is_cut_visibly_and_whole_elsewhere():
    answer = "👍" * 20_000
    batch = store(parse_batch([{"prompt": "p", "order": 12345678901234567}]), answer)
    row = xlsx_rows(batch)[0]
    assert len(row["answer"].value.encode("utf-16-le")) <= 2 * 32_767
    assert "👍… [cut: a cell cannot hold all 20,000 characters" in row["answer"].value
    assert row["order"].value == "12345678901234567"
    assert csv_rows(batch)[0]["answer"] == answer


def test_a_batch_whose_text_was_deleted_still_exports_its_costs():
    batch = store(read_batch(b"id,prompt,own\nt1,p,x\n", "a.csv"), "")
    TaskBody.objects.all().delete()
    batch.text_deleted = True
    row = csv_rows(batch)[0]
    assert [row[name] for name in ("id", "prompt", "own", "cost")] == ["t1", "", "", "0.0000125"]
    assert json_lines(batch)[0]["answer"] is None
