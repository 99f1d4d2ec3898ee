import asyncio
import json
import socket
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from dispatch.models import ToolServer
from dispatch.tools import connection
from dispatch.tools.toolbox import ToolResult, ToolServerUnavailable, Workshop

SHOP = [sys.executable, str(Path(__file__).with_name("shop_server.py"))]


async def test_tasks_share_a_stdio_server_that_gets_no_keys_and_is_restarted_when_it_dies(monkeypatch):
    monkeypatch.setenv("ACME_API_KEY", "hidden")
    workshop = Workshop(call_seconds=60)
    servers = [ToolServer(name="shop", command=SHOP)]
    try:
        first, second = await asyncio.gather(workshop.toolbox({}, servers), workshop.toolbox({}, servers))
        process = json.loads((await first.run("shop_process", "")).text)
        assert process == json.loads((await second.run("shop_process", "")).text)
        assert "ACME_API_KEY" not in process["environment"]

        assert await first.run("shop_add", '{"a": 2, "b": 3}') == ToolResult("5")
        assert await first.run("shop_stock_level", "{}") == ToolResult("dotted")
        assert await first.run("shop_stock_level_2", "{}") == ToolResult("underscored")
        assert "title" not in json.dumps(first.definitions)
        assert (await first.run("shop_refuse", "{}")).failed
        assert (await first.run("shop_add", '{"a": "two"}')).failed
        assert (await (await workshop.toolbox({})).run("shop_add", '{"a": 2, "b": 3}')).failed

        assert (await first.run("shop_die", "{}")).failed
        assert json.loads((await second.run("shop_process", "")).text)["pid"] != process["pid"]
    finally:
        await workshop.aclose()


@asynccontextmanager
async def http_shop(port):
    process = await asyncio.create_subprocess_exec(*SHOP, str(port))
    try:
        while process.returncode is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            await asyncio.sleep(0.05)
        yield
    finally:
        process.kill()
        await process.wait()


async def test_an_http_server_has_a_deadline_and_is_used_again_after_it_restarts(monkeypatch):
    monkeypatch.setattr(connection, "RETRY_SECONDS", 0)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    servers = [ToolServer(name="9shop", url=f"http://127.0.0.1:{port}/mcp?token=hidden")]
    workshop = Workshop(call_seconds=2)
    try:
        async with http_shop(port):
            toolbox = await workshop.toolbox({}, servers)
            assert "did not finish" in (await toolbox.run("_9shop_hang", "{}")).text
            assert await toolbox.run("_9shop_add", '{"a": 2, "b": 3}') == ToolResult("5")
        down = await toolbox.run("_9shop_add", '{"a": 2, "b": 3}')
        assert down.failed
        assert "hidden" not in down.text
        async with http_shop(port):
            assert await toolbox.run("_9shop_add", '{"a": 2, "b": 3}') == ToolResult("5")
    finally:
        await workshop.aclose()


async def test_a_server_that_cannot_start_is_named_and_not_started_by_every_task(workshop, tmp_path):
    starts = tmp_path / "starts"
    broken = ToolServer(
        name="broken", command=[sys.executable, "-c", f"open({str(starts)!r}, 'a').write('x')"]
    )
    for _ in range(5):
        with pytest.raises(ToolServerUnavailable, match="broken could not be reached"):
            await workshop.toolbox({}, [broken])
    assert starts.read_text() == "x"


async def test_a_server_that_never_answers_is_given_up_on(workshop, monkeypatch):
    monkeypatch.setattr(connection, "OPEN_SECONDS", 0.3)
    silent = ToolServer(name="silent", command=[sys.executable, "-c", "import sys; sys.stdin.read()"])
    with pytest.raises(ToolServerUnavailable, match="no answer in"):
        await workshop.toolbox({}, [silent])
