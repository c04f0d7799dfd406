"""Wires the parts that a running daemon has around its `Core`, starts them and stops them."""

import gc
import logging
import signal
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING

import anyio

from adapters.threads import in_thread
from gateway.admin.restore_lock import Tenancy
from gateway.agent.mcp.servers import McpServers
from gateway.agent.plugins.installed import Plugins, load_plugins
from gateway.agent.remote.a2a_agents import A2aAgents
from gateway.agent.team.instructions import contradictions
from gateway.agent.tools.pool import ToolPool
from gateway.app.core import Core
from gateway.app.housekeeping import keep_house
from gateway.app.toolsets import ToolServices, build_tool_pool
from gateway.common import systemd
from gateway.common.repeating import every
from gateway.config.model import Config
from gateway.runtime.config_watcher import ConfigWatcher
from gateway.runtime.daemon_lock import only_daemon
from gateway.runtime.live_config import LiveConfig, Snapshot
from gateway.runtime.telemetry.service import Telemetry
from gateway.runtime.workers.cluster import Cluster
from gateway.store.database import Store
from gateway.turns.scheduler import Turns
from gateway.web.console.parts import Health, Parts
from gateway.web.listener import Listener
from gateway.web.site import Site

if TYPE_CHECKING:
    from gateway.a2a.service import Service
    from gateway.agent.loop import AgentLoop

COUNT_SECONDS = 10
log = logging.getLogger(__name__)


def run_daemon(config: Config, announce: Callable[[str], None]) -> None:
    """Returns after SIGTERM or Ctrl-C. `announce` is given what a person needs to know once it is up."""
    with Tenancy(config) as tenancy, ExitStack() as stack:
        stack.enter_context(only_daemon(config.data_folder))
        store = stack.enter_context(Store(config.data_folder, config.database))
        daemon = Daemon(config, store, Listener(config.http), announce)
        anyio.run(_until_signalled, daemon, tenancy, backend_options={"use_uvloop": True})


class Daemon:
    """Builds and runs every part. To stop it, await `wind_down` and then cancel `run`."""

    def __init__(self, config: Config, store: Store, listener: Listener, announce: Callable[[str], None]) -> None:
        self._config = config
        self._store = store
        self._listener = listener
        self._announce = announce
        self.loaded = anyio.Event()
        self.core: Core | None = None

    @property
    def ready(self) -> bool:
        channels = self.core.channels.values() if self.core else ()
        return self.loaded.is_set() and all(channel.ready for channel in channels)

    async def run(self) -> None:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._listener.serve, lambda: self.ready)  # first, so that /healthz answers early
            await self._work()

    async def _work(self) -> None:
        config = self._config
        store = self._store
        listener = self._listener
        live = LiveConfig(await in_thread(Snapshot.of, config))
        plugins = await in_thread(load_plugins, config)
        watcher = ConfigWatcher(live, store, contradictions)
        await watcher.start()
        servers = McpServers(config.mcp, folder=config.folder, store=store)
        cluster = await in_thread(_load_cluster, store) if store.shared else Cluster()
        remote = A2aAgents(store, live)
        core = Core(store, live, cluster, remote, plugins.commands)
        self.core = core
        pool = build_tool_pool(ToolServices(store=store, channels=core.channels, plugins=plugins, servers=servers))
        a2a = await in_thread(_load_a2a, store, live, core.turns) if config.a2a.enabled else None
        telemetry = await in_thread(Telemetry, config, store)
        parts = Parts(partial(_health, core), servers, plugins, watcher)
        site = await in_thread(Site, store, live, listener.url, a2a.routes if a2a else (), parts)
        site.serve_to_admins("/metrics", telemetry.metrics)
        adapters = {name: await in_thread(settings.build) for name, settings in config.platforms.items()}

        async def open_channel_servers() -> None:
            async for name, adapter in servers.channels():
                core.open_channel(tasks, name, adapter, even_on_workers=True)

        agent: AgentLoop | None = None
        try:
            async with anyio.create_task_group() as tasks:
                for name, adapter in adapters.items():
                    core.open_channel(tasks, name, adapter, listener.public_url)
                for name, adapter in (site.adapters | (a2a.adapters if a2a else {})).items():
                    core.open_channel(tasks, name, adapter, even_on_workers=True)
                listener.open(core.channels if core.is_ingress else {}, site.app)
                if a2a:
                    await a2a.start(tasks)
                core.singleton_jobs.add("housekeeping", partial(keep_house, store, live))
                core.singleton_jobs.add("remote tasks", remote.cancel_abandoned)
                core.start(tasks)
                tasks.start_soon(telemetry.run)
                tasks.start_soon(watcher.run)
                tasks.start_soon(
                    every, COUNT_SECONDS, core.intake.save_counts, "Saving the counts of unaddressed messages"
                )
                tasks.start_soon(servers.run)
                tasks.start_soon(open_channel_servers)
                # Last, since there may be a model to download and servers to wait for. Messages are taken in meanwhile.
                if core.is_worker:
                    agent = await in_thread(_load_agent, store, live, pool, plugins)
                    await servers.settled()
                    tasks.start_soon(core.turns.run, agent)
                    tasks.start_soon(agent.spent.keep_showing)
                self.loaded.set()
                self._announce(f"Gatehouse is running. Model: {config.model.label}.")
                self._announce(f"Open this link to chat (it works once, within an hour):\n{site.sign_in_link()}")
        finally:
            if agent:
                self._announce(f"Spent in this run: {agent.spent.total.in_words}.")
            with anyio.move_on_after(3, shield=True):
                await cluster.close()
                await core.close()
                if agent:
                    await agent.aclose()
            await telemetry.close()

    async def wind_down(self) -> None:
        if self.core:
            await self.core.turns.wind_down()
            await self.core.delivery.wind_down()


async def _until_signalled(daemon: Daemon, tenancy: Tenancy) -> None:
    with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(daemon.run)
            tasks.start_soon(_freeze_once_loaded, daemon)
            tasks.start_soon(systemd.report, daemon.loaded, lambda: daemon.ready)
            tasks.start_soon(tenancy.watch, signals, over := anyio.Event())
            await over.wait()
            log.info("Stopping. What is unanswered will be taken up at the next start.")
            await daemon.wind_down()
            tasks.cancel_scope.cancel()


async def _freeze_once_loaded(daemon: Daemon) -> None:
    """The libraries' objects last for the life of the process, so garbage collections need not walk them."""
    await daemon.loaded.wait()
    gc.freeze()
    # A full collection waits for a quarter more objects than the last one left, and that one counted the frozen.
    gc.collect()
    gc.set_threshold(20_000, 2, 1)  # young collections are rare, so fewer of them lead to an older one


async def _health(core: Core) -> list[Health]:
    reports = []
    for name, channel in core.channels.items():
        is_elsewhere = channel.ready and not channel.listening
        note = channel.problem or ("Another daemon holds it." if is_elsewhere else "")
        reports.append(Health(name, channel.ready, note))
    return reports


def _load_cluster(store: Store) -> Cluster:
    from gateway.runtime.workers.shared import SharedCluster

    return SharedCluster(store)


def _load_a2a(store: Store, live: LiveConfig, turns: Turns) -> "Service":
    from gateway.a2a.service import Service

    return Service(store, live, turns.halt)


def _load_agent(store: Store, live: LiveConfig, pool: ToolPool, plugins: Plugins) -> "AgentLoop":
    from gateway.agent.loop import AgentLoop

    return AgentLoop(store, live, pool, plugins)
