"""The daemons on one database, as each of them sees the others. On SQLite there are no others."""

from collections.abc import Awaitable, Callable, Iterable
from typing import Any, Protocol

from gateway.runtime.workers.local import Workers

Step = Callable[[str], Awaitable[bool]]
Waiting = Callable[[], Awaitable[Iterable[str]]]
MAX_DUTIES = 1000
SPARE_LANES = 128
"""With nobody to leave them to, so many more may begin: they show a typing sign, read files, wait on remote agents."""


class FleetLanes(Protocol):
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

    def workers(self, name: str, step: Step, waiting: Waiting, *, at_once: int) -> FleetLanes:
        """Each lane is run by one daemon at a time. Past `at_once` lanes, this one leaves the rest to others."""
        return Workers(step, waiting, at_once + SPARE_LANES)

    def singleton_jobs(self, step: Step, waiting: Waiting) -> FleetLanes:
        """Lanes that a daemon gives up before another can take them: no commit fences a platform's socket."""
        return self.workers("duties", step, waiting, at_once=MAX_DUTIES)

    def on(self, topic: str, handler: Callable[..., None]) -> None:
        self._handlers[topic] = handler

    def tell(self, topic: str, *details: Any) -> None:
        """Calls the topic's handler in every daemon. It is a hint that spares a wait, and may be lost."""
        if handler := self._handlers.get(topic):
            handler(*details)
