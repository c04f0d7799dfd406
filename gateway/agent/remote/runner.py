"""Runs the turn of a remote agent: hands it the work, and screens what it answers."""

import logging
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Protocol

from gateway.agent.context import TurnContext
from gateway.agent.person import worded_for_sender
from gateway.agent.remote.report import RemoteError, Report
from gateway.agent.remote.tasks import work_in
from gateway.agent.tools.remote_work import clear_remote_work
from gateway.agent.turn import Answer, NoAnswer, Paused, Result, Turn, TurnRunner
from gateway.common.clock import now
from gateway.common.errors import AbandonedError
from gateway.common.logs import explained, first_cause
from gateway.domain.envelope import Enclosure
from gateway.domain.notices import remote_agents as notices
from gateway.domain.notices.catalogue import Notice
from gateway.inbound.screener import Screener
from gateway.runtime.admin_alerts import alert_admins
from gateway.runtime.live_config import LiveConfig
from gateway.store.calls import Call
from gateway.store.database import Store, StoreError, Transaction
from gateway.store.history import plain_exchange
from gateway.store.progress import Checkpoint

_FAILURES = {
    "failed": notices.FAILED,
    "rejected": notices.DECLINED,
    "canceled": notices.CANCELLED,
    "auth_required": notices.NEEDS_SIGN_IN,
}
_QUESTION_FOR_THE_CALLER = "{agent} has a question. Your next dispatch_task to it is taken as the answer.\n\n{question}"
log = logging.getLogger(__name__)


class RemoteAgents(Protocol):
    """The way to other systems' agents."""

    async def ask(self, context: TurnContext, work: str) -> Report:
        """Waits for the outcome, in whose text every placeholder is one of this chat's. Raises `RemoteError`."""
        ...


class RemoteRunner(TurnRunner):
    needs_slot = False  # it only waits
    restartable = False  # the work is already with the other system

    def __init__(self, store: Store, live: LiveConfig, agents: RemoteAgents) -> None:
        self._store = store
        self._live = live
        self._agents = agents
        self._screener = Screener(store, live)

    def runs(self, context: TurnContext) -> bool:
        return bool(context.agent.url)

    def prepare(self, tx: Transaction, turn: Turn) -> None:
        """A remote agent is sent no history."""

    async def answer(self, turn: Turn) -> Result | None:
        context = turn.context(self._live.config)
        try:
            work = await clear_remote_work(self._store, context, work_in(context.first))
            if isinstance(work, Call):
                return Paused(work, "", Checkpoint(messages="[]", said=0))
            if isinstance(work, Notice):
                return NoAnswer(work)
            report = await self._agents.ask(context, work)
            turn.outside_text = True
            return await self._result(context, report)
        except Exception as error:
            match cause := first_cause(error):
                case StoreError():
                    raise
                case AbandonedError():
                    return None
                case RemoteError():
                    log.warning("The remote agent %s %s", context.name, cause)
                    return NoAnswer(notices.PROBLEM(agent=context.name, problem=cause.problem))
            log.error("The remote agent %s could not be asked: %s", context.name, explained(cause))
            return NoAnswer(notices.INTERNAL_ERROR(agent=context.name))

    async def _result(self, context: TurnContext, report: Report) -> Result:
        agent = context.name
        if report.state not in ("input_required", "auth_required"):
            await self._store.run(lambda tx: tx.remote_tasks.mark_ended(context.first.id))
        text = await self._screened(context, report.text)
        if failure := _FAILURES.get(report.state):
            log.warning("The remote agent %s %s", agent, failure().text)
            if text:
                return NoAnswer(notices.PROBLEM_WITH_REASON(agent=agent, problem=failure(), reason=text))
            return NoAnswer(notices.PROBLEM(agent=agent, problem=failure()))
        worded = partial(worded_for_sender, self._store, context)
        if report.state == "completed":
            shown = text or await worded(notices.SAID_NOTHING(agent=agent))
        else:
            await self._store.run(lambda tx: _await_the_answer(tx, context, report))
            question = text or await worded(notices.EMPTY_QUESTION())
            if context.origin == "task":
                shown = _QUESTION_FOR_THE_CALLER.format(agent=agent, question=question)
            else:
                shown = await worded(notices.QUESTION(agent=agent, question=question))
        return Answer(text=shown, work=shown, messages=_for_the_history(context, text))

    async def _screened(self, context: TurnContext, text: str) -> str:
        """Raises `RemoteError` if the gates stop it."""
        screened = await self._screener.screen("remote_answer", text, context.first, agent=context.name)
        if not screened.stopped:
            return screened.text
        is_held = screened.stopped == "held"
        wording = notices.HELD_ALERT if is_held else notices.DROPPED_ALERT
        alert = wording(agent=context.name, message_id=screened.verdict_id or context.first.id)
        await self._store.run(lambda tx: alert_admins(tx, context.config, alert))
        raise RemoteError(notices.HELD() if is_held else notices.DROPPED())


def _await_the_answer(tx: Transaction, context: TurnContext, question: Report) -> None:
    message_id = context.first.id
    if not tx.inbox.has_all([message_id]):
        raise AbandonedError
    if task := tx.remote_tasks.of(message_id):
        # `delivered` stays set: were this turn run again, it must not send its message twice.
        tx.remote_tasks.keep_handle(message_id, replace(task.handle, asked=question.stamp))
        tx.remote_tasks.mark_asking(message_id, now() + timedelta(seconds=context.agent.question_seconds))


def _for_the_history(context: TurnContext, said: str) -> str:
    """As a quotation, so that no model takes outside text for its own words."""
    quoted = Enclosure(tag="quoted", kind="remote", name=context.name, text=said)
    prompt = "\n".join(each.render() for each in (context.first.envelope, quoted) if each)
    return plain_exchange(prompt, f"(The remote agent {context.name} answered this, as quoted.)")
