from subprocess import CalledProcessError

import anyio
import psutil
import pytest

from adapters.processes import python_output
from tests.platforms.loopback import until


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Writes the module `job` where only this process's `sys.path` leads."""
    monkeypatch.syspath_prepend(tmp_path)
    return (tmp_path / "job.py").write_text


async def test_a_child_gets_its_variables_and_no_token_whose_name_begins_like_a_usual_one(module, monkeypatch):
    monkeypatch.setenv("HOMEASSISTANT_TOKEN", "hunter2")
    module("import os; print(dict(os.environ))")
    printed = await python_output("job", given=b"", variables={"GIVEN": "1"})
    assert b"'GIVEN': '1'" in printed
    assert b"hunter2" not in printed


async def test_more_than_a_pipe_holds_goes_both_ways_at_once(module):
    module("import shutil, sys; shutil.copyfileobj(sys.stdin.buffer, sys.stdout.buffer)")
    given = bytes(range(256)) * 20_000
    assert await python_output("job", given=given) == given


async def test_a_child_that_dies_before_it_has_read_its_input_is_a_failure_with_its_status(module):
    module("raise SystemExit(3)")
    with pytest.raises(CalledProcessError) as failure:
        await python_output("job", given=bytes(5_000_000))
    assert failure.value.returncode == 3


async def test_a_child_that_is_cancelled_as_it_starts_is_killed(module):
    module("import time; time.sleep(60)")
    earlier = set(psutil.Process().children())
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(lambda: python_output("job", given=bytes(5_000_000)))
        while not (started := set(psutil.Process().children()) - earlier):
            await anyio.lowlevel.checkpoint()
        tasks.cancel_scope.cancel()
    await until(lambda: not any(each.is_running() for each in started))
