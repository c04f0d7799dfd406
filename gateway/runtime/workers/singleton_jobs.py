"""What only one daemon may do at a time, for as long as it lives: hold a channel, keep the clock, tidy up."""

from collections.abc import Awaitable, Callable

from gateway.runtime.workers.cluster import Cluster

SingletonJob = Callable[[], Awaitable[None]]


class SingletonJobs:
    """Each is a lane with one endless step, so another daemon takes it over just as it would a conversation."""

    def __init__(self, cluster: Cluster) -> None:
        self._duties: dict[str, SingletonJob] = {}
        self._workers = cluster.singleton_jobs(self._do, self._names)

    def add(self, name: str, duty: SingletonJob) -> None:
        self._duties[name] = duty
        self._workers.wake(name)

    async def run(self) -> None:
        await self._workers.run()

    async def _names(self) -> list[str]:
        return list(self._duties)

    async def _do(self, name: str) -> bool:
        if duty := self._duties.get(name):
            await duty()
        return False
