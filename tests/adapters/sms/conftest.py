import pytest

from tests.adapters.harness import running
from tests.platforms.sms import Sms


@pytest.fixture
async def sms():
    async with Sms() as platform:
        yield platform


@pytest.fixture
async def host(sms):
    async with running(sms) as host:
        yield host
