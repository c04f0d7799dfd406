import pytest

from tests.adapters.harness import running
from tests.platforms.discord import Discord


@pytest.fixture
async def discord():
    async with Discord() as platform:
        yield platform


@pytest.fixture
async def host(discord):
    async with running(discord) as connected:
        yield connected
