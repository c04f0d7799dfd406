import pytest

from tests.gateway.world import World


@pytest.fixture
async def world(tmp_path):
    async with World(tmp_path) as world:
        yield world


@pytest.fixture
def model(world):
    return world.model


@pytest.fixture
async def platform(request, world):
    """The stand-in that `tests.adapters.contract.on` names, with everyone allowed."""
    return await world.add(request.param)


@pytest.fixture
async def telegram(world):
    return await world.add("telegram")


@pytest.fixture
async def slack(world):
    return await world.add("slack")
