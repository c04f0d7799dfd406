"""Builds the parts of a daemon and connects them. Nothing here runs until `Daemon` starts it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from adapters.adapter import Adapter
from adapters.threads import in_thread
from gateway.agent.mcp.personal import PersonalServers
from gateway.agent.mcp.servers import McpServers
from gateway.agent.plugins.installed import Plugins, load_plugins
from gateway.agent.remote.a2a_agents import A2aAgents
from gateway.agent.team.instructions import contradictions
from gateway.agent.tools.pool import ToolPool
from gateway.agent.tools.send_message import MessageTools
from gateway.app.core import Core
from gateway.app.toolsets import ToolServices, build_tool_pool, knowledge_tools
from gateway.config.model import Config
from gateway.knowledge.library import Library
from gateway.runtime.config_watcher import ConfigWatcher
from gateway.runtime.live_config import LiveConfig, Snapshot
from gateway.runtime.telemetry.service import Telemetry
from gateway.runtime.workers.cluster import Cluster
from gateway.store.database import Store
from gateway.turns.scheduler import Turns
from gateway.web.accounts import AccountPages
from gateway.web.console.parts import Health, Parts
from gateway.web.site import Site

if TYPE_CHECKING:
    from gateway.a2a.service import Service
    from gateway.agent.loop import AgentLoop


@dataclass(frozen=True, kw_only=True)
class Services:
    store: Store
    live: LiveConfig
    watcher: ConfigWatcher
    cluster: Cluster
    core: Core
    plugins: Plugins
    servers: McpServers
    personal_servers: PersonalServers
    tools: ToolPool
    library: Library
    remote_agents: A2aAgents
    a2a: "Service | None"
    telemetry: Telemetry
    site: Site
    platforms: Mapping[str, Adapter]

    def load_agent(self) -> "AgentLoop":
        """Imports the model's SDK and may download a model, so call it from a worker thread. Only workers need it."""
        from gateway.agent.loop import AgentLoop

        return AgentLoop(self.store, self.live, self.tools, self.plugins)


async def build_services(config: Config, store: Store, url: str) -> Services:
    """`url` is the listener's. Whatever imports a library or reads the disk is built in a worker thread."""
    live = LiveConfig(await in_thread(Snapshot.of, config))
    plugins = await in_thread(load_plugins, config)
    watcher = ConfigWatcher(live, store, contradictions)
    await watcher.start()
    servers = McpServers(config.mcp, folder=config.folder, store=store, live=live)
    cluster = await in_thread(_load_cluster, store) if store.shared else Cluster()
    remote_agents = A2aAgents(store, live)
    core = Core(store, live, cluster, remote_agents, plugins.commands)
    personal = PersonalServers(store, live, core.channels, url)
    in_senders_name = [MessageTools(store, live, core.channels), personal]
    library = Library(store, live)
    tools = build_tool_pool(
        ToolServices(
            store=store,
            live=live,
            channels=core.channels,
            plugins=plugins,
            servers=servers,
            in_senders_name=in_senders_name,
            knowledge=knowledge_tools(library, live, core.channels, core.turns.reader.attachments),
        )
    )
    a2a = await in_thread(_load_a2a, store, live, core.turns) if config.a2a.enabled else None
    telemetry = await in_thread(Telemetry, config, store)
    parts = Parts(partial(_health, core), servers, plugins, watcher, tools, library)
    account_routes = (await in_thread(AccountPages, store, personal)).routes if personal.settings else []
    site = await in_thread(Site, store, live, url, [*(a2a.routes if a2a else ()), *account_routes], parts)
    site.serve_to_admins("/metrics", telemetry.metrics)
    return Services(
        store=store,
        live=live,
        watcher=watcher,
        cluster=cluster,
        core=core,
        plugins=plugins,
        servers=servers,
        personal_servers=personal,
        tools=tools,
        library=library,
        remote_agents=remote_agents,
        a2a=a2a,
        telemetry=telemetry,
        site=site,
        platforms={name: await in_thread(settings.build) for name, settings in config.platforms.items()},
    )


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
