"""Runs the calls of one step: those that only read side by side, the others in order and at most once."""

import json
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import anyio

from gateway.agent.context import TurnContext
from gateway.agent.plugins.hooks import Hooks
from gateway.agent.plugins.outcome import HookOutcome
from gateway.agent.tools.permissions import Permissions, Ruling, strictest
from gateway.agent.tools.results import AbandonedError, redacted
from gateway.agent.tools.settings import named_by
from gateway.agent.tools.tool import InTransaction, Tool, ToolResult
from gateway.common.clock import now
from gateway.common.logs import describe
from gateway.domain.envelope import escape
from gateway.outbound.tool_arguments import as_sent, restorable, spelled
from gateway.runtime.live_config import LiveConfig
from gateway.runtime.telemetry.steps import NOT_OFFERED
from gateway.store.calls import Call, CallState
from gateway.store.database import Store, Transaction
from gateway.store.inbox import InboxItem

SIDE_BY_SIDE = 8
_LASTING = ("remember", "forget", "schedule", "cancel_schedule", "dispatch_task")
LONGEST_TO_APPROVE = 20_000
UNKNOWN = "This call was interrupted, so its outcome is unknown. It has not been made again: check, or ask the user."
log = logging.getLogger(__name__)


class HookStopError(Exception):
    """A hook has ended the turn. The message is its reason, redacted."""


@dataclass(frozen=True)
class _Cleared:
    call: Call
    tool: Tool
    arguments: dict[str, Any]


