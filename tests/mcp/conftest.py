import json
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters

from tests.support.site import SWARM


@pytest.fixture
def home(home, provider):
    """An installation whose only models are the test provider's."""
    home.env["SWARM_BUILTIN_MODELS"] = "none"
    home.swarm("models", "import", "-", input=json.dumps(provider.registry()))
    return home


class Agent:
    """The official client, which checks each result against its tool's output schema."""

    def __init__(self, client):
        self.client, self.called = client, set()

    async def call(self, tool, progress=None, **arguments):
        result = await self.client.call_tool(tool, arguments, progress_callback=progress)
        assert not result.is_error, result.content[0].text
        assert json.loads(result.content[0].text) == result.structured_content
        self.called.add(tool)
        return result.structured_content

    async def refusal(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text


@asynccontextmanager
async def agent_of(home):
    async with Client(StdioServerParameters(command=SWARM, args=["mcp"], env=home.env)) as client:
        yield Agent(client)
