import json
import re

import pytest

from dispatch.tools.toolbox import ToolResult, builtin_definitions

FILES = {
    "notes.txt": "Price (USD): 5\nWritten in C++\n价格是五元",
    "long.txt": "\n".join(f"row {n} 行" for n in range(3000)),
    "minified.json": "好" * 9000 + "needle" + "x" * 9000,
}


@pytest.fixture
async def call(workshop):
    toolbox = await workshop.toolbox(FILES)
    return lambda tool, **arguments: toolbox.run(tool, json.dumps(arguments))


def test_file_tools_are_offered_only_with_files_and_name_them():
    assert [tool["function"]["name"] for tool in builtin_definitions({})] == ["python"]
    offered = {tool["function"]["name"]: tool["function"] for tool in builtin_definitions(FILES)}
    assert list(offered) == ["python", "read_file", "search_files"]
    assert "notes.txt, long.txt" in offered["read_file"]["description"]


async def test_a_file_is_read_with_line_numbers(call):
    assert await call("read_file", name="notes.txt", line="2") == ToolResult(
        "2: Written in C++\n3: 价格是五元"
    )


@pytest.mark.parametrize("name", ["long.txt", "minified.json"])
async def test_following_the_pages_reads_all_of_a_file(call, name):
    read, place = "", {"line": 1}
    while place:
        page, _, onward = (await call("read_file", name=name, **place)).text.partition("\n[")
        read += "".join(line.partition(": ")[2] for line in page.split("\n"))
        place = dict(re.findall(r"(line|column)=(\d+)", onward))
    assert read == FILES[name].replace("\n", "")


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("price (usd)", "notes.txt:1: Price (USD): 5"),
        ("c++", "notes.txt:2: Written in C++"),
        ("五元|六元", "notes.txt:3: 价格是五元"),
        (r"^row 299\d", "long.txt:3000: row 2999 行"),
        ("needle", "好needlex"),
        ("row", "more lines match"),
        ("absent", "No line matches."),
    ],
)
async def test_a_search_takes_plain_text_or_a_pattern(call, pattern, found):
    result = await call("search_files", pattern=pattern)
    assert not result.failed
    assert found in result.text


async def test_only_attached_files_can_be_read(call, tmp_path):
    (tmp_path / "note").write_text("on disk")
    result = await call("read_file", name=str(tmp_path / "note"), files={str(tmp_path / "note"): "made up"})
    assert result.failed
    assert "Files: notes.txt" in result.text
