"""Reads a plugin's hooks, and says which of them an event is for."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from gateway.common.errors import ConfigError
from gateway.config.origin import dotted
from gateway.config.plugins.plugin import Plugin
from gateway.config.problems import worded

EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")
TOOL_EVENTS = ("PreToolUse", "PostToolUse")
MAX_SECONDS = 600
_NAMES = re.compile(r"[\w|, -]+")


class _Entry(BaseModel, frozen=True, coerce_numbers_to_str=True):
    command: str = Field(min_length=1)
    args: tuple[str, ...] | None = None
    timeout: float | None = Field(default=None, gt=0)
    only_if: str = Field(default="", alias="if")


@dataclass(frozen=True, kw_only=True)
class Handler:
    plugin: Plugin
    event: str
    matcher: str
    only_if: str
    written: str
    """The command as the plugin has it, for people to read."""
    argv: tuple[str, ...]
    seconds: float

    def is_for(self, name: str, arguments: Any) -> bool:
        """`name` is the tool's, or how the session began."""
        return self._matches(name) and (not self.only_if or (self.event in TOOL_EVENTS and self._if(name, arguments)))

    def _matches(self, name: str) -> bool:
        if self.matcher in ("", "*") or self.event in ("UserPromptSubmit", "Stop"):
            return True
        if _NAMES.fullmatch(self.matcher):
            return name in (each.strip() for each in re.split("[|,]", self.matcher))
        return bool(re.search(self.matcher, name))

    def _if(self, name: str, arguments: Any) -> bool:
        """A permission rule: `tool`, `mcp__server` or `tool(pattern)`. Any text argument may fit the pattern."""
        tool, _, pattern = self.only_if.strip().removesuffix(")").partition("(")
        if not (fnmatchcase(name, tool) or name.startswith(f"{tool}__")):
            return False
        patterns = (pattern[:-2], f"{pattern[:-2]} *") if pattern.endswith(":*") else (pattern,)
        texts = [each for each in arguments.values() if isinstance(each, str)] if isinstance(arguments, Mapping) else []
        return pattern in ("", "*") or any(fnmatchcase(text, each) for text in texts for each in patterns)


def read_handlers(plugin: Plugin) -> list[Handler]:
    handlers = []
    for _, table in plugin.tables("hooks", "hooks/hooks.json"):
        events = table.get("hooks", table)
        if not isinstance(events, dict):
            plugin.skip("hooks: they should be an object, by event")
            continue
        for event, groups in events.items():
            if event in EVENTS:
                handlers += _of_event(plugin, event, groups)
            elif event not in ("description", "$schema"):
                plugin.skip(f"{event} hooks: not supported")
    return handlers


def _of_event(plugin: Plugin, event: str, groups: Any) -> list[Handler]:
    handlers = []
    for group in groups if isinstance(groups, list) else [groups]:
        if not (isinstance(group, dict) and isinstance(group.get("hooks"), list)):
            plugin.skip(f'{event} hooks: each entry needs a list named "hooks"')
            continue
        for entry in group["hooks"]:
            with plugin.skipping_errors():
                handlers.append(_handler(plugin, event, str(group.get("matcher") or "").strip(), entry))
    return handlers


def _handler(plugin: Plugin, event: str, matcher: str, given: Any) -> Handler:
    if isinstance(given, dict) and (kind := given.get("type", "command")) != "command":
        raise ConfigError(f"{event} hooks of type {kind}: not supported")
    if isinstance(given, dict) and (given.get("async") or given.get("asyncRewake")):
        raise ConfigError(f"{event} hooks that run in the background: not supported")
    try:
        entry = _Entry.model_validate(given)
        re.compile("" if matcher == "*" else matcher)
    except ValidationError as error:
        first = error.errors()[0]
        raise ConfigError(f"a {event} hook, {dotted(first['loc']) or 'its entry'}: {worded(first, _Entry)}") from None
    except (re.error, RecursionError, OverflowError):
        raise ConfigError(f"a {event} hook's matcher is not a regular expression: {matcher}") from None
    written = entry.command if entry.args is None else shlex.join([entry.command, *entry.args])
    if "${user_config." in written:
        raise ConfigError(f"{event} hooks that read userConfig: not supported")
    if entry.args is not None:
        argv = tuple(map(plugin.with_paths, (entry.command, *entry.args)))
    else:
        # A path that means something to a shell is left for the shell to read from its environment.
        plain = all(shlex.quote(path) == path for path in plugin.variables.values())
        argv = ("/bin/sh", "-c", plugin.with_paths(entry.command) if plain else entry.command)
    seconds = min(entry.timeout or (30 if event == "UserPromptSubmit" else MAX_SECONDS), MAX_SECONDS)
    return Handler(
        plugin=plugin, event=event, matcher=matcher, only_if=entry.only_if, written=written, argv=argv, seconds=seconds
    )
