import subprocess
import sys
import threading
from importlib._bootstrap import _DeadlockError
from unittest.mock import Mock

import pytest

from adapters.threads import import_in_thread, in_thread

ABANDONS_WORK = """
import threading, anyio
from adapters.threads import exit_process, in_thread

async def main():
    async with anyio.create_task_group() as group:
        group.start_soon(in_thread, threading.Event().wait)
        await anyio.wait_all_tasks_blocked()
        group.cancel_scope.cancel()

anyio.run(main)
print("stopped")
"""


async def test_work_runs_off_the_loop_and_its_outcome_comes_back():
    assert await in_thread(threading.get_ident) != threading.get_ident()
    with pytest.raises(ZeroDivisionError):
        await in_thread(divmod, 1, 0)


@pytest.mark.parametrize(("ending", "status"), [("", 0), ("exit_process(0)", 0), ("exit_process(3)", 3)])
def test_work_that_never_ends_does_not_hold_up_an_exit(ending, status):
    done = subprocess.run([sys.executable, "-c", ABANDONS_WORK + ending], capture_output=True, timeout=60)

    assert (done.returncode, done.stdout.strip(), done.stderr) == (status, b"stopped", b"")


async def test_only_an_import_that_lost_a_deadlock_is_tried_again():
    assert await import_in_thread(Mock(side_effect=[_DeadlockError(), "loaded"])) == "loaded"
    with pytest.raises(RuntimeError, match="another"):
        await import_in_thread(Mock(side_effect=[RuntimeError("another"), "loaded"]))
