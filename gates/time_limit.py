"""Runs a gate that may be slow, synchronous or async, and gives up on it at a time limit."""

import atexit
import inspect
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from functools import cache

import anyio
from anyio.from_thread import BlockingPortal, start_blocking_portal
from anyio.lowlevel import RunVar

from gates.verdict import AsyncGate, Candidate, Gate, Verdict

MAX_THREADS = 64
_THREADS: RunVar[anyio.CapacityLimiter] = RunVar("gate_threads")


def check_within(seconds: float, gate: Gate | AsyncGate, candidate: Candidate) -> Verdict:
    """Blocks its thread. In the daemon an async gate runs on the daemon's event loop. Raises `GateTimeoutError`."""
    try:
        anyio.from_thread.check_cancelled()
    except anyio.NoEventLoopError:
        return _portal().call(_check_within, seconds, gate, candidate)
    return anyio.from_thread.run(_check_within, seconds, gate, candidate)


class GateTimeoutError(Exception):
    """Apart from `TimeoutError`, which a gate may raise for reasons of its own."""


async def _check_within(seconds: float, gate: Gate | AsyncGate, candidate: Candidate) -> Verdict:
    check: Callable[[Candidate], Verdict | Awaitable[Verdict]] = gate.check
    with anyio.move_on_after(seconds):
        if inspect.iscoroutinefunction(gate.check):
            answer = check(candidate)
        else:
            answer = await anyio.to_thread.run_sync(check, candidate, abandon_on_cancel=True, limiter=_threads())
        return await answer if isinstance(answer, Awaitable) else answer
    raise GateTimeoutError


def _threads() -> anyio.CapacityLimiter:
    """Apart from the default pool, so that slow gates cannot use up the threads that everything else needs."""
    if (limiter := _THREADS.get(None)) is None:
        limiter = anyio.CapacityLimiter(MAX_THREADS)
        _THREADS.set(limiter)
    return limiter


@cache
def _portal() -> BlockingPortal:
    """For commands that have no event loop. It is kept, since a gate's connections belong to one loop."""
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(start_blocking_portal())
