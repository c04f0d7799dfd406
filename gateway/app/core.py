"""Connects the parts that every message passes: channels, intake, turns and delivery. The daemon and evals use it."""

from collections.abc import Mapping
from functools import partial

import anyio
from anyio.abc import TaskGroup

from adapters.adapter import Adapter
from gateway.agent.remote.runner import RemoteAgents, RemoteRunner
from gateway.inbound.commands import COMMANDS
from gateway.inbound.intake import Intake
from gateway.outbound.sender import ReplySender
from gateway.runtime.channel_supervisor import Channel
from gateway.runtime.live_config import LiveConfig
from gateway.runtime.workers.cluster import Cluster
from gateway.runtime.workers.singleton_jobs import SingletonJobs
from gateway.store.database import Store
from gateway.turns.scheduler import Turns


class Core:
    """Owns those parts, and knows which of them run under this daemon's `role`."""

    def __init__(
        self, store: Store, live: LiveConfig, cluster: Cluster, remote: RemoteAgents, plugin_commands: Mapping[str, str]
    ) -> None:
        store.wording = lambda: live.config.wording
        self._store = store
        self._cluster = cluster
        self.is_ingress = not store.shared or live.config.role != "worker"
        self.is_worker = not store.shared or live.config.role != "ingress"
        self.channels: dict[str, Channel] = {}
        self.singleton_jobs = SingletonJobs(cluster)
        self.delivery = ReplySender(store, live, self.channels, cluster)
        self.turns = Turns(store, live, self.channels, self.delivery, cluster, RemoteRunner(store, live, remote))
        self.intake = Intake(store, live, self.turns, self.delivery, plugin_commands)
        cluster.on("health", self._on_health_report)

    def start(self, tasks: TaskGroup) -> None:
        """Starts everything but `turns`, which must wait for the agent to load."""
        tasks.start_soon(self._cluster.run)
        if self.is_ingress:
            tasks.start_soon(self.singleton_jobs.run)

    def open_channel(
        self, tasks: TaskGroup, name: str, adapter: Adapter, public_url: str = "", *, even_on_workers: bool = False
    ) -> None:
        self.channels[name] = channel = Channel(name, adapter, self._store, self.intake.accept, public_url, COMMANDS)
        if not adapter.listens_alone and (self.is_ingress or even_on_workers):
            tasks.start_soon(channel.supervise)
        elif self._store.shared:
            tasks.start_soon(channel.stand_by)
        self.singleton_jobs.add(f"channel {name}", partial(self._hold, channel))

    async def close(self) -> None:
        for channel in self.channels.values():
            await channel.adapter.close()
        await self.intake.save_counts()

    async def _hold(self, channel: Channel) -> None:
        """The channel's singleton job: its sends, and its connection where the platform allows only one."""
        if self._store.shared:
            await channel.started.wait()
        async with anyio.create_task_group() as tasks:
            if channel.adapter.listens_alone:
                tasks.start_soon(channel.supervise)
            tasks.start_soon(self.delivery.run, channel.name)
            while self._store.shared:
                self._cluster.broadcast("health", channel.name, channel.connected, channel.problem)
                await anyio.sleep(1)

    def _on_health_report(self, name: str, connected: bool, problem: str) -> None:
        if channel := self.channels.get(name):
            channel.note_holder_health(connected, problem)
