"""The daemons that share one database, and how work is divided among them. On SQLite the cluster is one daemon."""

from collections.abc import Awaitable, Callable, Iterable
from typing import Any, Protocol

from gateway.runtime.workers.local import Workers

Step = Callable[[str], Awaitable[bool]]
"""Does the next piece of work for a key, such as a conversation's id, and says whether there may be more."""
Waiting = Callable[[], Awaitable[Iterable[str]]]
"""Lists the keys that have work waiting in the database."""
SINGLETON_QUEUE = "duties"  # stored in PostgreSQL's job queue, so it keeps this name
MAX_SINGLETON_JOBS = 1000
SPARE_WORKERS = 128
"""A lone daemon cannot leave work to others, so it runs this many more workers than it was asked to.

They show that the bot is typing, read files, or wait for remote agents.
"""


class WorkerPool(Protocol):
    """Runs one worker for each key that has work waiting."""

    async def run(self) -> None: ...

    def wake(self, key: str) -> None: ...

    async def sweep(self) -> None: ...


class Cluster:
    def __init__(self) -> None:
        self._handlers: dict[str, Callable[..., None]] = {}

    async def run(self) -> None:
        return

    async def close(self) -> None:
        return

    def workers(self, name: str, step: Step, waiting: Waiting, *, at_once: int) -> WorkerPool:
        """Each key is worked on by one daemon at a time. Past `at_once` keys, this daemon leaves the rest to others."""
        return Workers(step, waiting, at_once + SPARE_WORKERS)

    def singleton_jobs(self, step: Step, waiting: Waiting) -> WorkerPool:
        """Like `workers`, but a daemon that loses the database stops these before another daemon can start them.

        A late conversation worker is stopped by its next commit. Nothing would stop a platform's open socket.
        """
        return self.workers(SINGLETON_QUEUE, step, waiting, at_once=MAX_SINGLETON_JOBS)

    def on(self, topic: str, handler: Callable[..., None]) -> None:
        self._handlers[topic] = handler

    def broadcast(self, topic: str, *details: Any) -> None:
        """Calls the topic's handler in every daemon. It is only a hint that saves a wait, and may be lost."""
        if handler := self._handlers.get(topic):
            handler(*details)
