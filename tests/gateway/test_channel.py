"""How far back a backfill reaches."""

from datetime import UTC, datetime

import anyio

from adapters.adapter import Adapter, Capabilities, ConnectionLostError
from gateway.channel import Channel
from tests.gateway.world import WatchedStore
from tests.platforms.loopback import changed, until


class Scripted(Adapter):
    capabilities = Capabilities(text_limit=100)

    def __init__(self):
        self.runs, self.lost = [], anyio.Event()

    async def run(self, host, since):
        self.runs.append(since)
        self.lost = anyio.Event()
        changed()
        await self.lost.wait()
        raise ConnectionLostError("gone")


async def test_the_cursor_moves_only_while_the_channel_is_healthy_and_caught_up(tmp_path, monkeypatch):
    monkeypatch.setattr("gateway.channel.FIRST_WAIT", 0.001)
    monkeypatch.setattr("gateway.channel.MARK_SECONDS", 0.001)
    marks, sleep = [], anyio.sleep

    async def counted(seconds):
        await sleep(seconds)
        marks.append(seconds)
        changed()

    async def next_run_starts_from():
        passed, runs = len(marks), len(adapter.runs)
        await until(lambda: len(marks) > passed + 30)
        adapter.lost.set()
        await until(lambda: len(adapter.runs) > runs)
        return adapter.runs[-1]

    monkeypatch.setattr(anyio, "sleep", counted)
    with WatchedStore(tmp_path) as store:
        channel = Channel("test", adapter := Scripted(), store, None, "")
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(channel.supervise)
            [first] = await until(lambda: adapter.runs)
            assert await next_run_starts_from() == first

            channel.set_catching_up(True)
            channel.set_connected(True)
            assert await next_run_starts_from() == first
            assert not channel.connected

            connected_at = datetime.now(UTC)
            channel.set_catching_up(False)
            channel.set_connected(True)
            assert await next_run_starts_from() > connected_at
            tasks.cancel_scope.cancel()
