"""One turn of the agent: ask the model, save the step, run its calls, and again until it answers.

The loop is ours rather than Pydantic AI's `Agent`, because each step must be a row before its calls run, and a turn
must be able to stop at any call and go on days later, in another process.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from pydantic_ai.messages import (
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from gateway.agent.asking import Asker, no_answer, overflowed
from gateway.agent.history import PastTurn, RecentTurns, storable
from gateway.agent.models import load_model
from gateway.agent.prompting import INSTRUCTIONS, Prompter, notice
from gateway.agent.turn import Answer, NeedsApproval, NoAnswer, Result, Turn
from gateway.logs import first_cause
from gateway.mcp.servers import McpServers
from gateway.plugins.installed import Plugins
from gateway.policy import Policy
from gateway.store.calls import Call
from gateway.store.database import Store, StoreError, Transaction
from gateway.store.progress import Checkpoint
from gateway.tools.offer import SEARCH, Offer, offer
from gateway.tools.permissions import Permissions
from gateway.tools.running import AbandonedError, CallRunner, HookStopError

MAX_CALLS_IN_A_STEP = 50
MAX_STOP_HOOKS = 8
_NUL = re.compile(r"(?<!\\)(?:\\\\)*+\\u0000")
_OUTCOMES: dict[str, Literal["success", "denied"]] = {"done": "success", "denied": "denied", "expired": "denied"}


@dataclass
class _State:
    turn: Turn
    past: list[PastTurn]
    messages: list[ModelMessage] = field(default_factory=list)
    said: int = 0
    told_of: frozenset[int] = frozenset()
    sent_back: int = 0
    """How often a Stop hook has made the turn go on."""

    @property
    def everything(self) -> list[ModelMessage]:
        return [*(message for each in self.past for message in each.messages), *self.messages]

    @property
    def texts(self) -> list[str]:
        return [
            each.text.strip() for each in self.messages[self.said :] if isinstance(each, ModelResponse) and each.text
        ]


class AgentLoop:
    def __init__(self, store: Store, policy: Policy, servers: McpServers, plugins: Plugins) -> None:
        """It blocks."""
        config = policy.config
        self._store, self._policy, self._servers, self._plugins = store, policy, servers, plugins
        self._asker, self._prompter = Asker(load_model(config), config.model), Prompter(store, policy, plugins)
        self._recent = RecentTurns(store, config.turns.history_characters)
        self._max_requests, self._has_tools = config.turns.max_requests, not config.model.is_local
        self._instructions = [INSTRUCTIONS, config.agent.instructions, plugins.instructions]
        if config.model.is_local:
            from gateway.agent import local

            self._instructions = [local.INSTRUCTIONS, config.agent.instructions]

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
                case HookStopError():
                    return NoAnswer(f"A plugin stopped this: {cause}")
            return no_answer(cause)

    async def _begin(self, turn: Turn) -> _State:
        first = turn.entries[0]

        def recall(tx: Transaction) -> tuple[list[PastTurn], Checkpoint | None, list[Call]]:
            untold = [
                each for each in tx.calls.untold(first.conversation_id) if not tx.inbox.has_all([each.message_id])
            ]
            return (
                self._recent.recall(tx, first.conversation_id),
                tx.progress.get(first.id) if first.progress_id else None,
                untold,
            )

        past, checkpoint, untold = await self._store.run(recall)
        if checkpoint:
            return _State(turn, past, ModelMessagesTypeAdapter.validate_json(checkpoint.messages), checkpoint.said)
        prompt = await self._prompter.prompt(turn.entries, first=not past, untold=untold)
        return _State(turn, past, [ModelRequest([prompt])], told_of=frozenset(each.message_id for each in untold))

    async def _steps(self, state: _State) -> Result:
        while True:
            if isinstance(last := state.messages[-1], ModelResponse):
                following = await self._after(state, last)
                if not isinstance(following, ModelRequest):
                    return following
                state.messages.append(following)
            if len(state.messages) // 2 >= self._max_requests:
                return NoAnswer(
                    f"I stopped after {self._max_requests} model requests, the limit for one turn, without an answer."
                )
            state.messages.append(response := await self._ask(state))
            if response.tool_calls:
                await self._store.run(partial(_save_step, state, response.tool_calls))
                state.turn.usage.clear()

    async def _after(self, state: _State, response: ModelResponse) -> ModelRequest | Answer | NeedsApproval:
        """What the model is to read next, or else how the turn ends."""
        turn, parts = state.turn, list[ModelRequestPart]()
        if response.tool_calls:
            results = await self._run_calls(state, response.tool_calls)
            if isinstance(results, Call):
                said = Checkpoint(messages=storable(state.messages), said=len(state.messages))
                return NeedsApproval(results, "\n\n".join(state.texts), said)
            parts += results
        if turn.more and (entries := await turn.more()):
            parts.append(await self._prompter.prompt(entries))
        if not parts and state.sent_back < MAX_STOP_HOOKS:
            told = {"stop_hook_active": state.sent_back > 0, "last_assistant_message": response.text}
            if objection := (await self._prompter.hook("Stop", turn.entries[0], **told)).blocked:
                state.sent_back += 1
                parts.append(UserPromptPart(notice(objection)))
        return (
            ModelRequest(parts) if parts else Answer("\n\n".join(state.texts), storable(state.messages), state.told_of)
        )

    async def _run_calls(self, state: _State, wanted: Sequence[ToolCallPart]) -> list[ToolReturnPart] | Call:
        def stored(tx: Transaction) -> list[Call]:
            if len(calls := tx.calls.of_turn(state.turn.ids[0], len(state.messages))) != len(wanted):
                raise AbandonedError
            return calls

        senders = [entry.original for entry in state.turn.entries]
        runner = CallRunner(self._store, self._policy, self._plugins.hooks, self._offer(state).callable, senders)
        return await runner.run(await self._store.run(stored)) or [
            ToolReturnPart(part.tool_name, call.result, part.tool_call_id, outcome=_OUTCOMES.get(call.state, "failed"))
            for part, call in zip(wanted, await self._store.run(stored), strict=True)
        ]

    async def _ask(self, state: _State) -> ModelResponse:
        """If the request is too long, the older half of the history is left out, until it fits."""
        turn, tools, left_out = state.turn, self._offer(state).shown, None
        instructions = "\n\n".join(filter(None, [*self._instructions, self._servers.instructions()]))
        while True:
            try:
                response = await self._asker.ask(
                    state.everything, instructions, tools, on_text=_showing(state), on_usage=turn.usage.append
                )
            except Exception as error:
                if not (overflowed(error) and state.past):
                    raise
                half = max(len(state.past) // 2, 1)
                left_out, state.past = state.past[half - 1], state.past[half:]
            else:
                if left_out:  # only now is it known that the history, not the message, was too long
                    await self._recent.leave_behind(turn.entries[0].conversation_id, left_out)
                return response

    def _offer(self, state: _State) -> Offer:
        config = self._policy.config
        permissions = Permissions(config, [entry.original for entry in state.turn.entries])
        pool = [*self._plugins.tools, *self._servers.tools()] if self._has_tools else []
        permitted = [tool for tool in pool if permissions.at_best(tool).permission != "deny"]
        return offer(permitted, config.tools, _search_results(state))


def _showing(state: _State) -> Callable[[str], None] | None:
    show, earlier = state.turn.on_text, state.texts
    return show and (lambda text: show("\n\n".join([*earlier, text])))


def _search_results(state: _State) -> Iterator[str]:
    for message in state.everything:
        for part in message.parts:
            if isinstance(part, ToolReturnPart) and part.tool_name == SEARCH:
                yield str(part.content)


def _save_step(state: _State, wanted: Sequence[ToolCallPart], tx: Transaction) -> None:
    turn, first = state.turn, state.turn.entries[0]
    if not tx.inbox.has_all(turn.ids):
        raise AbandonedError
    tx.progress.save(turn.ids, Checkpoint(messages=storable(state.messages), said=state.said))
    tx.progress.spend(first.id, turn.usage)
    tx.calls.add(first.conversation_id, first.id, len(state.messages), [_row(*each) for each in enumerate(wanted)])


def _row(position: int, part: ToolCallPart) -> dict[str, Any]:
    row: dict[str, Any] = {"tool": part.tool_name, "arguments": {}, "state": "failed", "result": ""}
    if position >= MAX_CALLS_IN_A_STEP:
        return row | {"result": f"This call was not made: the limit is {MAX_CALLS_IN_A_STEP} at a time."}
    try:
        arguments = part.args_as_dict(raise_if_invalid=True)
    except (ValueError, AssertionError):
        return row | {"result": "This call was not made: its arguments are not a JSON object."}
    # CEL stops reading at a NUL, so a rule would judge other arguments than the tool gets.
    if _NUL.search(json.dumps(arguments)):
        return row | {"result": "This call was not made: its arguments hold a NUL character."}
    return row | {"arguments": arguments, "state": "pending"}
