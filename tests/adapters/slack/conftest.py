import pytest

from tests.platforms.slack import Slack


@pytest.fixture
async def slack():
    async with Slack() as platform:
        yield platform
