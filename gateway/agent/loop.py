"""One turn of an agent: ask the model, save the step, run its calls, and again until it answers.

The loop is ours rather than Pydantic AI's `Agent`, because each step must be a row before its calls run, and a turn
must be able to stop at any call and go on days later, in another process.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Literal

from pydantic_ai.messages import (
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from gateway.agent.compaction import Compactor
from gateway.agent.context import TurnContext
from gateway.agent.cost.budgets import OverBudgetError
from gateway.agent.cost.ledger import RunningTotal
from gateway.agent.cost.meter import Meter
from gateway.agent.history import Recalled, RecentTurns, storable
from gateway.agent.mcp.servers import McpServers
from gateway.agent.model_client import no_answer, overflowed
from gateway.agent.models import Models
from gateway.agent.plugins.installed import Plugins
from gateway.agent.prompting import Prompter, notice
from gateway.agent.state import TurnState
from gateway.agent.team import handoff
from gateway.agent.team.instructions import reminder
from gateway.agent.tools.built_in import RefusedCallError
from gateway.agent.tools.executor import CallRunner, HookStopError
from gateway.agent.tools.permissions import Permissions
from gateway.agent.tools.pool import every_tool
from gateway.agent.tools.results import AbandonedError
from gateway.agent.tools.visible import VisibleTools, offer
from gateway.agent.turn import Answer, NoAnswer, Paused, Result, Turn
from gateway.common.logs import first_cause
from gateway.runtime.live_config import LiveConfig
from gateway.store.calls import Call
from gateway.store.database import Store, StoreError, Transaction
from gateway.store.inbox import InboxItem
from gateway.store.progress import Checkpoint

MAX_STOP_HOOKS = 8
HANDED_ON = "Handed on."
_OUTCOMES: dict[str, Literal["success", "denied"]] = {"done": "success", "denied": "denied", "expired": "denied"}


class AgentLoop:
    def __init__(
        self, store: Store, live: LiveConfig, servers: McpServers, plugins: Plugins, models: Models | None = None
    ) -> None:
        """It blocks."""
        self._store, self._live, self._servers, self._plugins = store, live, servers, plugins
        self._settings, self._models, self._recent = live.config.turns, models or Models(live.config), RecentTurns()
        self._prompter = Prompter(store, live, plugins, servers)
        self.spent = RunningTotal()
        self._meter = partial(Meter, store, live, self.spent)

    async def answer(self, turn: Turn) -> Result | None:
        """None if the turn's messages were stopped or erased meanwhile."""
        try:
            return await self._steps(await self._begin(turn))
        except Exception as error:
            match cause := first_cause(error):
                case StoreError():
                    raise
                case AbandonedError():
                    return None
                case OverBudgetError():
                    return NoAnswer(str(cause))
                case HookStopError():
                    return NoAnswer(f"A plugin stopped this: {cause}")
            return no_answer(cause)

    async def compact(self, turn: Turn) -> str:
        """Summarises the whole conversation. Returns what to tell the sender."""
        past = await self._store.run(partial(self._recent.recall, conversation_id=turn.entries[0].conversation_id))
        if not past.turns:
            return "There is nothing new to summarise."
        try:
            left = await (await self._compactor(turn)).compact(past, len(past.turns), insist=False)
        except OverBudgetError as error:
            return str(error)
        return "The model could not summarise it, so nothing has changed." if left.turns else "Summarised."

    def recall(self, first: InboxItem, tx: Transaction) -> Recalled:
        """All that the turn which begins with `first` needs from the store."""
        untold = [each for each in tx.calls.untold(first.conversation_id) if not tx.inbox.has_all([each.message_id])]
        checkpoint = tx.progress.get(first.id) if first.progress_id else None
        return Recalled(self._recent.recall(tx, first.conversation_id), checkpoint, untold)

    async def _begin(self, turn: Turn) -> TurnState:
        past, checkpoint, untold = turn.recalled or await self._store.run(partial(self.recall, turn.entries[0]))
        state = TurnState(self._live, turn, await (await self._compactor(turn)).within_limit(past))
        if checkpoint:
            return replace(
                state, messages=ModelMessagesTypeAdapter.validate_json(checkpoint.messages), said=checkpoint.said
            )
        prompt = await self._prompter.prompt(turn.entries, first=not (past.turns or past.summary), untold=untold)
        return replace(state, messages=[ModelRequest([prompt])], told_of=frozenset(each.message_id for each in untold))

    async def _steps(self, state: TurnState) -> Result:
        while True:
            if isinstance(last := state.messages[-1], ModelResponse):
                following = await self._after(state, last)
                if not isinstance(following, ModelRequest):
                    return following
                state.messages.append(following)
            if len(state.messages) // 2 >= (most := self._settings.max_requests):
                return NoAnswer(f"I stopped after {most} model requests, the limit for one turn, without an answer.")
            state.messages.append(response := await self._ask(state))
            if response.tool_calls:
                await self._store.run(partial(state.save_step, response.tool_calls))

    async def _after(self, state: TurnState, response: ModelResponse) -> ModelRequest | Answer | Paused:
        """What the model is to read next, or else how the turn ends."""
        parts: list[ModelRequestPart] = []
        if response.tool_calls:
            if isinstance(results := await self._run_calls(state, response.tool_calls), Paused):
                return results
            if state.handoff and response.text and all(each.outcome == "success" for each in results):
                # The work came with the call, so there is nothing more to ask for.
                return _answer(state, ModelRequest(results), ModelResponse([TextPart(HANDED_ON)]))
            parts += results
        if state.turn.more and (entries := await state.turn.more()):
            parts.append(await self._prompter.prompt(entries))
        if not parts and (objection := _handoff_due(state, response) or await self._stop_hooks(state, response)):
            parts.append(UserPromptPart(notice(objection)))
        return ModelRequest(parts) if parts else _answer(state)

    async def _stop_hooks(self, state: TurnState, response: ModelResponse) -> str | None:
        if state.sent_back >= MAX_STOP_HOOKS:
            return None
        told = {"stop_hook_active": state.sent_back > 0, "last_assistant_message": response.text}
        state.sent_back += 1
        return (await self._prompter.hook("Stop", state.turn.entries[0], **told)).blocked

    async def _run_calls(self, state: TurnState, wanted: Sequence[ToolCallPart]) -> list[ToolReturnPart] | Paused:
        def stored(tx: Transaction) -> list[Call]:
            if len(calls := tx.calls.of_turn(state.turn.ids[0], len(state.messages))) != len(wanted):
                raise AbandonedError
            state.handoff = handoff.made_by_tool(tx, context) if context.may_hand_off else None
            return calls

        context = state.context
        runner = CallRunner(self._store, self._live, self._plugins.hooks, self._offer(state).callable, context.entries)
        state.turn.calling = True
        to_approve = await runner.run(await self._store.run(stored))
        calls = await self._store.run(stored)
        state.turn.calling = False
        if to_approve or any(call.state == "waiting" for call in calls):
            return Paused(
                to_approve, state.unsaid, Checkpoint(messages=storable(state.messages), said=len(state.messages))
            )
        return [
            ToolReturnPart(part.tool_name, call.result, part.tool_call_id, outcome=_OUTCOMES.get(call.state, "failed"))
            for part, call in zip(wanted, calls, strict=True)
        ]

    async def _ask(self, state: TurnState) -> ModelResponse:
        """A request that is too long is tried again without the older half of the history, until it fits."""
        context, whole = state.context, state.past
        ask = partial(
            (await self._models.client(context)).ask,
            instructions=self._prompter.instructions(context),
            tools=self._offer(state).shown,
            on_text=partial(_show, state, state.unsaid) if state.turn.on_text else None,
            meter=self._meter(state.turn, "turn"),
            if_blank=HANDED_ON if state.handoff else None,
        )
        while True:
            try:
                response = await ask(state.request)
                break
            except Exception as error:
                if not (overflowed(error) and ((turns := state.past.turns) or state.shed_results())):
                    raise
                state.past = replace(whole, turns=turns[max(len(turns) // 2, 1) :])
        # Only now is it known that the history, and not the message, was too long.
        if left_out := len(whole.turns) - len(state.past.turns):
            with suppress(OverBudgetError):  # the answer has been paid for
                state.past = await (await self._compactor(state.turn)).compact(whole, left_out, insist=True)
        return response

    async def _compactor(self, turn: Turn) -> Compactor:
        client, limit = (
            await self._models.client(TurnContext(self._live.config, turn.entries)),
            self._settings.history_characters,
        )
        return Compactor(self._store, client, turn.entries[0].conversation_id, limit, self._meter(turn, "compaction"))

    def _offer(self, state: TurnState) -> VisibleTools:
        context = state.context
        permissions = Permissions(context.config, context.senders, context.agents)
        tools = every_tool(context, [*self._plugins.tools, *self._servers.tools()]) if context.has_tools else []
        permitted = [tool for tool in tools if permissions.at_best(tool).permission != "deny"]
        return offer(permitted, context.config.tools, state.search_results())


def _handoff_due(state: TurnState, response: ModelResponse) -> str | None:
    """Reads a block, from the model's own last words only. Returns a reminder if one is needed and any are left."""
    context, problem = state.context, None
    if state.hands_off_by_block and (fields := handoff.split_block(response.text or "")[1]) is not None:
        try:
            state.handoff = handoff.checked(context, fields)
        except RefusedCallError as error:
            problem = str(error)
    state.stalled = not state.handoff and bool(problem or context.owes_work_to or state.stalled)
    if not state.stalled or state.reminded >= context.config.team.reminders:
        return None
    state.reminded += 1
    return reminder(context, problem)


def _show(state: TurnState, earlier: str, text: str) -> None:
    if show := state.turn.on_text:
        show("\n\n".join(filter(None, [earlier, handoff.without_block(text) if state.hands_off_by_block else text])))


def _answer(state: TurnState, *closing: ModelRequest | ModelResponse) -> Answer:
    return Answer(
        text=state.unsaid,
        messages=storable([*state.messages, *closing]),
        told_of=state.told_of,
        called=any(isinstance(each, ModelResponse) and each.tool_calls for each in state.messages),
        work=state.text(),
        handoff=state.handoff,
        stalled=state.stalled and not state.handoff,
    )
