import pytest

from tests.adapters.harness import running
from tests.platforms.telegram import Telegram


@pytest.fixture
async def telegram():
    async with Telegram() as fake:
        yield fake


@pytest.fixture
async def host(telegram):
    async with running(telegram) as connected:
        yield connected
