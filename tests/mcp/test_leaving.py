"""What happens when the client leaves, and what reaches standard output."""

import asyncio
import json
import signal
import subprocess
from collections import Counter

import pytest

from tests.mcp.conftest import agent_of
from tests.support.provider import Hang
from tests.support.rig import numbered

pytestmark = pytest.mark.one_database

NOISY_PLUGIN = """
from swarm_site.plugin import hookimpl
print("noise at import")

@hookimpl
def swarm_feedback(event):
    print("noise at feedback")
"""


async def test_a_later_client_finishes_a_batch_without_buying_an_answer_twice(home, provider):
    provider.script = lambda request: "Early" if request.number <= 4 else Hang()
    async with agent_of(home) as agent:
        batch = {"mode": "direct", "concurrency": 2, "tasks": numbered(10)}
        first = await agent.call("swarm_dispatch", **batch, wait_seconds=0)
        assert first["batch"]["status"] == "running"
        assert f"batch_id: {first['batch_id']}" in first["next_step"]
        await asyncio.to_thread(provider.wait_for, lambda: provider.count == 6)

    provider.script = "Late"
    async with agent_of(home) as agent:
        last = await agent.call("swarm_dispatch", batch_id=first["batch_id"], wait_seconds=90)
    assert Counter(row["answer"] for row in last["results"]) == {"Early": 4, "Late": 6}
    assert provider.count == 12  # the two that were cut are sent again


def test_only_the_protocol_reaches_standard_output_and_a_signal_ends_the_server(home, tmp_path):
    (tmp_path / "noisy.py").write_text(NOISY_PLUGIN)
    (metadata := tmp_path / "noisy-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: noisy\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[swarm_router]\nnoisy = noisy\n")
    home.env["PYTHONPATH"] = str(tmp_path)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)

    with home.spawn("mcp", text=True, **pipes) as server:

        def ask(method, **params):
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"]

        client = {"name": "test", "version": "1"}
        hello = ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        assert hello["serverInfo"]["name"] == "swarm-router"
        print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=server.stdin)
        rating = {"model": "acme/big", "kind": "coding", "correct": True}
        assert ask("tools/call", name="swarm_feedback", arguments=rating)["structuredContent"]["correct"]
        noise = iter(server.stderr.readline, "")
        assert "noise at import\n" in noise
        assert "noise at feedback\n" in noise

        server.terminate()
        assert server.wait(30) == -signal.SIGTERM
        assert server.stdout.read() == ""
