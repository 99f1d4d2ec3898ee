"""Previews, files, agents and tables, small and large, through the API and the command line."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import xlsxwriter  # type: ignore[import-untyped]
from python_calamine import CalamineWorkbook

from benchmarks.bench import Bench
from benchmarks.pages import LIMIT_MS
from benchmarks.product import Server, batch_of
from benchmarks.report import Row, Target, require
from benchmarks.workload import ANSWER
from tests.support.provider import Call, Provider, Request

FORMATS = ("jsonl", "csv", "xlsx")
SMALL = 10


def previews(bench: Bench) -> Iterator[Row]:
    with bench.provider() as provider:
        installation, file = bench.installation(provider.port), bench.folder() / "batch.json"
        with installation.serving() as server:
            server.sign_in(installation.swarm("login"))
            server.post("/api/preview", batch_of(bench.writer.prompts(SMALL)))
            for tasks in (SMALL, bench.size(10_000)):
                file.write_bytes(content := batch_of(bench.writer.prompts(tasks)))
                work = f"Preview of {tasks:,} tasks over 30 models"
                for policy in ("rules", "learned"):
                    with bench.profiling(server, f"preview-{policy}-{tasks}"):
                        seconds, reply = bench.timed(
                            partial(server.post, "/api/preview", content, policy=policy)
                        )
                    _check_plan(reply.json(), tasks)
                    yield Row(f"{work}, API, {policy}", seconds, "s", Target(2))
                with bench.profiling(server, f"preview-page-{tasks}"):
                    seconds, reply = bench.timed(partial(server.post, "/batches/new/preview/", content))
                require(f"{tasks:,} tasks" in reply.text, f"The page shows no plan for {tasks} tasks.")
                yield Row(f"{work}, page", seconds, "s", Target(2))
                seconds, printed = bench.timed(partial(installation.swarm, "preview", file, "--json"))
                _check_plan(json.loads(printed), tasks)
                yield Row(f"{work}, `swarm preview --json`", seconds, "s", Target(2))


def files(bench: Bench) -> Iterator[Row]:
    """Uploads each kind of sheet, lets its batch run, and then searches and exports the last."""
    with bench.provider() as provider:
        installation = bench.installation(provider.port)
        with installation.serving() as server:
            server.sign_in(installation.swarm("login"))
            server.run_batch(batch_of(bench.writer.prompts(SMALL)))
            for tasks in (SMALL, bench.size(10_000)):
                for form, write in (("csv", _csv), ("xlsx", _xlsx)):
                    content = write(sheet := _sheet("prompt", bench.writer.prompts(tasks)))
                    with bench.profiling(server, f"upload-{form}-{tasks}"):
                        batch = server.run_batch(content, f"tasks.{form}", mode="direct", confirm="true")
                    server.check_answers(batch.id, tasks)
                    yield Row(
                        f"Upload of {tasks:,} rows of {form}, until accepted", batch.accepted_after, "s"
                    )
                yield from _searches(bench, server, batch.id, sheet[1:])
                for form in FORMATS:
                    download = partial(server.get, f"/api/batches/{batch.id}/results", format=form)
                    with bench.profiling(server, f"export-{form}-{tasks}"):
                        seconds, reply = bench.timed(download)
                    check_export(reply.content, form, tasks)
                    yield Row(f"Export of {tasks:,} results as {form}, API", seconds, "s")
        out = bench.folder() / "results.csv"
        seconds, _ = bench.timed(
            partial(installation.swarm, "batches", "export", str(batch.id), "--out", out)
        )
        check_export(out.read_bytes(), "csv", tasks)
        yield Row(f"Export of {tasks:,} results as csv, `swarm batches export`", seconds, "s")


def agents(bench: Bench) -> Iterator[Row]:
    """Each agent has the sandbox work out a number, and answers with what it printed."""

    def agent(request: Request) -> object:
        if request.tool_results:
            return request.tool_results[0]
        return Call("python", {"code": f"print(sum(range({len(request.prompt)})))"})

    with _scripted(agent) as provider, bench.installation(provider.port).serving() as server:
        for tasks in (1, SMALL, bench.size(2_000)):
            prompts = bench.writer.prompts(tasks)
            with bench.profiling(server, f"agents-{tasks}"):
                batch = server.run_batch(batch_of(prompts, mode="subagent"))
            answers = [result["answer"].strip() for result in server.results(batch.id)]
            require(
                answers == [str(sum(range(len(prompt)))) for prompt in prompts], f"Wrong sums: {answers[:5]}"
            )
            server.check_ledger(2 * tasks, batch=batch.id)
            work = (
                f"{tasks:,} subagents that each run Python"
                if tasks > 1
                else "The first subagent to run Python"
            )
            yield Row(work, batch.seconds, "s")


def table(bench: Bench) -> Iterator[Row]:
    def label(text: str) -> dict[str, object]:
        return {"sentiment": "positive" if "praised" in text else "negative", "mentions": text.count("May")}

    outputs = json.dumps({"sentiment": ["positive", "negative"], "mentions": "integer"})
    options = {"template": "Label this review: {review}", "outputs": outputs, "budget": "100"}
    with (
        _scripted(lambda request: json.dumps(label(request.prompt))) as provider,
        bench.installation(provider.port).serving() as server,
    ):
        server.run_batch(batch_of(bench.writer.prompts(SMALL)))
        for rows in (SMALL, bench.size(10_000)):
            reviews = bench.writer.reviews(rows)
            with bench.profiling(server, f"table-{rows}"):
                batch = server.run_batch(_csv(_sheet("review", reviews)), "reviews.csv", **options)
            filled = [result["outputs"] for result in server.results(batch.id)]
            require(filled == list(map(label, reviews)), f"Wrong outputs: {filled[:5]}")
            require(0 < batch.cost <= float(options["budget"]), f"The table cost ${batch.cost}.")
            server.check_ledger(rows, batch=batch.id)
            yield Row(f"Table of {rows:,} rows with two outputs and a budget", batch.seconds, "s")


def check_export(content: bytes, form: str, tasks: int) -> None:
    records: Sequence[object]
    if form == "xlsx":
        records = CalamineWorkbook.from_filelike(io.BytesIO(content)).get_sheet_by_index(0).to_python()
    elif form == "csv":
        records = list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))
    else:
        records = content.splitlines()
    answered = sum(ANSWER.strip() in str(record) for record in records)
    require(answered == tasks, f"The {form} export has {answered} answers of {tasks}.")


def _scripted(script: Callable[[Request], object]) -> Provider:
    return Provider(script, record=False)  # type: ignore[no-untyped-call]


def _searches(bench: Bench, server: Server, batch: int, rows: list[list[str]]) -> Iterator[Row]:
    (first, *_), (last, last_prompt, _) = rows[0], rows[-1]
    searches = (
        ("no search", "", first),
        ("searched for one prompt", last_prompt.rpartition("(")[2], last),
        ("searched for a word of every answer", ANSWER.split()[-1], first),
    )
    for name, words, wanted in searches:
        with bench.profiling(server, f"matrix-{name.replace(' ', '-')}-{len(rows)}"):
            seconds, page = bench.timed(partial(server.get, f"/batches/{batch}/", q=words))
        shown = re.findall(r"\bjob-\d+", page.text)
        require(shown[:1] == [wanted], f"The matrix, {name}, starts with {shown[:1]} and not with {wanted}.")
        yield Row(f"Matrix of {len(rows):,} tasks, {name}", 1000 * seconds, "ms", Target(LIMIT_MS))


def _check_plan(plan: dict[str, Any], tasks: int) -> None:
    routed = sum(bool(task["model"]) for task in plan["tasks"])
    require(routed == tasks and float(plan["expected_cost"]) > 0, f"{routed} of {tasks} tasks were planned.")


def _sheet(heading: str, texts: list[str]) -> list[list[str]]:
    rows = [[f"job-{number}", text, f"Team {number % 7}"] for number, text in enumerate(texts)]
    return [["id", heading, "owner"], *rows]


def _csv(rows: list[list[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode("utf-8-sig")


def _xlsx(rows: list[list[str]]) -> bytes:
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return content.getvalue()
