"""Runs a `Preparer` in a child process of low priority, so that indexing takes no time from chat.

In a thread it would compete for the interpreter with every message. Both ends of the pipe are this module.
"""

import os
import pickle
import sys
from contextlib import suppress
from pathlib import Path
from typing import Self

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

from adapters.processes import end_process, start_python
from gates.redaction.settings import RedactSettings
from gateway.domain.documents import PreparedDocument

SECONDS_FOR_ONE = 1800
NICENESS = 10
"""Not the lowest priority, at which a change would wait for minutes on a busy machine."""
_LENGTH_BYTES = 8


class ChildPreparer:
    """The child starts at the first document, and ends with the `async with` block, which frees its memory."""

    def __init__(self, redact: RedactSettings, model_folder: str, *, in_background: bool) -> None:
        self._in_background = in_background
        self._settings = (redact, model_folder)
        self._process: Process | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._end()

    async def prepare(self, path: str, location: Path) -> PreparedDocument:
        """If the child dies or runs out of time on it, the next document gets a new one."""
        try:
            with anyio.fail_after(SECONDS_FOR_ONE):
                process = self._process or await self._start()
                assert process.stdin
                assert process.stdout
                await process.stdin.send(pickle.dumps((path, location)))
                answers = BufferedByteReceiveStream(process.stdout)
                answer = await answers.receive_exactly(int.from_bytes(await answers.receive_exactly(_LENGTH_BYTES)))
        except (TimeoutError, anyio.IncompleteRead, anyio.BrokenResourceError, ConnectionError):
            await self._end()
            return PreparedDocument(problem="it took too much time or memory to index")
        prepared: PreparedDocument = await anyio.to_thread.run_sync(pickle.loads, answer)
        return prepared

    async def _start(self) -> Process:
        self._process = await start_python(__name__)
        assert self._process.stdin
        if self._in_background:
            with suppress(OSError):  # it has died, or our own priority is lower already
                os.setpriority(os.PRIO_PROCESS, self._process.pid, NICENESS)
        await self._process.stdin.send(pickle.dumps(self._settings))
        return self._process

    async def _end(self) -> None:
        if process := self._process:
            self._process = None
            await end_process(process)


def _serve() -> None:
    """Ends at the end of its input, and so with a parent that was killed."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not get among the answers
    from gateway.knowledge.preparing import Preparer

    preparer = Preparer(*pickle.load(sys.stdin.buffer))
    with suppress(EOFError):
        while True:
            answer = pickle.dumps(preparer.prepare(*pickle.load(sys.stdin.buffer)))
            answers.write(len(answer).to_bytes(_LENGTH_BYTES) + answer)
            answers.flush()


if __name__ == "__main__":
    _serve()
