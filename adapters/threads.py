"""Long blocking work, such as loading or running a model, that must hold up neither the event loop nor an exit."""

import asyncio
import logging
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import NoReturn, TypeVar, TypeVarTuple

import anyio
import anyio.lowlevel

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

_running: set[object] = set()


def start_thread(work: Callable[[*Arguments], Result], *arguments: *Arguments) -> Future[Result]:
    """Runs `work` in a daemon thread. The interpreter would wait for one of anyio's worker threads before it exits."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work(*arguments))
        except BaseException as error:
            outcome.set_exception(error)

    _running.add(outcome)
    outcome.add_done_callback(_running.discard)
    threading.Thread(target=run, daemon=True).start()
    return outcome


async def in_thread(work: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
    """Awaits `work` in a daemon thread. If the caller is cancelled, `work` runs on and its result is discarded."""
    await anyio.lowlevel.checkpoint()
    done = anyio.Event()
    loop = asyncio.get_running_loop()

    def wake(_: object) -> None:
        with suppress(RuntimeError):  # The loop has ended.
            loop.call_soon_threadsafe(done.set)

    outcome = start_thread(work, *arguments)
    outcome.add_done_callback(wake)
    await done.wait()
    return outcome.result()


async def import_in_thread(work: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
    """`in_thread`, for work that imports libraries and may be done twice.

    If two threads each wait for a module that the other is importing, Python makes one of the imports fail.
    """
    try:
        return await in_thread(work, *arguments)
    except RuntimeError as error:
        if type(error).__name__ != "_DeadlockError":  # it has no public name
            raise
    return await in_thread(work, *arguments)


def exit_process(status: int) -> NoReturn:
    """`sys.exit` for a program that uses `in_thread`. Call it last, once everything is closed.

    A thread that comes back from C++ while the interpreter shuts down aborts the process, so that shutdown is skipped
    while abandoned work still runs.
    """
    if not _running:
        sys.exit(status)
    logging.shutdown()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(status)


def usable_cores() -> int:
    """A container may be allowed fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def model_threads() -> int:
    """How many threads a local model may compute on: half the cores, so that text is not kept waiting."""
    return min(max(usable_cores() // 2, 1), 4)
