"""Starts and ends child processes, so that a cancellation cannot lose one and none inherits the daemon's secrets."""

import os
import signal
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, CalledProcessError

import anyio
from anyio.abc import Process

CLOSING_SECONDS = 1
"""How long a killed process may take to release its pipes."""
_FOR_PYTHON = (
    *("PATH", "HOME", "TMPDIR", "LANG", "LC_ALL", "LC_CTYPE", "LD_LIBRARY_PATH", "LD_PRELOAD"),
    *("PYTHONHOME", "PYTHONUTF8", "PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX"),
    *("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "MPLCONFIGDIR"),
)


def inherited(names: Iterable[str]) -> dict[str, str]:
    """Those of these environment variables that are set."""
    return {name: os.environ[name] for name in names if name in os.environ}


async def start_process(
    argv: Sequence[str | Path],
    *,
    environment: Mapping[str, str],
    folder: Path | None = None,
    stderr: int = PIPE,
    own_group: bool = False,
) -> Process:
    """The caller must end the process, even if it is cancelled. Raises OSError if the program cannot start."""
    await anyio.lowlevel.checkpoint_if_cancelled()
    # Cancelled while it connects the pipes, asyncio leaves them open, and kills the child but not the child's children.
    with anyio.CancelScope(shield=True):
        process = await anyio.open_process(
            argv, cwd=folder, env=environment, stderr=stderr, start_new_session=own_group
        )
    return process  # noqa: RET504 - mypy knows that a cancel scope can swallow an exception


def kill_group(process: Process) -> None:
    """For a process with its `own_group`: kills it, and all that it has started."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


async def end_process(process: Process) -> None:
    """Kills it if it still runs, and closes its pipes, even in a task that is cancelled."""
    if process.returncode is None:
        with suppress(ProcessLookupError):
            process.kill()
    with anyio.move_on_after(CLOSING_SECONDS, shield=True), suppress(anyio.BrokenResourceError, OSError):
        await process.aclose()


async def send_input(process: Process, given: bytes) -> None:
    """Writes all of its standard input, which it need not read."""
    assert process.stdin
    with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError, OSError):
        await process.stdin.send(given)
        await process.stdin.aclose()


async def start_python(module: str, *arguments: str, variables: Mapping[str, str] | None = None) -> Process:
    """Runs a module of this installation. Its standard error is dropped, since a message could quote its input."""
    environment = inherited(_FOR_PYTHON) | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), **(variables or {})}
    return await start_process(
        [sys.executable, "-P", "-m", module, *arguments], environment=environment, stderr=DEVNULL
    )


async def python_output(
    module: str, *arguments: str, given: bytes, variables: Mapping[str, str] | None = None
) -> bytes:
    """Runs a module to its end on `given`, and returns what it printed. Raises `CalledProcessError` if it fails."""
    process = await start_python(module, *arguments, variables=variables)
    try:
        assert process.stdout
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(send_input, process, given)
            chunks = [chunk async for chunk in process.stdout]
        if status := await process.wait():
            raise CalledProcessError(status, module)
        return b"".join(chunks)
    finally:
        await end_process(process)
