"""Hands a platform's events to the gateway: each chat's in order, and what was missed before what is live.

Each chat has a queue of steps, of which one runs at a time, so a flood in one chat does not hold up the others. A step
that fails stays at the head of its queue and is run again before anything behind it, so no event overtakes another.
"""

from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass

import anyio

from adapters.adapter import Host
from adapters.calls import ending_the_run
from adapters.locks import Locks

CHECK_SECONDS = 60
BACKFILL_WAIT_SECONDS = 10
MAX_QUEUED_PER_CHAT = 1000
MAX_QUEUED = 10_000


@dataclass(eq=False, slots=True)
class Step:
    """Passes one live event, or a chat's missed ones, to `Host.accept`. `run` must be safe to repeat."""

    chat: str
    run: Callable[[], Awaitable[None]]
    done: bool = False


class Feed:
    """Owns the queues. An adapter that keeps one feed for all its runs also keeps the events that were not stored."""

    def __init__(self) -> None:
        self._queues: dict[str, deque[Step]] = {}
        self._locks = Locks()
        self._failure: Exception | None = None
        self._failed = anyio.Event()

    async def offer(self, step: Step) -> None:
        """Returns once the step has run. Raises if it, or one ahead of it, fails. The caller bounds the backlog."""
        self._enqueue(step)
        await self._run_through(step)

    async def backfill(self, steps: Iterable[Step], *, readers: int = 1, pause: float = 0) -> None:
        """Runs steps that read chats' histories, `readers` at a time. Each waits `pause` seconds first."""
        remaining = iter(steps)

        async def read() -> None:
            for step in remaining:
                await anyio.sleep(pause)
                await self.offer(step)

        async with anyio.create_task_group() as tasks:
            for _ in range(readers):
                tasks.start_soon(read)

    async def resume(self) -> None:
        """Forgets the last failure, and runs the steps that are still queued."""
        if self._failure:
            self._failure = None
            self._failed = anyio.Event()
        await self._run_side_by_side([queue[-1] for queue in self._queues.values()])

    def raise_failure(self) -> None:
        """Raises the first failure of any step, if there was one."""
        if self._failure:
            raise self._failure

    async def watch(self) -> None:
        """Waits for a step to fail, in whichever task, and raises its error to end the adapter's run."""
        await self._failed.wait()
        self.raise_failure()

    def _enqueue(self, step: Step) -> None:
        self._queues.setdefault(step.chat, deque()).append(step)

    async def _run_side_by_side(self, last_steps: Iterable[Step]) -> None:
        with ending_the_run():
            async with anyio.create_task_group() as tasks:
                for step in last_steps:
                    tasks.start_soon(self._run_through, step)

    async def _run_through(self, last: Step) -> None:
        """Runs a chat's queue up to and including `last`."""
        async with self._locks[last.chat]:
            while not last.done:
                queue = self._queues[last.chat]
                try:
                    await queue[0].run()
                except Exception as error:
                    self._failure = self._failure or error
                    self._failed.set()
                    raise
                queue.popleft().done = True
                if not queue:
                    del self._queues[last.chat]


class WebhookFeed(Feed):
    """A feed for a platform with no socket to watch, which seldom posts a webhook a second time.

    With `waits_for_backfill`, live events are held until `serve` has read what was missed.
    """

    def __init__(self, *, waits_for_backfill: bool) -> None:
        super().__init__()
        self._waits_for_backfill = waits_for_backfill
        self._backfilled = anyio.Event()

    async def take(self, steps: Sequence[Step]) -> bool:
        """Runs the steps of one webhook request. True if all are stored, so that it may be acknowledged."""
        if sum(map(len, self._queues.values())) >= MAX_QUEUED:
            return False
        full = {step.chat for step in steps if len(self._queues.get(step.chat, ())) >= MAX_QUEUED_PER_CHAT}
        last_steps: dict[str, Step] = {}
        for step in steps:
            if step.chat not in full:
                self._enqueue(step)
                last_steps[step.chat] = step
        if self._waits_for_backfill:
            with anyio.move_on_after(BACKFILL_WAIT_SECONDS) as wait:
                await self._backfilled.wait()
            if wait.cancelled_caught:
                return False
        await self._run_side_by_side(last_steps.values())
        return not full

    async def serve(self, host: Host, check: Callable[[], Awaitable[None]]) -> None:
        """The adapter's `run`. `check` calls the platform, and backfills if it can: at once, and then at intervals."""
        try:
            while True:
                await check()
                await self.resume()
                self._backfilled.set()
                host.set_connected(True)
                with anyio.move_on_after(CHECK_SECONDS):
                    await self.watch()
        finally:
            if self._backfilled.is_set():
                self._backfilled = anyio.Event()
            host.set_connected(False)
