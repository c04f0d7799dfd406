"""Workers as Procrastinate jobs, for daemons that share a PostgreSQL database."""

import asyncio
import json
import logging
import math
import secrets
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

import anyio
from procrastinate import App, JobContext, PsycopgConnector
from procrastinate.exceptions import ConnectorException
from psycopg_pool import AsyncConnectionPool

from adapters.locks import Locks
from gateway.common.repeating import RETRY_SECONDS, every, log_and_pause
from gateway.runtime.workers.cluster import MAX_SINGLETON_JOBS, SINGLETON_QUEUE, Cluster, Step, Waiting, WorkerPool
from gateway.runtime.workers.local import SWEEP_SECONDS
from gateway.store.database import Store, StoreError
from gateway.store.jobs import Jobs, claim
from gateway.store.postgres import Postgres

HEARTBEAT_SECONDS = 2
STALLED_SECONDS = 8
LEASE_SECONDS = STALLED_SECONDS - HEARTBEAT_SECONDS
"""The soonest that a daemon's jobs can be taken after it last reached the database."""
STOP_SECONDS = 3
STEPS_IN_A_JOB = 4
FETCH_SECONDS = 0.5
"""Procrastinate hears of a new job at once, but has to poll to find that a job is no longer locked."""
MAX_QUEUED_HINTS = 1000
_HINT_CHANNEL = "gatehouse"
log = logging.getLogger(__name__)


class SharedCluster(Cluster):
    def __init__(self, store: Store) -> None:
        super().__init__()
        assert isinstance(store.backend, Postgres)
        self._pool: AsyncConnectionPool = AsyncConnectionPool(
            store.backend.conninfo,
            min_size=1,
            max_size=4,
            timeout=STALLED_SECONDS,
            reconnect_timeout=RETRY_SECONDS,  # or its waits double, and outlast an outage by minutes
            check=AsyncConnectionPool.check_connection,
            open=False,
        )
        self._connector = PsycopgConnector()
        self._name = secrets.token_hex(8)
        self._opened = anyio.Event()
        self._jobs = Jobs(self._connector)
        self._hints_in, self._hints_out = anyio.create_memory_object_stream[str](MAX_QUEUED_HINTS)

    async def run(self) -> None:
        await self._pool.open()
        await self._connector.open_async(self._pool)
        self._opened.set()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_retry_forever, self._publish_hints)
            tasks.start_soon(_retry_forever, lambda: self._connector.listen_notify(self._receive_hint, [_HINT_CHANNEL]))

    async def close(self) -> None:
        self._hints_in.close()
        self._hints_out.close()
        await self._pool.close(1)

    def workers(self, name: str, step: Step, waiting: Waiting, *, at_once: int) -> WorkerPool:
        return _JobWorkers(App(connector=self._connector), self._jobs, self._opened, name, step, waiting, at_once)

    def singleton_jobs(self, step: Step, waiting: Waiting) -> WorkerPool:
        app = App(connector=self._connector)
        return _JobWorkers(
            app, self._jobs, self._opened, SINGLETON_QUEUE, step, waiting, MAX_SINGLETON_JOBS, LEASE_SECONDS
        )

    def broadcast(self, topic: str, *details: Any) -> None:
        super().broadcast(topic, *details)
        with suppress(anyio.WouldBlock):
            self._hints_in.send_nowait(json.dumps([self._name, topic, *details]))

    async def _publish_hints(self) -> None:
        async for hint in self._hints_out:
            await self._jobs.notify(_HINT_CHANNEL, hint)

    async def _receive_hint(self, *, channel: str, payload: str) -> None:
        sender, *hint = json.loads(payload)
        if sender != self._name:
            super().broadcast(*hint)


