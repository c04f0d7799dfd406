import socket
import time
from contextlib import suppress

import anyio
import pytest

from gateway.common import systemd


@pytest.fixture
def heard(tmp_path, monkeypatch):
    """Returns the lines that have come since it was last called."""
    monkeypatch.chdir(tmp_path)  # a socket's path is short
    monkeypatch.setenv("NOTIFY_SOCKET", "notify")
    monkeypatch.setenv("WATCHDOG_USEC", "40000")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("notify")
        manager.setblocking(False)

        def lines():
            found = set()
            with suppress(BlockingIOError):
                while True:
                    found |= {*manager.recv(999).decode().split("\n")}
            return found

        lines.socket = manager
        yield lines


async def test_a_slow_start_and_a_dead_channel_keep_it_alive_but_a_stuck_loop_does_not(heard):
    async def next_lines():
        heard()
        with anyio.fail_after(30):
            await anyio.wait_readable(heard.socket)
        return heard()

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(systemd.report, loaded := anyio.Event(), lambda: False)
        for _ in range(3):
            assert {"EXTEND_TIMEOUT_USEC=120000000", "READY=1"} & await next_lines() == {
                "EXTEND_TIMEOUT_USEC=120000000"
            }
        loaded.set()
        await next_lines()
        assert await next_lines() == {"READY=1", "WATCHDOG=1", "STATUS=Running; a channel is not connected"}

        time.sleep(0.1)  # noqa: ASYNC251 - stuck for ten beats
        assert heard() == set()
        assert "WATCHDOG=1" in await next_lines()
        tasks.cancel_scope.cancel()


async def test_a_socket_that_is_not_there_stops_nothing(monkeypatch, tmp_path):
    monkeypatch.setenv("NOTIFY_SOCKET", str(tmp_path / "gone"))
    with anyio.move_on_after(0.01) as waiting:
        await systemd.report(anyio.Event(), bool)
    assert waiting.cancelled_caught
