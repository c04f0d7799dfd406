import pytest

from tests.gateway.agent.tools.conftest import demo
from tests.platforms.otlp import Receiver

__all__ = ["demo"]


@pytest.fixture
async def receiver():
    async with Receiver() as receiver:
        yield receiver
