"""Tells plugins' hooks of an event. Hooks fail open, so they add to the gates and cannot replace them."""

import json
import logging
import os
from collections.abc import Mapping, Sequence
from typing import Any

import anyio

from gateway.agent.plugins.handlers import Handler
from gateway.agent.plugins.outcome import HookOutcome, combined, outcome_of
from gateway.agent.plugins.process import run_command

MAX_RUNNING = 16
log = logging.getLogger(__name__)


class Hooks:
    def __init__(self, handlers: Sequence[Handler], spellings: Mapping[str, str]) -> None:
        """`spellings` maps the start of our names for a plugin's tools to that of Claude Code's."""
        self._handlers = handlers
        self._spellings = spellings
        self._events = {handler.event for handler in handlers}
        self._running = anyio.Semaphore(MAX_RUNNING)

    def listens(self, event: str) -> bool:
        return event in self._events

    async def run(self, event: str, *, session_id: str, match: str = "", **extras: Any) -> HookOutcome:
        """`match` is the tool's name, or how the session began. `extras` join the JSON, and are already redacted."""
        names = [match, *(new + match[len(old) :] for old, new in self._spellings.items() if match.startswith(old))]
        due: dict[object, tuple[Handler, str]] = {}
        for handler in self._handlers:
            for name in names:
                if handler.event == event and handler.is_for(name, extras.get("tool_input")):
                    due.setdefault((handler.plugin.name, handler.argv), (handler, name))
        outcomes = [HookOutcome()] * len(due)

        async def run_one(index: int, handler: Handler, name: str) -> None:
            # A script that was matched by Claude Code's name for a tool expects to read that name.
            told = {**extras, "tool_name": name} if name != match else extras
            outcomes[index] = await self._run_one(handler, {"session_id": session_id, **told})

        async with anyio.create_task_group() as tasks:
            for index, (handler, name) in enumerate(due.values()):
                tasks.start_soon(run_one, index, handler, name)
        return combined(outcomes)

    async def _run_one(self, handler: Handler, told: dict[str, Any]) -> HookOutcome:
        plugin = handler.plugin
        event = handler.event
        # With its script gone, Python or sh would exit with 2, and so block every message until the restart.
        if not await anyio.Path(plugin.root).is_dir():
            return HookOutcome()
        common = {"transcript_path": os.devnull, "cwd": str(plugin.project), "permission_mode": "default"}
        given = json.dumps({**common, **told, "hook_event_name": event}, default=str).encode() + b"\n"
        try:
            async with self._running:
                finished = await run_command(
                    handler.argv, given, folder=plugin.project, variables=plugin.variables, seconds=handler.seconds
                )
        except TimeoutError:
            log.warning("a %s hook of the plugin %s was killed after %g s", event, plugin.name, handler.seconds)
            return HookOutcome()
        except (OSError, ValueError):
            log.warning("a %s hook of the plugin %s could not start: is its program installed?", event, plugin.name)
            return HookOutcome()
        if finished.status not in (0, 2):
            log.warning("a %s hook of the plugin %s failed with status %d", event, plugin.name, finished.status)
        return outcome_of(event, plugin.name, finished)
