"""The installed plugins, as the daemon uses them."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gateway.agent.plugins.commands import expand
from gateway.agent.plugins.handlers import Handler, read_handlers
from gateway.agent.plugins.hooks import Hooks
from gateway.agent.plugins.skill_tool import SkillTools
from gateway.agent.plugins.skills import Skill, read_skills
from gateway.config.model import Config
from gateway.config.plugins.agents import Agent, read_agents
from gateway.config.plugins.plugin import Plugin, installed_plugins
from gateway.config.plugins.servers import Server, plugin_servers, tool_spellings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Contents:
    """All that one plugin has. Reading it runs nothing."""

    plugin: Plugin
    servers: Mapping[str, Server]
    handlers: Sequence[Handler]
    skills: Sequence[Skill]
    agents: Sequence[Agent]


class Plugins:
    def __init__(self, contents: Sequence[Contents], *, hooks: bool = True) -> None:
        self.contents = contents
        skills = [skill for each in contents for skill in each.skills]
        for_model = {skill.name: skill for skill in skills if skill.for_model}
        self._for_people = {skill.name: skill for skill in skills if skill.for_people}
        self.skills = SkillTools(for_model)
        self.commands: Mapping[str, str] = {name: skill.description for name, skill in self._for_people.items()}
        spellings = tool_spellings({name: server for each in contents for name, server in each.servers.items()})
        handlers = [handler for each in contents for handler in each.handlers] if hooks else []
        self.hooks = Hooks(handlers, spellings)

    def expand(self, text: str) -> str | None:
        """The prompt that a message stands for, if it is a plugin's command. It holds the sender's own words."""
        return expand(text, self._for_people)


def load_plugins(config: Config, *, hooks: bool = True) -> Plugins:
    """Reads files, so call it from a worker thread. Without `hooks`, none of the plugins' hooks will run."""
    contents = read_contents(installed_plugins(config.data_folder, config.folder))
    for plugin in (each.plugin for each in contents):
        for why in plugin.skipped:
            log.warning("plugin %s: %s", plugin.name, why if why.isprintable() else ascii(why))
    return Plugins(contents, hooks=hooks)


def read_contents(plugins: Sequence[Plugin]) -> list[Contents]:
    spellings = tool_spellings(servers := plugin_servers(plugins))
    contents = []
    for plugin in plugins:
        own = {name: server for name, server in servers.items() if server.plugin is plugin}
        contents.append(
            Contents(plugin, own, read_handlers(plugin), read_skills(plugin), read_agents(plugin, spellings))
        )
        plugin.note_unsupported()
    return contents
