"""Runs the calls of one step: those that only read side by side, the others in order and at most once."""

import json
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import anyio

from gates.redaction.placeholders import PLACEHOLDER
from gateway.agent.context import TurnContext
from gateway.agent.plugins.hooks import Hooks
from gateway.agent.plugins.outcome import HookOutcome
from gateway.agent.tools.clearance import Clearance, clear
from gateway.agent.tools.permissions import Ruling
from gateway.agent.tools.questions import ASKER, Asker
from gateway.agent.tools.result_files import read_result_files
from gateway.agent.tools.tool import InTransaction, Tool, ToolResult
from gateway.common.errors import AbandonedError
from gateway.common.logs import describe
from gateway.domain.envelope import escape
from gateway.domain.notices.tools import RESULT_CUT
from gateway.domain.outbound import OutboundMessage
from gateway.domain.trace_steps import NOT_OFFERED
from gateway.inbound.screener import Screener
from gateway.runtime.held_results import HeldResult, hold_result
from gateway.runtime.live_config import LiveConfig
from gateway.store.calls import Call
from gateway.store.database import Store, StoreError, Transaction

SIDE_BY_SIDE = 8
UNKNOWN = "This call was interrupted, so its outcome is unknown. It has not been made again: check, or ask the user."
log = logging.getLogger(__name__)


class HookStopError(Exception):
    """A hook has ended the turn. The message is its reason, redacted."""


class ShuttingDownError(AbandonedError):
    """The daemon is stopping, so no further call was begun. The turn goes on after the next start."""


@dataclass(frozen=True)
class _Ready:
    clearance: Clearance
    run: Callable[[dict[str, Any]], Awaitable[ToolResult | InTransaction]]


