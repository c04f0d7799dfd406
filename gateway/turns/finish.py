"""Ends a turn in one transaction: the history, the inbox, the outbox and any handoff change together or not at all."""

import logging
from typing import Literal

from gateway.agent.context import TurnContext
from gateway.agent.cost.ledger import record
from gateway.agent.team.delegating import escalate, hand_off, settle
from gateway.agent.tools import approvals
from gateway.agent.turn import Answer, NoAnswer, Paused, Result, Turn
from gateway.config.model import Config
from gateway.domain.envelope import escape
from gateway.store.database import Transaction

log = logging.getLogger(__name__)


def end_turn(tx: Transaction, config: Config, turn: Turn, result: Result | None) -> None:
    ids, context = turn.ids, TurnContext(config, turn.entries)
    record(tx, config, turn, kept=(is_open := tx.inbox.has_all(ids)))
    if not is_open:  # stopped or erased meanwhile
        return
    match result:
        case None:  # interrupted, to be taken again with the message that did it
            tx.inbox.forgive_starts(ids)
        case Paused():
            _pause(tx, context, ids, result)
        case NoAnswer():
            _fail(tx, context, ids, result)
        case Answer():
            _finish(tx, context, ids, result)
    if context.origin == "task":
        settle(tx, config)


def _pause(tx: Transaction, context: TurnContext, ids: list[int], paused: Paused) -> None:
    """From here the turn is only rows, until an approver or its subtasks bring it back."""
    tx.progress.save(ids, paused.checkpoint)
    if paused.text and context.origin != "task":
        _reply(tx, context, "answer", paused.text)
    if paused.to_approve:
        approvals.ask(tx, context.config, paused.to_approve, context.address, context.senders[-1].sender.id)
    tx.inbox.move(ids[0], "parked" if tx.calls.any_waiting(ids[0]) else "taken")


def _fail(tx: Transaction, context: TurnContext, ids: list[int], failure: NoAnswer) -> None:
    tx.on_commit(lambda: log.warning("%s: message %d got no answer", context.address.channel, ids[-1]))
    tx.calls.abandon(ids)
    tx.inbox.close(ids, "failed")
    _reply(tx, context, "notice", failure.notice)
    if context.owes_work_to or context.origin in ("handoff", "feedback"):
        escalate(tx, context, "its turn failed", forced=True)


def _finish(tx: Transaction, context: TurnContext, ids: list[int], answer: Answer) -> None:
    is_subtask = context.origin == "task"
    turn_id = None if is_subtask else tx.history.append(context.first.conversation_id, answer.messages, context.authors)
    if answer.called or answer.told_of:
        tx.calls.mark_reported({ids[0], *answer.told_of})
    tx.inbox.close(ids, "answered", turn_id)
    _reply(tx, context, "answer", answer.work if is_subtask else answer.text, turn_id)
    if answer.handoff:
        hand_off(tx, context, answer.handoff, answer.work)
    elif answer.stalled:
        escalate(tx, context, "it stopped without passing its work on", forced=True)


def _reply(
    tx: Transaction, context: TurnContext, kind: Literal["answer", "notice"], text: str, turn_id: int | None = None
) -> None:
    """To the chat, or from a subtask to its caller."""
    last = context.entries[-1]
    if context.origin == "task":
        limit = context.config.tools.result_characters
        tx.tasks.keep_result(last.id, escape(text[:limit]) + "… (It was cut here.)" * (len(text) > limit))
    else:
        tx.outbox.conclude(
            last.conversation_id, context.address, kind=kind, text=text, message_id=last.id, turn_id=turn_id
        )
