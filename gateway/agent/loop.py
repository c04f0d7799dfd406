"""One turn of an agent: ask the model, save the step, run its calls, and again until it answers.

The loop is ours rather than Pydantic AI's `Agent`, because each step must be a row before its calls run, and a turn
must be able to stop at any call and go on days later, in another process.
"""

import logging
from collections.abc import Sequence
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
from gateway.agent.cut_off import is_cut_off, marked_as_cut_off
from gateway.agent.endpoint import Prompt
from gateway.agent.failures import result_of_failure
from gateway.agent.history import HistoryReader, Recalled, storable
from gateway.agent.kept_files import recall_files
from gateway.agent.model_client import ModelClient, with_text
from gateway.agent.model_errors import error_name, is_overflow
from gateway.agent.model_markup import draft_without_markup
from gateway.agent.model_output import screened
from gateway.agent.models import Models
from gateway.agent.person import notifiable, read_profiles, worded_for_sender
from gateway.agent.plugins.installed import Plugins
from gateway.agent.prompting import Prompter
from gateway.agent.silence import SILENCE, STAY_SILENT, may_stay_silent
from gateway.agent.state import TurnState
from gateway.agent.team import handoff
from gateway.agent.team.instructions import reminder
from gateway.agent.tools.built_in import RefusedCallError
from gateway.agent.tools.executor import CallRunner
from gateway.agent.tools.pool import ToolPool
from gateway.agent.tools.tool import Tool
from gateway.agent.tools.visible import VisibleTools, offer
from gateway.agent.turn import Answer, NoAnswer, Paused, Result, Turn, TurnRunner
from gateway.common.errors import AbandonedError
from gateway.common.logs import first_cause
from gateway.domain.envelope import notice_tag
from gateway.domain.notices import turns as notices
from gateway.domain.notices.catalogue import Notice
from gateway.inbound.screener import Screener
from gateway.runtime.live_config import LiveConfig
from gateway.store.calls import Call
from gateway.store.database import Store, StoreError, Transaction
from gateway.store.progress import Checkpoint

MAX_STOP_HOOKS = 8
HANDED_ON = "Handed on."
_OUTCOMES: dict[str, Literal["success", "denied"]] = {"done": "success", "denied": "denied", "expired": "denied"}
log = logging.getLogger(__name__)