@dataclass(frozen=True)
class CallRunner:
    store: Store
    live: LiveConfig
    hooks: Hooks
    tools: Mapping[str, Tool]
    context: TurnContext
    """As it was when the model wrote these calls."""
    stopping: Callable[[], bool]
    """Whether the daemon is shutting down."""
    _asking: anyio.Lock = field(default_factory=anyio.Lock)

    async def run(self, calls: Sequence[Call]) -> Call | None:
        """Gives each call its result, unless it comes to one that needs approval: then it returns that one."""
        reads: list[_Ready] = []
        for call in calls:
            tool = self.tools.get(call.tool)
            if not (tool and tool.read_only):
                await self._run_side_by_side(reads)
            if self.stopping():
                raise ShuttingDownError
            if call.state not in ("pending", "approved"):
                await self._take_up(call)
            elif tool is None:
                await self._refuse_unknown(call)
            elif (clearance := await self._clear(call, tool)).action == "ask":
                await self._run_side_by_side(reads)
                return clearance.call
            elif clearance.action == "run":
                await self._start(clearance, tool, reads)
        await self._run_side_by_side(reads)
        return None

    async def _take_up(self, call: Call) -> None:
        """For a call that got its state before the turn was resumed."""
        if call.state == "running":
            await self._store(lambda tx: tx.calls.mark_unknown(call, UNKNOWN))
        elif call.state in ("denied", "expired") and not call.ended_at:
            await self._store(lambda tx: tx.calls.close_refused(call))

    async def _refuse_unknown(self, call: Call) -> None:
        unknown = replace(call, reason=NOT_OFFERED)
        await self._store(lambda tx: tx.calls.refuse(unknown, "There is no such tool for this sender."))

    async def _clear(self, call: Call, tool: Tool) -> Clearance:
        hook_ruling = None
        if call.state == "pending":  # once approved, it runs just as it was shown
            outcome = await self._run_hooks("PreToolUse", call)
            if outcome.updated_input is not None:
                call = replace(call, arguments=await self._screened_arguments(call, outcome.updated_input))
            if outcome.decision:
                advice = await self._screened_hook(call, outcome.blocked or "")
                hook_ruling = Ruling(outcome.decision, "a plugin's hook", advice)
        return await clear(self.store, replace(self.context, config=self.live.config), tool, call, hook=hook_ruling)

    async def _start(self, clearance: Clearance, tool: Tool, reads: list[_Ready]) -> None:
        """A call that only reads is added to `reads`, to be run with its neighbours."""
        if isinstance(tool.call, InTransaction):
            if tool.prepare:
                await tool.prepare(clearance.arguments)
            await self._store(partial(_run_in_transaction, tool.call, clearance.call))
        elif tool.read_only:
            reads.append(_Ready(clearance, tool.call))
        elif self.stopping():  # hooks may have taken a while
            raise ShuttingDownError
        elif tool.repeatable:
            await self._make(_Ready(clearance, tool.call))
        else:
            # Stored before it is made, so that after a crash it is not made again.
            running = await self._store(lambda tx: tx.calls.mark_running(clearance.call))
            await self._make(_Ready(replace(clearance, call=running), tool.call))

    async def _run_side_by_side(self, reads: list[_Ready]) -> None:
        """Empties `reads`."""
        at_once = anyio.Semaphore(SIDE_BY_SIDE)

        async def make(ready: _Ready) -> None:
            async with at_once:
                await self._make(ready)

        async with anyio.create_task_group() as tasks:
            while reads:
                tasks.start_soon(make, reads.pop(0))

    async def _make(self, ready: _Ready) -> None:
        call = ready.clearance.call
        asker = ASKER.set(Asker(Screener(self.store, self.live), self.context, call, self.stopping, self._asking))
        try:
            result = await ready.run(ready.clearance.arguments)
        except Exception as error:
            if isinstance(error, StoreError) and call.state != "running":
                raise  # it has changed nothing, and is made again once the database is back
            log.error("The tool %s failed: %s", call.tool, describe(error))
            result = ToolResult("The tool failed, and its outcome is unknown.", failed=True, outside_text=False)
        finally:
            ASKER.reset(asker)
        if isinstance(result, InTransaction):
            call = await self._store(partial(_run_in_transaction, result, call))
        else:
            call = await self._finish(call, result)
        if call.state != "waiting":
            await self._run_hooks_after(call)

    async def _run_hooks_after(self, call: Call) -> None:
        outcome = await self._run_hooks("PostToolUse", call, tool_response=call.result)
        if outcome != HookOutcome():
            text = call.result
            if outcome.updated_output is not None:
                text = await self._screened_hook(call, outcome.updated_output)
            remarks = [await self._screened_hook(call, each) for each in (outcome.blocked, outcome.context) if each]
            await self._store(lambda tx: tx.calls.replace_result(call, "\n\n".join([text, *remarks])))

    async def _finish(self, call: Call, result: ToolResult) -> Call:
        """Screens the result and stores it."""
        limit = self.live.config.tools.result_characters
        files = await read_result_files(self.store, self.live, self.context, call.id, result)
        unscreened = "" if result.is_redacted else result.text
        # A server that was given a value has no reason to return its placeholder.
        restored = set(call.real_values)
        sent = PLACEHOLDER.sub(lambda found: "" if found[0] in restored else found[0], json.dumps(call.arguments))
        cause = self.context.first
        [screened] = await Screener(self.store, self.live).screen_all(
            "tool_result",
            [unscreened],
            cause,
            sent=sent,
            limit=limit,
            tool=call.tool,
            found=result.found,
            releasable=True,
        )

        def with_files(text: str) -> str:
            return "\n".join(filter(None, [text, *files.texts])) or "(The tool returned nothing.)"

        text = with_files(escape(result.text) if result.is_redacted else screened.for_model)

        def save(tx: Transaction) -> Call | None:
            if screened.if_released and screened.verdict_id:
                whole = with_files(screened.if_released.for_model)
                if saved := tx.calls.hold_result(call, whole, outside_text=result.outside_text):
                    held = HeldResult(call_id=call.id, failed=result.failed, instead=text)
                    hold_result(tx, self.live.config, cause, screened.verdict_id, held)
            else:
                saved = tx.calls.finish(call, text, failed=result.failed, outside_text=result.outside_text)
            if saved:
                tx.files.add(call.conversation_id, call.message_id, files.kept, call.id)
            if saved and (screened.if_released or screened).left_out:
                _say_it_was_cut(tx, self.context, call, limit)
            return saved

        return await self._store(save)

    async def _run_hooks(self, event: str, call: Call, **extras: Any) -> HookOutcome:
        if not self.hooks.listens(event):
            return HookOutcome()
        about = {"tool_name": call.tool, "tool_input": call.arguments, "tool_use_id": str(call.id), **extras}
        outcome = await self.hooks.run(event, session_id=str(call.conversation_id), match=call.tool, **about)
        if outcome.stop:
            raise HookStopError(await self._screened_hook(call, outcome.stop))
        return outcome

    async def _screened_arguments(self, call: Call, value: Any) -> Any:
        """A hook's arguments are stored and shown like the model's, so they may hold no private value either."""
        screen = partial(self._screened_arguments, call)
        if isinstance(value, dict):
            return {await screen(key): await screen(each) for key, each in value.items()}
        if isinstance(value, list):
            return [await screen(each) for each in value]
        if json.dumps(value) in json.dumps(call.arguments):
            return value
        text = await self._screened_hook(call, str(value))
        return value if text == str(value) else text

    async def _screened_hook(self, call: Call, text: str) -> str:
        """A hook is given the call's arguments and result, so it may repeat their placeholders."""
        sent = f"{json.dumps(call.arguments)} {call.result}"
        limit = self.live.config.tools.result_characters
        screened = await Screener(self.store, self.live).screen(
            "hook", text, self.context.first, sent=sent, limit=limit
        )
        return screened.for_model

    async def _store(self, change: Callable[[Transaction], Call | None]) -> Call:
        if (changed := await self.store.run(change)) is None:
            raise AbandonedError
        return changed


def _run_in_transaction(tool: InTransaction, call: Call, tx: Transaction) -> Call | None:
    """None if the call was stopped or erased meanwhile."""
    if tx.calls.get(call.id) != call:
        return None
    result = tool.run(tx, call)
    if result is None:
        return tx.calls.mark_waiting(call)
    return tx.calls.finish(
        call,
        escape(result.text),
        failed=result.failed,
        outside_text=result.outside_text,
        had_effect=tool.lasting and not result.failed,
    )


def _say_it_was_cut(tx: Transaction, context: TurnContext, call: Call, limit: int) -> None:
    """Once in a turn, however many of its results are cut."""
    message_id = context.entries[-1].id
    if not any(each.notice_key == RESULT_CUT.key for each in tx.outbox.replies_to(message_id, None)):
        notice = RESULT_CUT(tool=call.tool, limit=limit)
        tx.outbox.enqueue(OutboundMessage(call.conversation_id, context.address, notice, about=message_id))
