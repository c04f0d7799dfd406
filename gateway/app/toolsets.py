"""The list of toolsets. A new one is a file of its own and a line here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gateway.agent.plugins.installed import Plugins
from gateway.agent.silence import SilenceTools
from gateway.agent.team.dispatch import DispatchTools
from gateway.agent.team.handoff import HandoffTools
from gateway.agent.team.schedules import ScheduleTools
from gateway.agent.tools.a2a import A2aTools
from gateway.agent.tools.chats import ChatTools
from gateway.agent.tools.documents import DocumentTools
from gateway.agent.tools.file_delivery import FileDelivery
from gateway.agent.tools.files import FileTools
from gateway.agent.tools.links import LinkTools
from gateway.agent.tools.memory import MemoryTools
from gateway.agent.tools.plan import PlanTools
from gateway.agent.tools.pool import ToolPool
from gateway.agent.tools.preferences import PreferenceTools
from gateway.agent.tools.tool import Toolset
from gateway.agent.tools.transcripts import TranscriptTools
from gateway.inbound.attachments import AttachmentReader
from gateway.knowledge.library import Library
from gateway.runtime.channel_supervisor import Channel
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store


@dataclass(frozen=True, kw_only=True)
class ToolServices:
    """What a toolset may be built from."""

    store: Store
    live: LiveConfig
    channels: Mapping[str, Channel]
    """The open channels, by name. Empty in a command that only lists the tools."""
    plugins: Plugins
    servers: Toolset
    """The MCP servers, or in evals what takes their place."""
    in_senders_name: Sequence[Toolset] = ()
    """Those that act for a real person, which only a daemon can do."""
    knowledge: Sequence[Toolset] = ()
    """From `knowledge_tools`. Evals have neither a chat's history nor an index."""


def knowledge_tools(
    library: Library, live: LiveConfig, channels: Mapping[str, Channel], attachments: AttachmentReader
) -> list[Toolset]:
    return [ChatTools(library.store, live, channels, attachments), DocumentTools(library, channels)]


def build_tool_pool(services: ToolServices) -> ToolPool:
    delivery = FileDelivery(services.store, services.live, services.channels)
    return ToolPool(
        [
            MemoryTools(services.store),
            PreferenceTools(),
            SilenceTools(),
            FileTools(services.store, delivery),
            TranscriptTools(services.store, delivery),
            PlanTools(),
            ScheduleTools(),
            HandoffTools(),
            DispatchTools(),
            A2aTools(delivery),
            *services.knowledge,
            LinkTools(),
            services.plugins.skills,
            services.servers,
            *services.in_senders_name,
        ]
    )
