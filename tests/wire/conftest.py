import pytest

from dispatch.wire.client import ProviderClient


@pytest.fixture
async def client():
    client = ProviderClient()
    yield client
    await client.aclose()
