"""How soon a channel connects again, and how far back its backfill reaches."""

import gc
import weakref
from datetime import UTC, datetime, timedelta

import anyio
import pytest

from adapters.adapter import Adapter, Capabilities, ConnectionLostError
from adapters.feed import Feed
from gateway.runtime.channel_supervisor import HEALTH_CHECK_SECONDS, Channel
from gateway.store.database import StoreError
from tests.gateway.world import WatchedStore
from tests.platforms.loopback import changed, until


class Scripted(Adapter):
    capabilities = Capabilities(text_limit=100)

    def __init__(self):
        self.runs = []
        self.lost = anyio.Event()

    async def run(self, host, since):
        self.runs.append(since)
        self.lost = anyio.Event()
        changed()
        await self.lost.wait()
        raise ConnectionLostError("gone")


@pytest.fixture
def adapter():
    return Scripted()


@pytest.fixture
def next_run_starts_from(adapter, monkeypatch):
    """Lets 30 health checks pass, and then breaks the connection."""
    monkeypatch.setattr("gateway.runtime.channel_supervisor.FIRST_WAIT", 0.001)
    monkeypatch.setattr("gateway.runtime.channel_supervisor.HEALTH_CHECK_SECONDS", 0.001)
    marks = []
    sleep = anyio.sleep

    async def counted(seconds):
        await sleep(seconds)
        marks.append(seconds)
        changed()

    async def next_run_starts_from():
        passed = len(marks)
        runs = len(adapter.runs)
        await until(lambda: len(marks) > passed + 30)
        adapter.lost.set()
        await until(lambda: len(adapter.runs) > runs)
        return adapter.runs[-1]

    monkeypatch.setattr(anyio, "sleep", counted)
    return next_run_starts_from


async def test_the_cursor_moves_only_while_the_channel_is_healthy_and_caught_up(
    tmp_path, adapter, next_run_starts_from
):
    with WatchedStore(tmp_path) as store:
        channel = Channel("test", adapter, store, None, "", {})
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


async def test_a_finished_backfill_moves_the_cursor_although_no_connection_lasts(
    tmp_path, monkeypatch, adapter, next_run_starts_from
):
    async def refuse(event):
        raise StoreError("The disk is full.")

    monkeypatch.setattr("gateway.runtime.channel_supervisor.CURSOR_LAG_CHECKS", 300_000)
    long_ago = datetime.now(UTC) - timedelta(days=1)
    with WatchedStore(tmp_path) as store:
        await store.run(lambda tx: tx.channels.cursor("test", long_ago))
        channel = Channel("test", adapter, store, refuse, "", {})
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(channel.supervise)
            await until(lambda: adapter.runs)
            assert await next_run_starts_from() == long_ago

            with pytest.raises(StoreError):
                await channel.accept(None)
            channel.set_connected(True)
            assert await next_run_starts_from() == long_ago

            channel.set_connected(True)
            assert timedelta(minutes=-60) < await next_run_starts_from() - datetime.now(UTC) < timedelta(minutes=-5)
            tasks.cancel_scope.cancel()


@pytest.mark.parametrize("wrong_by", [timedelta(hours=2), timedelta(days=-100)])
async def test_the_cursor_is_kept_by_the_platforms_clock(tmp_path, adapter, next_run_starts_from, wrong_by):
    async def platform_time():
        return datetime.now(UTC) - wrong_by

    adapter.platform_time = platform_time
    with WatchedStore(tmp_path) as store:
        channel = Channel("test", adapter, store, None, "", {})
        async with anyio.create_task_group() as tasks:
            began = await platform_time()
            tasks.start_soon(channel.supervise)
            [first] = await until(lambda: adapter.runs)
            channel.set_connected(True)
            assert began <= first < await next_run_starts_from() < await platform_time()
            tasks.cancel_scope.cancel()


async def test_the_wait_grows_only_while_no_connection_lasts(tmp_path, monkeypatch, adapter):
    waits = []
    sleep = anyio.sleep

    async def noted(seconds):
        if seconds == HEALTH_CHECK_SECONDS:
            await anyio.Event().wait()
        waits.append(seconds)
        await sleep(0)

    monkeypatch.setattr(anyio, "sleep", noted)
    monkeypatch.setattr("gateway.runtime.channel_supervisor.STEADY_SECONDS", 0)
    with WatchedStore(tmp_path) as store:
        channel = Channel("test", adapter, store, None, "", {})
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(channel.supervise)
            for run, connects in enumerate([False, False, False, True, False]):
                await until(lambda run=run: len(adapter.runs) > run)
                channel.set_connected(connects)
                adapter.lost.set()
            await until(lambda: len(waits) == 5)
            tasks.cancel_scope.cancel()
    assert waits[3] < waits[0] < waits[1] < waits[2]
    assert waits[3] < waits[4] < waits[1]


async def test_a_run_that_has_failed_is_not_kept_in_memory(tmp_path, adapter, next_run_starts_from):
    backlogs = weakref.WeakSet()
    run = adapter.run

    async def run_with_a_backlog(host, since):
        backlogs.add(backlog := Feed())
        await run(host, since)
        await backlog.resume()

    adapter.run = run_with_a_backlog
    with WatchedStore(tmp_path) as store:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(Channel("test", adapter, store, None, "", {}).supervise)
            await until(lambda: adapter.runs)
            await next_run_starts_from()
            gc.collect()
            assert len(backlogs) == 1
            tasks.cancel_scope.cancel()
