import os
from functools import lru_cache

import pytest
from pydantic import SecretStr

from gateway.common import keys
from gateway.store.database import Store
from tests.gateway.world import World
from tests.platforms.postgres import PostgresServer

# Key derivation is slow on purpose, and gives the same result each time that a test reopens its store.
keys._derive_key = lru_cache(keys._derive_key)


@pytest.fixture(scope="session")
def postgres_server(program):
    with PostgresServer(program) as server:
        yield server


@pytest.fixture
def postgres(postgres_server):
    """The URL of an empty database."""
    yield (url := postgres_server.new_database())
    postgres_server.drop(url)


@pytest.fixture
def database(request):
    """None for SQLite. `on_both_databases` runs a test on each, and TEST_DATABASE=postgres moves all the others."""
    kind = getattr(request, "param", os.environ.get("TEST_DATABASE"))
    return request.getfixturevalue("postgres") if kind == "postgres" else None


@pytest.fixture
def store(tmp_path, database):
    with Store(tmp_path / "data", database and SecretStr(database)) as store:
        yield store


@pytest.fixture
async def world(tmp_path, database):
    async with World(tmp_path, database) as world:
        yield world


@pytest.fixture
def model(world):
    return world.model


@pytest.fixture
async def platform(request, world):
    """The fake that `tests.adapters.contract.on` names, with everyone allowed."""
    return await world.add(request.param)


@pytest.fixture
async def telegram(world):
    return await world.add("telegram")


@pytest.fixture
async def slack(world):
    return await world.add("slack")