class _JobWorkers:
    """A job runs only a few steps for its key, so that keys take turns. A trigger on the inbox defers the jobs."""

    def __init__(
        self,
        app: App,
        jobs: Jobs,
        opened: anyio.Event,
        name: str,
        step: Step,
        waiting: Waiting,
        at_once: int,
        lease: float = math.inf,
    ) -> None:
        """A job ends once the database has not confirmed it for `lease` seconds."""
        self._app = app
        self._jobs = jobs
        self._opened = opened
        self._lease = lease
        self._name = name
        self._step = step
        self._waiting = waiting
        self._at_once = at_once
        self._running: dict[int, anyio.CancelScope] = {}
        self._latest_jobs: dict[str, int] = {}
        self._lanes = Locks()
        self._ended: set[int] = set()
        app.task(name=name, queue=name, pass_context=True)(self._job)

    async def run(self) -> None:
        await self._opened.wait()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_retry_forever, self._work, self._cancel_jobs)
            await _retry_forever(self._watch)

    def wake(self, key: str) -> None:
        return

    async def sweep(self) -> None:
        return

    async def _watch(self) -> None:
        while True:
            await self._jobs.drop_stalled(self._name, STALLED_SECONDS)
            await self._confirm()
            await self._jobs.drop_surplus(self._name)
            await self._jobs.defer_missing(self._name, list(await self._waiting()))
            ended = set(self._ended)
            await anyio.sleep(SWEEP_SECONDS)
            if ended:
                await self._jobs.drop(ended)
                self._ended -= ended

    async def _confirm(self) -> None:
        asked_at = anyio.current_time()
        held = dict(self._running)
        gone = await self._jobs.gone(held)
        for job_id in held.keys() & self._running.keys():
            if job_id in gone:
                log.warning("This daemon stalled, and another has taken over one of its jobs (%s)", self._name)
                held[job_id].cancel()
            elif not held[job_id].cancel_called:
                held[job_id].deadline = asked_at + self._lease

    async def _work(self) -> None:
        await self._app.run_worker_async(
            queues=[self._name],
            concurrency=self._at_once,
            delete_jobs="always",
            install_signal_handlers=False,
            fetch_job_polling_interval=FETCH_SECONDS,
            abort_job_polling_interval=math.inf,
            update_heartbeat_interval=HEARTBEAT_SECONDS,
            stalled_worker_timeout=STALLED_SECONDS,
            shutdown_graceful_timeout=SWEEP_SECONDS,
        )

    def _cancel_jobs(self) -> None:
        for scope in self._running.values():
            scope.cancel()

    async def _job(self, context: JobContext, lane: str) -> None:
        """`lane` is the key. Stored jobs have their argument under that name."""
        job_id = context.job.id
        assert job_id
        claim.set(job_id)
        # A job that was taken from this daemon can come straight back to it, before it has noticed the loss.
        if earlier := self._latest_jobs.get(lane):
            self._running[earlier].cancel()
        self._latest_jobs[lane] = job_id
        try:
            with anyio.move_on_after(self._lease) as self._running[job_id]:
                async with self._lanes[lane]:
                    await self._take_steps(lane)
        finally:
            if self._latest_jobs.get(lane) == job_id:
                del self._latest_jobs[lane]
            if self._running.pop(job_id).deadline <= anyio.current_time():
                log.warning("This daemon has lost touch with PostgreSQL, and has let go of: %s", lane)
            self._ended.add(job_id)

    async def _take_steps(self, lane: str) -> None:
        try:
            for _ in range(STEPS_IN_A_JOB):
                if not await self._step(lane):
                    break
        except Exception as error:
            await log_and_pause(error)


async def _retry_forever(
    work: Callable[[], Coroutine[Any, Any, None]], on_stop: Callable[[], None] | None = None
) -> None:
    async def attempt() -> None:
        # A plain asyncio task, since Procrastinate and psycopg expect to be cancelled once and then to clean up.
        # anyio would cancel each await of the cleanup too, and leave connections open.
        task = asyncio.create_task(work())
        try:
            await asyncio.shield(task)
        except* ConnectorException:
            raise StoreError("PostgreSQL is out of reach. Check the server, the network and `database`.") from None
        finally:
            task.cancel()
            if on_stop:
                on_stop()
            with anyio.move_on_after(STOP_SECONDS, shield=True):
                await asyncio.wait([task])

    await every(RETRY_SECONDS, attempt, "Sharing work with other daemons", RETRY_SECONDS)
