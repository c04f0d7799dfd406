import pytest

from tests.platforms.slack import Slack, SlackByWebhook


@pytest.fixture
async def slack():
    async with Slack() as platform:
        yield platform


@pytest.fixture
async def hooked():
    async with SlackByWebhook() as platform:
        yield platform
