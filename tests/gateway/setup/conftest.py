import logging
import os
from dataclasses import dataclass

import anyio
import pytest
from typer.testing import CliRunner

from gateway.cli.main import app
from gateway.common.errors import GatehouseError
from gateway.config import environment


@dataclass
class Ran:
    status: int
    output: str


@pytest.fixture(autouse=True)
def _own_folder_and_environment(tmp_path, monkeypatch):
    """Commands put what they read from `.env` into the environment, and replace the log's handlers."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GATEHOUSE_CACHE", str(tmp_path / "cache"))
    before = dict(os.environ)
    handlers = logging.root.handlers[:]
    yield
    os.environ.clear()
    os.environ.update(before)
    logging.root.handlers[:] = handlers


@pytest.fixture
def gatehouse():
    """Runs a command in this process, but as if it had an environment of its own."""

    async def run(*words, answers=(), **variables):
        before = dict(os.environ)
        typed = "".join(f"{each}\n" for each in answers)
        os.environ.update(variables)
        environment._exported.clear()
        try:
            result = await anyio.to_thread.run_sync(lambda: CliRunner().invoke(app, list(map(str, words)), typed))
        finally:
            os.environ.clear()
            os.environ.update(before)
        if isinstance(error := result.exception, GatehouseError):
            return Ran(error.exit_status, f"{result.output}{error}")
        if error and not isinstance(error, SystemExit):
            raise error
        return Ran(result.exit_code, result.output)

    return run
