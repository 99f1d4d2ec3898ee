import pytest

from dispatch.tools.toolbox import Workshop


@pytest.fixture
async def workshop():
    workshop = Workshop()
    yield workshop
    await workshop.aclose()
