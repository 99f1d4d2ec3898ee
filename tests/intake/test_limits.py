import json
import subprocess
import sys
from pathlib import Path

import pytest

from dispatch.intake import limits
from dispatch.intake.reader import parse_batch, read_batch

REFUSALS = {
    "bytes": "413 file: The file is 201 MB; a batch may be 200 MB.",
    "lines": "413 tasks: A batch may hold 200,000 tasks",
    "blank lines": "413 file: A batch may hold 10,000,000 cells",
    "rows": "413 tasks: A batch may hold 200,000 tasks",
    "one wide row": "413 file: A batch may hold 10,000,000 cells",
    "columns": "413 tasks: A batch may have 1,000 columns",
    "open quote": "413 row 3: A cell may hold 20,000,000 characters.",
    "json tasks": "413 tasks: A batch may hold 200,000 tasks",
    "json values": "413 file: A batch may hold 10,000,000 cells or values",
    "json depth": "422 line 1: This is nested more than 64 levels deep.",
    "json number": "422 line 1 or below: A number is too large.",
    "template": "413 tasks: With the template and system prompt in every task",
    "unpacked": "413 file: The workbook unpacks to 502 MB",
    "last cell": "413 file: A workbook may span 10,000,000 cells",
    "distant cell": "413 file: A workbook may span 10,000,000 cells",
    "far cell": "413 file: A workbook may span 10,000,000 cells",
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on a process's memory")
def test_oversized_files_are_refused_under_a_cap_on_memory_and_time():
    run = subprocess.run(
        [sys.executable, "-m", "tests.intake.oversized"],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    outcomes = json.loads(run.stdout)
    assert {name: outcome[: len(REFUSALS[name])] for name, outcome in outcomes.items()} == REFUSALS


def test_a_batch_at_the_limit_is_read():
    assert parse_batch(["p"] * limits.MAX_TASKS).tasks[-1].id == "200000"


def test_commas_inside_json_text_are_not_counted_as_values():
    prompt = '\\"' + "," * (limits.MAX_CELLS + 1) + "\\"
    assert read_batch(json.dumps([prompt]).encode()).tasks[0].prompt == prompt