class AgentLoop(TurnRunner):
    """Runs the turns of every agent that has a model of ours."""

    needs_slot = True
    restartable = True

    def __init__(
        self, store: Store, live: LiveConfig, pool: ToolPool, plugins: Plugins, models: Models | None = None
    ) -> None:
        """Imports the providers' SDKs and may download a model, so call it from a worker thread."""
        self._store = store
        self._live = live
        self._pool = pool
        self._plugins = plugins
        self._settings = live.config.turns
        self._models = models or Models(live.config)
        self._history = HistoryReader()
        self._screener = Screener(store, live)
        self._prompter = Prompter(self._screener, live, plugins, pool)
        self.spent = RunningTotal()
        self._meter = partial(Meter, store, live, self.spent)

    def runs(self, context: TurnContext) -> bool:
        return not context.agent.url

    def prepare(self, tx: Transaction, turn: Turn) -> None:
        try:
            turn.recalled = self._history.recall(tx, turn.context(self._live.config))
        except ValueError:  # a history that cannot be parsed must fail the turn, and not stop its worker
            turn.recalled = None

    async def answer(self, turn: Turn) -> Result | None:
        state = None
        try:
            state = await self._begin(turn)
            return await self._run_steps(state)
        except Exception as error:
            messages = state.request_messages if state else []
            context = turn.context(self._live.config)
            return await result_of_failure(first_cause(error), context, messages, self._screener)

    async def compact(self, turn: Turn) -> Notice:
        """Summarises the whole conversation. Returns what to tell the sender."""
        try:
            past = (await self._recall(turn)).past
            if not past.turns:
                return notices.NOTHING_TO_SUMMARISE()
            compactor = self._compactor(turn, await self._models.client(turn.context(self._live.config)))
            past = await compactor.save(await compactor.summarised(past, len(past.turns)))
        except Exception as error:
            match cause := first_cause(error):
                case StoreError():
                    raise
                case OverBudgetError():
                    return cause.notice
            log.warning("A conversation could not be summarised (%s)", error_name(cause))
            return notices.NOT_SUMMARISED()
        return notices.NOT_SUMMARISED() if past.omits_turns else notices.SUMMARISED()

    async def aclose(self) -> None:
        await self._models.aclose()

    async def _recall(self, turn: Turn) -> Recalled:
        context = turn.context(self._live.config)
        return turn.recalled or await self._store.run(lambda tx: self._history.recall(tx, context))

    async def _begin(self, turn: Turn) -> TurnState:
        recalled = await self._recall(turn)
        turn.outside_text = recalled.outside_text
        past = recalled.past
        state = TurnState(self._live, turn, past, recalled.profiles)
        checkpoint = recalled.checkpoint
        # A checkpoint has no messages if the agent was a remote one when its turn paused.
        if checkpoint and (messages := ModelMessagesTypeAdapter.validate_json(checkpoint.messages)):
            if state.context.may_hand_off:  # an answer that a rule sent back may have handed off already
                state.handoff = await self._store.run(lambda tx: handoff.made_by_tool(tx, state.context))
            return replace(state, messages=messages, said=checkpoint.said)
        is_new = not (past.turns or past.summary)
        prompt = await self._prompter.prompt(
            turn.entries, state.profiles, opens_session=is_new, unreported=recalled.unreported
        )
        reported = frozenset(call.message_id for call in recalled.unreported)
        return replace(state, messages=[ModelRequest([prompt])], reported=reported)

    async def _run_steps(self, state: TurnState) -> Result:
        await self._recall_files(state)
        while True:
            if isinstance(last := state.messages[-1], ModelResponse):
                following = await self._after(state, last)
                if not isinstance(following, ModelRequest):
                    return following
                state.messages.append(following)
                await self._recall_files(state)
            if len(state.messages) // 2 >= self._settings.max_requests:
                return NoAnswer(notices.TOO_MANY_REQUESTS(limit=self._settings.max_requests))
            response = await self._ask(state)
            state.messages.append(response)
            if response.tool_calls:
                await self._store.run(partial(state.save_step, response.tool_calls))

    async def _recall_files(self, state: TurnState) -> None:
        """Every file is outside text, so most conversations are spared the query. A resumed turn does not know yet."""
        if state.context.outside_text or isinstance(state.messages[-1], ModelResponse):
            await self._store.run(partial(recall_files, state.turn, self._live.config), durable=False)

    async def _after(self, state: TurnState, response: ModelResponse) -> ModelRequest | Answer | Paused:
        """What the model is to read next, or else how the turn ends."""
        parts: list[ModelRequestPart] = []
        if response.tool_calls:
            results = await self._run_calls(state, response.tool_calls)
            if isinstance(results, Paused):
                return results
            if state.handoff and response.text and all(each.outcome == "success" for each in results):
                # The work came with the call, so there is nothing more to ask for.
                return _answer(state, ModelRequest(results), ModelResponse([TextPart(HANDED_ON)]))
            parts += results
        if state.turn.take_more and (entries := await state.turn.take_more()):
            state.profiles = await self._store.run(lambda tx: read_profiles(tx, state.context.senders), durable=False)
            parts.append(await self._prompter.prompt(entries, state.profiles))
        elif _chose_silence(state, response):
            return replace(_answer(state, ModelRequest(parts), ModelResponse([TextPart(SILENCE)])), text="")
        if not parts and (objection := _handoff_reminder(state, response) or await self._stop_hooks(state, response)):
            parts.append(UserPromptPart(notice_tag(objection)))
        return ModelRequest(parts) if parts else _answer(state)

    async def _stop_hooks(self, state: TurnState, response: ModelResponse) -> str | None:
        """A hook's reason why the turn must go on, if one gives any."""
        if state.stop_hook_runs >= MAX_STOP_HOOKS:
            return None
        details = {"stop_hook_active": state.stop_hook_runs > 0, "last_assistant_message": response.text}
        state.stop_hook_runs += 1
        return (await self._prompter.hook("Stop", state.turn.entries[0], **details)).blocked

    async def _run_calls(self, state: TurnState, wanted: Sequence[ToolCallPart]) -> list[ToolReturnPart] | Paused:
        turn = state.turn
        context = state.context

        def stored_calls(tx: Transaction) -> list[Call]:
            calls = tx.calls.of_turn(turn.ids[0], len(state.messages))
            if len(calls) != len(wanted):
                raise AbandonedError
            state.handoff = handoff.made_by_tool(tx, context) if context.may_hand_off else None
            return calls

        def show(calls: list[Call], *, running: bool) -> None:
            if turn.on_calls and _shows_progress(context):  # any other name is the model's own invention
                turn.on_calls([call for call in calls if call.tool in tools.keys() - {STAY_SILENT}], running)

        await self._pool.prepare(context)
        tools = _visible_tools(state, self._pool.permitted(state.context)).callable
        runner = CallRunner(self._store, self._live, self._plugins.hooks, tools, context, lambda: turn.stopping)
        turn.calling_tools = True
        try:
            calls = await self._store.run(stored_calls)
            show(calls, running=True)
            to_approve = await runner.run(calls)
            calls = await self._store.run(stored_calls)
            show(calls, running=False)
        finally:
            turn.calling_tools = False
        if turn.stopping:  # the results are stored, and the next start goes on from them
            raise AbandonedError
        turn.outside_text = turn.outside_text or any(call.outside_text for call in calls)
        if to_approve or any(call.state == "waiting" for call in calls):
            checkpoint = Checkpoint(messages=storable(state.messages), said=len(state.messages))
            return Paused(to_approve, state.unsent_text, checkpoint)
        return [
            ToolReturnPart(part.tool_name, call.result, part.tool_call_id, outcome=_OUTCOMES.get(call.state, "failed"))
            for part, call in zip(wanted, calls, strict=True)
        ]

    async def _ask(self, state: TurnState) -> ModelResponse:
        """The model's next response, screened, and marked if it is incomplete."""
        response = await screened(self._screener, await self._ask_within_window(state), state.turn.entries[0])
        if (response.provider_details or {}).get("shortened_message"):
            state.turn.add_notice(notices.MESSAGE_SHORTENED())
        if not is_cut_off(response):
            return response
        mark = await worded_for_sender(self._store, state.context, notices.CUT_OFF())
        return with_text(response, marked_as_cut_off(response.text or "", mark))

    async def _ask_within_window(self, state: TurnState) -> ModelResponse:
        """A request that is too long is made again with less history, and then with fewer results, until it fits."""
        turn = state.turn
        context = state.context
        client = await self._models.client(context)
        compactor = self._compactor(turn, client)
        await self._pool.prepare(context)
        context = state.context  # the configuration may have changed meanwhile
        permitted = self._pool.permitted(context)
        instructions = self._prompter.instructions(context, state.profiles, permitted)
        prompt = Prompt(instructions, state.messages, _visible_tools(state, permitted).shown)
        if len(state.messages) == 1:
            state.past = await compactor.within_limits(state.past, prompt)
        ask = partial(
            client.ask,
            meter=self._meter(turn, "turn"),
            on_text=partial(_show, state, state.unsent_text) if turn.on_text and _shows_progress(context) else None,
            if_blank=_instead_of_blank(state),
        )
        while True:
            try:
                response = await ask(replace(prompt, messages=state.request_messages))
                break
            except Exception as error:
                if not is_overflow(first_cause(error)):
                    raise
                if state.past.turns:
                    state.past = await compactor.halved(state.past)
                elif state.leave_out_results():
                    turn.add_notice(notices.RESULTS_LEFT_OUT())
                else:
                    raise
        # Only now is it known that the history, and not the message, was too long.
        state.past = await compactor.save(state.past)
        return response

    def _compactor(self, turn: Turn, client: ModelClient) -> Compactor:
        meter = self._meter(turn, "compaction")
        return Compactor(self._store, self._screener, client, turn, meter, self._settings.history_characters)


