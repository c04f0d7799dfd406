"""The only place where the parts are wired together."""

import gc
import logging
import signal
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING

import anyio

from adapters.adapter import Adapter
from adapters.threads import in_thread
from gateway.channel import Channel
from gateway.config.model import Config
from gateway.delivery import Delivery
from gateway.erasing import apply_retention
from gateway.intake import Intake
from gateway.logs import explained
from gateway.mcp.servers import McpServers
from gateway.plugins.installed import Plugins, load_plugins
from gateway.policy import Policy
from gateway.running import only_daemon
from gateway.store.database import Store, StoreError, Transaction
from gateway.team.passing import settle
from gateway.team.schedules import fire_due
from gateway.tools import approvals
from gateway.turns import Turns
from gateway.web.listener import Listener
from gateway.web.site import Site

if TYPE_CHECKING:
    from gateway.a2a.service import Service
    from gateway.agent.loop import AgentLoop

CHORE_SECONDS, RETENTION_SECONDS = 10, 3600
log = logging.getLogger(__name__)


def run_daemon(config: Config, announce: Callable[[str], None]) -> None:
    """Returns after SIGTERM or Ctrl-C. `announce` is given what a person needs to know once it is up."""
    with ExitStack() as stack:
        stack.enter_context(only_daemon(config.data_folder))
        store = stack.enter_context(Store(config.data_folder))
        anyio.run(_until_signalled, Daemon(config, store, Listener(config.http), announce))


class Daemon:
    def __init__(self, config: Config, store: Store, listener: Listener, announce: Callable[[str], None]) -> None:
        self._config, self._store, self._listener, self._announce = config, store, listener, announce
        self._channels: dict[str, Channel] = {}
        self.loaded = anyio.Event()
        self._delivery: Delivery | None = None

    @property
    def ready(self) -> bool:
        return self.loaded.is_set() and all(channel.connected for channel in self._channels.values())

    async def run(self) -> None:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._listener.serve, lambda: self.ready)  # first, so that /healthz answers early
            await self._work()

    async def _work(self) -> None:
        config, store, channels, listener = self._config, self._store, self._channels, self._listener
        policy, plugins = await in_thread(Policy, config), await in_thread(load_plugins, config)
        servers = McpServers(config.mcp, folder=config.folder, store=store)
        self._delivery = delivery = Delivery(store, policy, channels)
        turns = Turns(store, policy, channels, delivery)
        intake = Intake(store, policy, turns, delivery, plugins.commands)
        a2a = await in_thread(_load_a2a, store, policy, turns) if config.a2a.enabled else None
        site = await in_thread(Site, store, policy, listener.url, a2a.routes if a2a else ())
        adapters = {name: await in_thread(settings.build) for name, settings in config.platforms.items()}

        def open_channel(name: str, adapter: Adapter) -> None:
            channels[name] = Channel(name, adapter, store, intake.accept, listener.public_url)
            tasks.start_soon(channels[name].supervise)

        async def open_channel_servers() -> None:
            async for name, adapter in servers.channels():
                open_channel(name, adapter)

        try:
            async with anyio.create_task_group() as tasks:
                for name, adapter in (adapters | site.adapters | (a2a.adapters if a2a else {})).items():
                    open_channel(name, adapter)
                listener.open(channels, site.app)
                if a2a:
                    await a2a.start(tasks)
                tasks.start_soon(delivery.lanes.run)
                tasks.start_soon(policy.watch, store)
                tasks.start_soon(_chores, store, policy, intake)
                tasks.start_soon(_keep_time, store, policy)
                tasks.start_soon(servers.run)
                tasks.start_soon(open_channel_servers)
                # Last, since there may be a model to download and servers to wait for. Messages are taken in meanwhile.
                agent = await in_thread(_load_agent, store, policy, servers, plugins)
                await servers.settled()
                tasks.start_soon(turns.run, agent)
                self.loaded.set()
                self._announce(f"Gatehouse is running. Model: {config.model.label}.")
                self._announce(f"Open this link to chat (it works once, within an hour):\n{site.sign_in_link()}")
        finally:
            with anyio.move_on_after(3, shield=True):
                for channel in channels.values():
                    await channel.adapter.close()
                await intake.save_counts()

    async def wind_down(self) -> None:
        if self._delivery:
            await self._delivery.wind_down()


async def _until_signalled(daemon: Daemon) -> None:
    with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(daemon.run)
            tasks.start_soon(_freeze_once_loaded, daemon)
            await anext(signals)
            log.info("Stopping. What is unanswered will be taken up at the next start.")
            await daemon.wind_down()
            tasks.cancel_scope.cancel()


async def _freeze_once_loaded(daemon: Daemon) -> None:
    """What the libraries built will last, so garbage collections need not walk it."""
    await daemon.loaded.wait()
    gc.freeze()


async def _keep_time(store: Store, policy: Policy) -> None:
    """What falls due becomes rows, which the lanes' sweeps find."""

    def tick(tx: Transaction) -> None:
        approvals.expire(tx)
        fire_due(tx, policy.config)
        settle(tx, policy.config)

    while True:
        try:
            await store.run(tick)
        except Exception as error:
            log.error("Schedules and expiries were put off: %s", explained(error))
            await anyio.sleep(CHORE_SECONDS)
        await anyio.sleep(1)


async def _chores(store: Store, policy: Policy, intake: Intake) -> None:
    retention_due = 0.0
    while True:
        try:
            await intake.save_counts()
            if anyio.current_time() >= retention_due:
                retention_due = anyio.current_time() + RETENTION_SECONDS
                await anyio.to_thread.run_sync(apply_retention, store, policy.config.retention)
        except StoreError as error:
            log.error("Housekeeping was put off: %s", error)
        await anyio.sleep(CHORE_SECONDS)


def _load_a2a(store: Store, policy: Policy, turns: Turns) -> "Service":
    from gateway.a2a.service import Service

    return Service(store, policy, turns.halt)


def _load_agent(store: Store, policy: Policy, servers: McpServers, plugins: Plugins) -> "AgentLoop":
    from gateway.agent.loop import AgentLoop

    return AgentLoop(store, policy, servers, plugins)