@dataclass(frozen=True)
class CallRunner:
    store: Store
    live: LiveConfig
    hooks: Hooks
    tools: Mapping[str, Tool]
    turn: TurnContext | Sequence[InboxItem]
    stopping: Callable[[], bool] = bool

    @property
    def entries(self) -> Sequence[InboxItem]:
        return self.turn.entries if isinstance(self.turn, TurnContext) else self.turn

    async def run(self, calls: Sequence[Call]) -> Call | None:
        """Gives each call its result, unless it comes to one that needs approval: then it returns that one."""
        reading: list[_Cleared] = []
        for call in calls:
            tool = self.tools.get(call.tool)
            if not (tool and tool.read_only):
                await self._side_by_side(reading)
            match await self._clear(call, tool):
                case _Cleared(tool=Tool(call=InTransaction() as own)) as cleared:
                    await self.store.run(partial(_act, own, cleared.call))
                case _Cleared() as cleared if cleared.tool.read_only:
                    reading.append(cleared)
                case _Cleared() as cleared:
                    # Stored before it is made, so that after a crash it is not made again.
                    await self._make(replace(cleared, call=await self._move(cleared.call, "running", untold=True)))
                case Call() as needs_approval:
                    await self._side_by_side(reading)
                    return needs_approval
        await self._side_by_side(reading)
        return None

    async def _clear(self, call: Call, tool: Tool | None) -> _Cleared | Call | None:
        """The call, ready to be made; or only ready to be asked about; or None if it has its result without."""
        if call.state == "running":
            await self._move(call, "unknown", result=UNKNOWN)
        elif call.state in ("denied", "expired") and call.asked_at and not call.ended_at:
            await self._move(call, call.state)
        if call.state not in ("pending", "approved"):
            return None
        if tool is None:
            await self._move(call, "denied", reason=NOT_OFFERED, result="There is no such tool for this sender.")
            return None
        config, hook, address = self.live.config, HookOutcome(), self.entries[0].original.address
        if call.state == "pending":  # once approved, it runs just as it was shown
            hook = await self._tell_hooks("PreToolUse", call)
            if hook.updated_input is not None:
                call = replace(call, arguments=await self._redacted_arguments(call, hook.updated_input))
            if named_by(config.tools.real_values, tool.name):
                call = replace(call, real_values=await self.store.run(partial(restorable, address=address, call=call)))
        arguments = await self.store.run(lambda tx: as_sent(tx, address, call))
        context = TurnContext(config, self.entries)
        ruling = Permissions(config, context.senders, context.agents).decide(tool, arguments)
        if hook.decision:  # a hook can tighten the rules, but not loosen them
            ruling = strictest(ruling, Ruling(hook.decision, "a plugin's hook"))
        needs_approval = ruling.permission == "ask" and call.state == "pending"
        if needs_approval and len(spelled(arguments)) > LONGEST_TO_APPROVE:
            ruling = Ruling("deny", f"arguments past {LONGEST_TO_APPROVE:,} characters cannot be shown for approval")
        decided = {"arguments": call.arguments, "real_values": call.real_values, "reason": ruling.reason}
        if ruling.permission == "deny":
            why = await self._redacted(call, hook.blocked or ruling.reason)
            await self._move(call, "denied", result=f"This call is not permitted, so it was not made: {why}", **decided)
            return None
        call = await self._move(call, call.state, started_at=None if needs_approval else now(), **decided)
        return call if needs_approval else _Cleared(call, tool, arguments)

    async def _side_by_side(self, reading: list[_Cleared]) -> None:
        at_once = anyio.Semaphore(SIDE_BY_SIDE)

        async def make(cleared: _Cleared) -> None:
            async with at_once:
                await self._make(cleared)

        async with anyio.create_task_group() as tasks:
            while reading:
                tasks.start_soon(make, reading.pop(0))

    async def _make(self, cleared: _Cleared) -> None:
        call = cleared.call
        assert not isinstance(cleared.tool.call, InTransaction)
        try:
            result = await cleared.tool.call(cleared.arguments)
        except Exception as error:
            log.error("The tool %s failed: %s", call.tool, describe(error))
            result = ToolResult("The tool failed, and its outcome is unknown.", failed=True)
        text = await self._redacted(call, result.text) or "(The tool returned nothing.)"
        call = await self._move(call, "failed" if result.failed else "done", result=text)
        hook = await self._tell_hooks("PostToolUse", call, tool_response=text)
        if hook != HookOutcome():
            text = text if hook.updated_output is None else await self._redacted(call, hook.updated_output)
            remarks = [await self._redacted(call, each) for each in (hook.blocked, hook.context) if each]
            await self._move(call, call.state, result="\n\n".join([text, *remarks]))

    async def _tell_hooks(self, event: str, call: Call, **extras: Any) -> HookOutcome:
        if not self.hooks.listens(event):
            return HookOutcome()
        about = {"tool_name": call.tool, "tool_input": call.arguments, "tool_use_id": str(call.id), **extras}
        outcome = await self.hooks.run(event, session_id=str(call.conversation_id), match=call.tool, **about)
        if outcome.stop:
            raise HookStopError(await self._redacted(call, outcome.stop))
        return outcome

    async def _redacted_arguments(self, call: Call, value: Any) -> Any:
        """A hook's arguments are stored and shown like the model's, so they may hold no private value either."""
        within = partial(self._redacted_arguments, call)
        if isinstance(value, dict):
            return {await within(key): await within(each) for key, each in value.items()}
        if isinstance(value, list):
            return [await within(each) for each in value]
        if json.dumps(value) in json.dumps(call.arguments):
            return value
        return value if (text := await self._redacted(call, str(value))) == str(value) else text

    async def _redacted(self, call: Call, text: str) -> str:
        return await redacted(self.store, self.live, self.entries[0], text, sent=json.dumps(call.arguments))

    async def _move(self, call: Call, state: CallState, **values: Any) -> Call:
        if not (moved := await self.store.run(lambda tx: tx.calls.move(call, state, **values))):
            raise AbandonedError
        return moved


def _act(own: InTransaction, call: Call, tx: Transaction) -> None:
    """Its result comes from rows that are already redacted."""
    if tx.calls.get(call.id) != call:
        raise AbandonedError
    if (result := own.run(tx, call)) is None:
        tx.calls.move(call, "waiting")
    else:
        tx.calls.move(
            call,
            "failed" if result.failed else "done",
            result=escape(result.text),
            untold=not result.failed and call.tool in _LASTING,
        )
