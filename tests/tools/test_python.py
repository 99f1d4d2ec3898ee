import asyncio
import json
import os
import signal
from pathlib import Path

import pytest

from dispatch import sandbox
from dispatch.tools.toolbox import MAX_RESULT_BYTES, ToolResult, Workshop


@pytest.fixture
async def python(workshop):
    toolbox = await workshop.toolbox({"sales.csv": "3\n4"})
    return lambda code: toolbox.run("python", json.dumps({"code": code}))


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("17 * 23", "391"),
        ("print('a')\n2 + 2  # four", "a\n4"),
        ("print('a')", "a"),
        ("名 = '好'; (名 +\n '!')", "'好!'"),
        ("sum(map(int, files['sales.csv'].split()))", "7"),
    ],
)
async def test_it_gives_what_was_printed_and_the_last_value(python, code, text):
    assert await python(code) == ToolResult(text)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("print('so far')\n1 / 0", "so far\nAt: 1 / 0\nZeroDivisionError"),
        ("1 +", "SyntaxError"),
        ("import heapq", "subset of Python"),
        ("import socket", "No module named"),
        ("import subprocess", "No module named"),
        ("'x' * 10**10", "MemoryError"),
        ("while True: print('x' * 10_000)", "printed over"),
    ],
)
async def test_a_failure_goes_back_with_its_cause(python, code, cause):
    result = await python(code)
    assert result.failed
    assert cause in result.text


async def test_it_sees_no_files_no_environment_and_no_earlier_call(python, tmp_path, monkeypatch):
    monkeypatch.setenv("ACME_API_KEY", "hidden")
    (tmp_path / "note").write_text("hidden")
    await python("left = 'hidden'")
    for code in (f"open({str(tmp_path / 'note')!r}).read()", "import os\nos.getenv('ACME_API_KEY')", "left"):
        result = await python(code)
        assert result.failed
        assert "hidden" not in result.text


async def test_long_output_keeps_both_ends(python):
    result = await python("print('start' + '好' * 50_000 + '\\0end')")
    assert len(result.text.encode()) <= MAX_RESULT_BYTES
    assert result.text.startswith("start")
    assert result.text.endswith("好end")


async def test_an_endless_loop_is_stopped_without_holding_up_the_event_loop(python, monkeypatch):
    monkeypatch.setattr(sandbox, "CPU_SECONDS", 0.5)
    await python("1")
    endless = asyncio.create_task(python("while True: pass"))
    await asyncio.sleep(0.02)
    assert not endless.done()
    assert "time limit" in (await endless).text


async def test_a_call_past_its_deadline_fails_and_frees_its_worker():
    workshop = Workshop(call_seconds=0.2)
    toolbox = await workshop.toolbox({})
    for _ in range(3):
        assert "did not finish" in (await toolbox.run("python", '{"code": "while True: pass"}')).text
    assert (await sandbox.run_python("print(1)")).printed == "1\n"
    await workshop.aclose()


@pytest.mark.skipif(
    not Path("/proc/self/task").exists(), reason="finds its own child processes through /proc"
)
async def test_a_worker_that_dies_fails_one_call_only(python):
    def children():
        return {
            pid
            for task in Path("/proc/self/task").iterdir()
            for pid in (task / "children").read_text().split()
        }

    await sandbox.close_sandbox()
    others = children()
    await python("1")
    [worker] = children() - others
    running = asyncio.create_task(python("while True: pass"))
    await asyncio.sleep(0.1)
    os.kill(int(worker), signal.SIGKILL)
    assert "sandbox stopped" in (await running).text
    assert await python("1 + 1") == ToolResult("2")


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("shell", "{}", "Tools: python"),
        ("python", '{"code": ', "one JSON object"),
        ("python", "[]", "one JSON object"),
        ("python", "", "code: Field required"),
        ("python", '{"code": ["1"]}', "valid string"),
    ],
)
async def test_a_malformed_call_is_explained_to_the_model(workshop, name, arguments, cause):
    result = await (await workshop.toolbox({})).run(name, arguments)
    assert result.failed
    assert cause in result.text
