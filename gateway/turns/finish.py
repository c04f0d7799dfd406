"""Ends a turn in one transaction: the history, the inbox, the outbox and any handoff change together or not at all."""

import logging
from dataclasses import replace

from gateway.agent.context import TurnContext
from gateway.agent.cost.ledger import record_usage
from gateway.agent.personal_results import for_the_history
from gateway.agent.reply_review import Review
from gateway.agent.team.delegating import escalate, hand_off, settle
from gateway.agent.tools import approvals
from gateway.agent.turn import Answer, Delayed, NoAnswer, Paused, Result, Turn
from gateway.config.model import Config
from gateway.domain.envelope import escape
from gateway.domain.notices import team
from gateway.domain.notices import turns as notices
from gateway.domain.notices.catalogue import Notice
from gateway.domain.notices.tools import RESULT_CUT
from gateway.domain.outbound import ModelText, OutboundMessage
from gateway.runtime.admin_alerts import alert_admins
from gateway.runtime.cancel import keep_unanswered, stop_messages, with_tools_ran
from gateway.runtime.held_results import withdraw_results
from gateway.store.database import Transaction
from gateway.turns.delays import wait_for_model

log = logging.getLogger(__name__)


def end_turn(tx: Transaction, config: Config, turn: Turn, result: Result | None, review: Review | None = None) -> None:
    """`review` is that of the result's text."""
    context = turn.context(config)
    is_open = tx.inbox.has_all(turn.ids)
    record_usage(tx, config, turn, kept=is_open)
    if not is_open:  # stopped or erased meanwhile
        return
    match result:
        case None:  # interrupted, to be taken again
            tx.inbox.forgive_starts(turn.ids)
        case Paused():
            _pause(tx, context, result, review)
        case Delayed():
            _delay(tx, context, result)
        case NoAnswer():
            _fail(tx, context, result)
        case Answer():
            _finish(tx, context, result, turn.notices, review)
    if context.origin == "task":
        settle(tx, config)


def give_up_on_restarts(tx: Transaction, config: Config, turn: Turn) -> None:
    """For a message whose work has begun too often, since it may be what brings the daemon down."""
    if not tx.inbox.has_all(turn.ids):
        return
    alert_admins(tx, config, notices.NEVER_FINISHED_ALERT(message_id=turn.ids[0]))
    if turn.entries[0].is_edit:  # it asks for no answer
        tx.inbox.close(turn.ids, "failed")
    else:
        end_turn(tx, config, turn, NoAnswer(notices.NEVER_FINISHED(), keeps_question=False))


def start_afresh(tx: Transaction, conversation_id: int) -> Notice:
    """Carries out `/new`, and returns what to tell its sender."""
    parked = [message_id for message_id, state in tx.inbox.states(conversation_id).items() if state == "parked"]
    if parked:
        stop_messages(tx, parked)
    tx.remote_tasks.drop_questions([conversation_id])
    tx.history.start_afresh(conversation_id)
    tx.calls.mark_reported({call.message_id for call in tx.calls.unreported(conversation_id)})
    return with_tools_ran(tx, parked, notices.STARTED_AFRESH_DROPPING()) if parked else notices.STARTED_AFRESH()


def _pause(tx: Transaction, context: TurnContext, paused: Paused, review: Review | None) -> None:
    """From here the turn is only rows, until an approver or its subtasks bring it back."""
    ids = _ids(context)
    tx.progress.save(ids, paused.checkpoint)
    tx.delays.remove(ids)
    if paused.text and context.origin != "task":
        _post(tx, context, review or Review(context, paused.text))
    if paused.to_approve:
        approvals.ask(tx, context.config, paused.to_approve, context.address, context.senders[-1].sender.id)
    tx.inbox.move(ids[0], "parked" if tx.calls.any_waiting(ids[0]) else "taken")


def _delay(tx: Transaction, context: TurnContext, outage: Delayed) -> None:
    if overdue := wait_for_model(tx, context.config, context.entries, outage):
        alert = notices.GAVE_UP_ALERT(model=outage.model, reason=outage.reason, message_id=overdue[0].id)
        alert_admins(tx, context.config, alert)
        _fail(tx, replace(context, entries=overdue), NoAnswer(notices.GAVE_UP(cause=outage.cause)))


def _fail(tx: Transaction, context: TurnContext, failure: NoAnswer) -> None:
    ids = _ids(context)
    tx.on_commit(lambda: log.warning("%s: message %d got no answer", context.address.channel, ids[-1]))
    withdraw_results(tx, ids)
    tx.calls.abandon(ids)
    notice = with_tools_ran(tx, ids, failure.notice)
    turn_id = None
    if failure.keeps_question:
        turn_id = keep_unanswered(tx, context.entries, notice.text, outside_text=context.outside_text)
    tx.inbox.close(ids, "failed", turn_id)
    _reply(tx, context, notice)
    if context.owes_work_to or context.origin in ("handoff", "feedback"):
        escalate(tx, context, team.TURN_FAILED(), forced=True)


def _finish(
    tx: Transaction, context: TurnContext, answer: Answer, afterwords: list[Notice], review: Review | None
) -> None:
    ids = _ids(context)
    conversation_id = context.first.conversation_id
    if answer.called or answer.reported:
        tx.calls.mark_reported({ids[0], *answer.reported})
    if context.origin == "task":
        tx.inbox.close(ids, "answered")
        _reply(tx, context, ModelText("\n\n".join([answer.work, *(each.text for each in afterwords)])))
        return
    messages = for_the_history(tx, context, answer.messages) if answer.called else answer.messages
    turn_id = tx.history.append(conversation_id, messages, context.authors, agent=context.name)
    if context.outside_text:
        tx.history.mark_outside_text(conversation_id)
    tx.inbox.close(ids, "answered", turn_id)
    _post(tx, context, review or Review(context, answer.text), turn_id)
    for notice in afterwords:
        tx.outbox.enqueue(OutboundMessage(conversation_id, context.address, notice, about=ids[-1]))
    if answer.handoff:
        hand_off(tx, context, answer.handoff, answer.work)
    elif answer.stalled:
        escalate(tx, context, team.NOT_PASSED_ON(), forced=True)


def _post(tx: Transaction, context: TurnContext, review: Review, turn_id: int | None = None) -> None:
    review.queue(tx, _last_word(context, ModelText(review.text), turn_id))


def _last_word(context: TurnContext, body: Notice | ModelText, turn_id: int | None = None) -> OutboundMessage:
    last = context.entries[-1]
    return OutboundMessage(last.conversation_id, context.address, body, about=last.id, turn_id=turn_id, ends_turn=True)


def _reply(tx: Transaction, context: TurnContext, body: Notice | ModelText) -> None:
    """A notice to the chat, or the end of a subtask to its caller."""
    last = context.entries[-1]
    if context.origin == "task":
        limit = context.config.tools.result_characters
        result = escape(body.text[:limit])
        if len(body.text) > limit:
            result += "… (It was cut here.)"
            cut = RESULT_CUT(tool="dispatch_task", limit=limit)
            tx.outbox.enqueue(OutboundMessage(last.conversation_id, context.address, cut, about=last.id))
        tx.tasks.keep_result(last.id, result, outside_text=context.outside_text)
    else:
        tx.outbox.enqueue(_last_word(context, body))


def _ids(context: TurnContext) -> list[int]:
    return [entry.id for entry in context.entries]
