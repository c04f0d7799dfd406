"""Runs transactions in one thread. Those that have queued up share a commit, which costs more than most of them do."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context, copy_context
from dataclasses import dataclass, field
from typing import Any

import anyio

Work = Callable[..., Any]
Commit = Callable[[Sequence[Work], bool], list[Any]]
"""Runs the functions in one transaction, durable or not, and returns their results."""
MAX_QUEUED = 16


@dataclass
class _Job:
    work: Work
    durable: bool
    done: asyncio.Future[None]
    context: Context = field(default_factory=copy_context)
    result: Any = None
    error: BaseException | None = None


class Batches:
    def __init__(self, commit: Commit, *, together: bool) -> None:
        self._commit = commit
        self._batch_size = MAX_QUEUED if together else 1
        self._thread = ThreadPoolExecutor(1, "store")
        self._jobs = deque[_Job]()
        self._queue_slots = anyio.Semaphore(MAX_QUEUED, fast_acquire=True)

    async def run(self, work: Work, *, durable: bool) -> Any:
        """Once it is queued, it is finished even if the caller is cancelled."""
        async with self._queue_slots:
            self._jobs.append(job := _Job(work, durable, asyncio.get_running_loop().create_future()))
            self._thread.submit(self._drain)
            with anyio.CancelScope(shield=True):
                await job.done
        if job.error:
            raise job.error
        return job.result

    def close(self) -> None:
        self._thread.shutdown()

    def _drain(self) -> None:
        if batch := [self._jobs.popleft() for _ in range(min(len(self._jobs), self._batch_size))]:
            self._attempt(batch)
            batch[0].done.get_loop().call_soon_threadsafe(_finish, batch)

    def _attempt(self, batch: list[_Job]) -> None:
        try:
            results = batch[0].context.run(self._commit, [job.work for job in batch], any(job.durable for job in batch))
        except BaseException as error:
            if len(batch) == 1:
                batch[0].error = error
                return
            for job in batch:  # so that only the one at fault fails
                self._attempt([job])
        else:
            for job, result in zip(batch, results, strict=True):
                job.result = result


def _finish(batch: list[_Job]) -> None:
    for job in batch:
        if not job.done.cancelled():
            job.done.set_result(None)
