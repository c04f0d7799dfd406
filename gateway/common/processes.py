"""Starts a child process so that a cancellation cannot lose track of it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from subprocess import PIPE

import anyio
from anyio.abc import Process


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
    return process
