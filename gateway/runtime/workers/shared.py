"""Lanes as Procrastinate jobs, for daemons that share a PostgreSQL database."""

import asyncio
import json
import logging
import math
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import anyio
from procrastinate import App, JobContext, PsycopgConnector
from procrastinate.exceptions import ConnectorException
from psycopg_pool import AsyncConnectionPool

from gateway.common.repeating import REST_SECONDS, every, rest
from gateway.runtime.workers.cluster import MAX_DUTIES, Cluster, FleetLanes, Step, Waiting
from gateway.runtime.workers.local import SWEEP_SECONDS
from gateway.store.database import Store, StoreError
from gateway.store.jobs import Jobs, claim
from gateway.store.postgres import Postgres

HEARTBEAT_SECONDS, STALLED_SECONDS = 2, 8
LEASE_SECONDS = STALLED_SECONDS - HEARTBEAT_SECONDS
"""The soonest that a daemon's jobs can be taken after it last reached the database."""
STOP_SECONDS = 3
STEPS_IN_A_JOB, FETCH_SECONDS = 4, 0.5
"""Procrastinate hears of a new job at once, but only finds by looking that one is no longer locked."""
MAX_UNTOLD = 1000
_HINTS = "gatehouse"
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
            reconnect_timeout=REST_SECONDS,  # or its waits double, and outlast an outage by minutes
            check=AsyncConnectionPool.check_connection,
            open=False,
        )
        self._connector, self._name, self._opened = PsycopgConnector(), secrets.token_hex(8), anyio.Event()
        self._jobs = Jobs(self._connector)
        self._to_tell, self._untold = anyio.create_memory_object_stream[str](MAX_UNTOLD)

    async def run(self) -> None:
        await self._pool.open()
        await self._connector.open_async(self._pool)
        self._opened.set()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_keep, self._pass_on)
            tasks.start_soon(_keep, lambda: self._connector.listen_notify(self._hear, [_HINTS]))

    async def close(self) -> None:
        self._to_tell.close()
        self._untold.close()
        await self._pool.close(1)

    def workers(self, name: str, step: Step, waiting: Waiting, *, at_once: int) -> FleetLanes:
        return _JobLanes(App(connector=self._connector), self._jobs, self._opened, name, step, waiting, at_once)

    def singleton_jobs(self, step: Step, waiting: Waiting) -> FleetLanes:
        app = App(connector=self._connector)
        return _JobLanes(app, self._jobs, self._opened, "duties", step, waiting, MAX_DUTIES, LEASE_SECONDS)

    def tell(self, topic: str, *details: Any) -> None:
        super().tell(topic, *details)
        with suppress(anyio.WouldBlock):
            self._to_tell.send_nowait(json.dumps([self._name, topic, *details]))

    async def _pass_on(self) -> None:
        async for hint in self._untold:
            await self._jobs.notify(_HINTS, hint)

    async def _hear(self, *, channel: str, payload: str) -> None:
        sender, *hint = json.loads(payload)
        if sender != self._name:
            super().tell(*hint)


class _JobLanes:
    """A job is a few steps of its lane, so that lanes take turns. The inbox defers one with each row that can go on."""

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
        self._app, self._jobs, self._opened, self._lease = app, jobs, opened, lease
        self._name, self._step, self._waiting, self._at_once = name, step, waiting, at_once
        self._running: dict[int, anyio.CancelScope] = {}
        self._ended: set[int] = set()
        app.task(name=name, queue=name, pass_context=True)(self._job)

    async def run(self) -> None:
        await self._opened.wait()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_keep, self._work)
            await _keep(self._watch)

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
        asked_at, held = anyio.current_time(), dict(self._running)
        gone = await self._jobs.gone(held)
        for job_id in held.keys() & self._running.keys():
            if job_id in gone:
                log.warning("This daemon stalled, and has left some of its %s to another", self._name)
                held[job_id].cancel()
            elif not held[job_id].cancel_called:
                held[job_id].deadline = asked_at + self._lease

    async def _work(self) -> None:
        # A task of asyncio's own, since the worker expects to be cancelled once and then to be let tidy up.
        worker = asyncio.create_task(
            self._app.run_worker_async(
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
        )
        try:
            await asyncio.shield(worker)
        finally:
            worker.cancel()
            for scope in self._running.values():
                scope.cancel()
            with anyio.move_on_after(STOP_SECONDS, shield=True):
                await asyncio.wait([worker])

    async def _job(self, context: JobContext, lane: str) -> None:
        job_id = context.job.id
        assert job_id
        claim.set(job_id)
        try:
            with anyio.move_on_after(self._lease) as self._running[job_id]:
                try:
                    for _ in range(STEPS_IN_A_JOB):
                        if not await self._step(lane):
                            break
                except Exception as error:
                    await rest(error)
        finally:
            if self._running.pop(job_id).deadline <= anyio.current_time():
                log.warning("This daemon has lost touch with PostgreSQL, and has let go of: %s", lane)
            self._ended.add(job_id)


async def _keep(work: Callable[[], Awaitable[None]]) -> None:
    async def worded() -> None:
        try:
            await work()
        except* ConnectorException:
            raise StoreError("PostgreSQL is out of reach. Check the server, the network and `database`.") from None

    await every(REST_SECONDS, worded, "Sharing work with other daemons", REST_SECONDS)
