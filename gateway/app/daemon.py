"""Starts a daemon's services in order, and stops them."""

import gc
import logging
import signal
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING

import anyio
from anyio.abc import TaskGroup

from adapters.on_demand import return_free_memory, unload_idle
from adapters.threads import import_in_thread, in_thread
from gates.redaction.catalogue import scanner
from gateway.admin.restore_lock import RestoreLock
from gateway.app.core import Core
from gateway.app.housekeeping import keep_house
from gateway.app.services import Services, build_services
from gateway.app.voice_work import do_voice_work
from gateway.common import systemd
from gateway.common.repeating import every
from gateway.config.model import Config
from gateway.knowledge.indexer import Indexer
from gateway.outbound.speech import Speaker
from gateway.runtime.daemon_lock import only_daemon
from gateway.store.database import Store
from gateway.web.listener import Listener

if TYPE_CHECKING:
    from gateway.agent.loop import AgentLoop

IDLE_CHECK_SECONDS = 60
COUNT_SECONDS = 10
CLOSE_SECONDS = 3
log = logging.getLogger(__name__)


def run_daemon(config: Config, announce: Callable[[str], None]) -> None:
    """Returns after SIGTERM or Ctrl-C. `announce` is given what a person needs to know once it is up."""
    with RestoreLock(config) as restore_lock, ExitStack() as stack:
        stack.enter_context(only_daemon(config.data_folder))
        store = stack.enter_context(Store(config.data_folder, config.database))
        daemon = Daemon(config, store, Listener(config.http), announce)
        anyio.run(_until_signalled, daemon, restore_lock, backend_options={"use_uvloop": True})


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

    async def wind_down(self) -> None:
        """Starts no new work, and gives the tool calls and then the sends that are under way time to finish."""
        if self.core:
            await self.core.turns.wind_down()
            await self.core.delivery.wind_down()

    async def _work(self) -> None:
        services = await build_services(self._config, self._store, self._listener.url)
        core = services.core
        self.core = core
        agent: AgentLoop | None = None
        try:
            async with anyio.create_task_group() as tasks:
                await self._open_channels(services, tasks)
                _start_background_work(services, tasks)
                # Last, since there may be a model to download and servers to wait for. Messages are taken in meanwhile.
                if core.is_worker:
                    await services.servers.load()  # first, since imports in two threads can deadlock
                    agent = await import_in_thread(services.load_agent)
                    await services.servers.settled()
                    tasks.start_soon(core.turns.run, agent)
                    tasks.start_soon(agent.spent.keep_showing)
                self.loaded.set()
                link = services.site.sign_in_link()
                self._announce(f"Gatehouse is running. Model: {self._config.model.label}.")
                self._announce(f"Open this link to chat (it works once, within an hour):\n{link}")
        finally:
            if agent:
                self._announce(f"Spent in this run: {agent.spent.total.in_words}.")
            with anyio.move_on_after(CLOSE_SECONDS, shield=True):
                await services.cluster.close()
                await core.close()
                if agent:
                    await agent.aclose()
            await services.telemetry.close()

    async def _open_channels(self, services: Services, tasks: TaskGroup) -> None:
        core = services.core
        a2a = services.a2a
        for name, adapter in services.platforms.items():
            core.open_channel(tasks, name, adapter, self._listener.public_url)
        for name, adapter in (services.site.adapters | (a2a.adapters if a2a else {})).items():
            core.open_channel(tasks, name, adapter, even_on_workers=True)
        self._listener.open(core.channels if core.is_ingress else {}, services.site.app)
        if a2a:
            await a2a.start(tasks)


def _start_background_work(services: Services, tasks: TaskGroup) -> None:
    core = services.core

    async def open_channel_servers() -> None:
        async for name, adapter in services.servers.channels():
            core.open_channel(tasks, name, adapter, even_on_workers=True)

    core.singleton_jobs.add("housekeeping", partial(keep_house, services.store, services.live))
    core.singleton_jobs.add("remote tasks", services.remote_agents.cancel_abandoned)
    core.singleton_jobs.add("personal accounts", services.personal_servers.run)
    core.singleton_jobs.add("indexing", Indexer(services.store, services.live).run)
    recordings = core.turns.reader.attachments.recordings
    speaker = Speaker(services.store, services.live)
    core.singleton_jobs.add("voice", partial(do_voice_work, recordings, speaker, core.channels, services.store.shared))
    core.start(tasks)
    tasks.start_soon(every, IDLE_CHECK_SECONDS, partial(in_thread, unload_idle), "Unloading idle models")
    tasks.start_soon(services.telemetry.run)
    tasks.start_soon(services.watcher.run)
    tasks.start_soon(every, COUNT_SECONDS, core.intake.save_counts, "Saving the counts of unaddressed messages")
    tasks.start_soon(services.servers.run)
    tasks.start_soon(open_channel_servers)


async def _until_signalled(daemon: Daemon, restore_lock: RestoreLock) -> None:
    """The first signal winds the daemon down, and a second stops it without waiting."""
    stopping = anyio.Event()

    async def watch_signals() -> None:
        await restore_lock.watch(signals, stopping)
        await anext(signals)
        tasks.cancel_scope.cancel()

    with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(daemon.run)
            tasks.start_soon(_freeze_once_loaded, daemon)
            tasks.start_soon(systemd.report, daemon.loaded, lambda: daemon.ready)
            tasks.start_soon(watch_signals)
            await stopping.wait()
            log.info("Stopping once running tool calls end. What is unanswered will be taken up at the next start.")
            await daemon.wind_down()
            tasks.cancel_scope.cancel()


async def _freeze_once_loaded(daemon: Daemon) -> None:
    """The libraries' objects last for the life of the process, so garbage collections need not walk them."""
    await daemon.loaded.wait()
    gc.freeze()
    # A full collection waits for a quarter more objects than the last one left, and that one counted the frozen.
    gc.collect()
    gc.set_threshold(20_000, 2, 1)  # young collections are rare, so fewer of them lead to an older one
    await in_thread(scanner)  # on a first start, the catalogue of secrets may still be compiling
    await in_thread(return_free_memory)  # what loading has used and freed, most of it for that catalogue
