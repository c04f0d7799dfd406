"""Outside the daemon, as in `gatehouse check`, there is no event loop to run a gate on."""

import asyncio
import threading
from types import SimpleNamespace

import pytest

from gates.time_limit import GateTimeoutError, check_within
from gates.verdict import Candidate, Pass
from tests.gates.building import message

CANDIDATE = Candidate(message=message())


def test_an_async_gate_always_runs_on_the_same_loop():
    loops = set()

    async def check(candidate):
        loops.add(asyncio.get_running_loop())
        return Pass(candidate.message.text)

    assert [check_within(30, SimpleNamespace(check=check), CANDIDATE) for _ in range(2)] == [Pass("hello")] * 2
    assert len(loops) == 1


def test_a_synchronous_gate_that_hangs_is_given_up():
    opened = threading.Event()
    with pytest.raises(GateTimeoutError):
        check_within(0.01, SimpleNamespace(check=lambda _: opened.wait(30)), CANDIDATE)
    opened.set()
