import pytest

from tests.adapters.harness import running
from tests.platforms.line import Line


@pytest.fixture
async def line():
    async with Line() as platform:
        yield platform


@pytest.fixture
async def host(line):
    async with running(line) as host:
        yield host
