"""Jobs that exactly one daemon of a cluster runs, such as holding a channel's connection, or housekeeping."""

from collections.abc import Awaitable, Callable

from gateway.runtime.workers.cluster import Cluster

SingletonJob = Callable[[], Awaitable[None]]


class SingletonJobs:
    """Each job is a worker with one endless step, so another daemon takes it over just as it would a conversation."""

    def __init__(self, cluster: Cluster) -> None:
        self._jobs: dict[str, SingletonJob] = {}
        self._workers = cluster.singleton_jobs(self._run_job, self._names)

    def add(self, name: str, job: SingletonJob) -> None:
        self._jobs[name] = job
        self._workers.wake(name)

    async def run(self) -> None:
        await self._workers.run()

    async def _names(self) -> list[str]:
        return list(self._jobs)

    async def _run_job(self, name: str) -> bool:
        if job := self._jobs.get(name):
            await job()
        return False
