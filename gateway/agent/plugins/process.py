"""Runs one hook's command, within bounds of time and output."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import anyio
from anyio.abc import ByteReceiveStream

from adapters.processes import end_process, inherited, kill_group, send_input, start_process

MAX_OUTPUT_BYTES = 1_000_000
INHERITED = ("PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "TZ", "TMPDIR")
_DRAIN_SECONDS = 1


@dataclass(frozen=True)
class Finished:
    status: int
    stdout: str = field(repr=False)
    stderr: str = field(repr=False)


async def run_command(
    argv: Sequence[str], given: bytes, *, folder: Path, variables: Mapping[str, str], seconds: float
) -> Finished:
    """Raises TimeoutError, or OSError if it cannot start. However it ends, what it started is killed."""
    environment = inherited(INHERITED) | dict(variables)
    process = await start_process(argv, environment=environment, folder=folder, own_group=True)
    stdout = bytearray()
    stderr = bytearray()
    try:
        assert process.stdout
        assert process.stderr
        with anyio.fail_after(seconds):
            async with anyio.create_task_group() as pipes:
                pipes.start_soon(send_input, process, given)
                pipes.start_soon(_read, process.stdout, stdout)
                pipes.start_soon(_read, process.stderr, stderr)
                status = await process.wait()
                kill_group(process)  # a child left behind would hold the pipes open
                pipes.cancel_scope.deadline = anyio.current_time() + _DRAIN_SECONDS
    finally:
        if process.returncode is None:
            kill_group(process)
        await end_process(process)
    return Finished(status, _text(stdout), _text(stderr))


async def _read(stream: ByteReceiveStream, into: bytearray) -> None:
    async for chunk in stream:
        if len(into) <= MAX_OUTPUT_BYTES:
            into += chunk


def _text(output: bytearray) -> str:
    """Output past the limit is dropped whole, since half a JSON answer would be taken for plain text."""
    return output.decode("utf-8-sig", errors="replace").strip() if len(output) <= MAX_OUTPUT_BYTES else ""