def _visible_tools(state: TurnState, permitted: Sequence[Tool]) -> VisibleTools:
    return offer(permitted, state.live.config.tools, state.search_results())


def _shows_progress(context: TurnContext) -> bool:
    """Not where the answer may have to notify somebody: a mention that is edited into a draft notifies nobody."""
    return not notifiable(context)


def _instead_of_blank(state: TurnState) -> str | None:
    """None where a blank answer is an error."""
    if state.handoff:
        return HANDED_ON
    return SILENCE if may_stay_silent(state.context) else None


def _chose_silence(state: TurnState, response: ModelResponse) -> bool:
    """Beside another call it does not count, since the model has yet to read that one's result."""
    return {call.tool_name for call in response.tool_calls} == {STAY_SILENT} and may_stay_silent(state.context)


def _handoff_reminder(state: TurnState, response: ModelResponse) -> str | None:
    """Reads a handoff block from the model's last words. Returns a reminder if one is needed and any are left."""
    context = state.context
    problem = None
    if state.hands_off_by_block and (fields := handoff.split_block(response.text or "")[1]) is not None:
        try:
            state.handoff = handoff.checked(context, fields)
        except RefusedCallError as error:
            problem = str(error)
    state.stalled = not state.handoff and bool(problem or context.owes_work_to or state.stalled)
    if not state.stalled or state.reminders_sent >= context.config.team.reminders:
        return None
    state.reminders_sent += 1
    return reminder(context, problem)


def _show(state: TurnState, earlier: str, written: str) -> None:
    def text() -> str:
        visible = draft_without_markup(written)
        visible = handoff.without_block(visible) if state.hands_off_by_block else visible
        return "\n\n".join(filter(None, [earlier, visible]))

    if state.turn.on_text:
        state.turn.on_text(text)


def _answer(state: TurnState, *closing: ModelRequest | ModelResponse) -> Answer:
    return Answer(
        text=state.unsent_text,
        work=state.text(),
        messages=storable([*state.messages, *closing]),
        handoff=state.handoff,
        stalled=state.stalled and not state.handoff,
        reported=state.reported,
        called=any(isinstance(each, ModelResponse) and each.tool_calls for each in state.messages),
    )
