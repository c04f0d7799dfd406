"""The tool calls of a turn, as a chat is shown them while it waits."""

from collections.abc import Sequence
from typing import Literal

import anyio

from adapters.adapter import Step
from gateway.store.calls import Call

SLOW_SECONDS = 2.0
"""A quicker call is not worth a message of its own."""
MAX_STEPS = 20
_SHOWS_ITSELF = ("plan",)
_WAITING = ("pending", "asking", "approved", "running", "waiting")


class ToolSteps:
    def __init__(self) -> None:
        self._steps: dict[int, Step] = {}
        self._running: list[str] = []
        self.slow_at: float | None = None
        """When the calls that are running begin to count as slow."""

    def note(self, calls: Sequence[Call], running: bool) -> None:
        """`running` is true just before the calls run, and false once they have stopped."""
        steps = {
            call.id: Step(id=str(call.id), title=_title(call.tool), state=_state(call, running))
            for call in calls
            if call.tool not in _SHOWS_ITSELF
        }
        self._steps |= steps
        self._running = list(dict.fromkeys(step.title for step in steps.values() if step.state == "running"))
        self.slow_at = anyio.current_time() + SLOW_SECONDS if self._running else None

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(self._steps.values())[:MAX_STEPS]

    @property
    def slow(self) -> str:
        """The names of the tools that the chat has been waiting for, if any."""
        is_slow = self.slow_at is not None and self.slow_at <= anyio.current_time()
        return ", ".join(self._running[:MAX_STEPS]) if is_slow else ""


def _title(tool: str) -> str:
    return tool.removeprefix("mcp__").replace("__", ": ")


def _state(call: Call, running: bool) -> Literal["pending", "running", "done", "failed"]:
    if call.state in _WAITING:
        return "running" if running else "pending"
    return "done" if call.state == "done" else "failed"
