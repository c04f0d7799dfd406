import pytest

from adapters.telegram.sdk import import_aiogram
from tests.adapters.harness import running
from tests.platforms.telegram import Telegram

# As the daemon does, before a test module imports it the slow way.
import_aiogram()


@pytest.fixture
async def telegram():
    async with Telegram() as stand_in:
        yield stand_in


@pytest.fixture
async def host(telegram):
    async with running(telegram) as connected:
        yield connected
