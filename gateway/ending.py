"""Ends a turn in one transaction: the history, the inbox, the outbox and any handoff change together or not at all."""

import logging
from typing import Literal

from gateway.agent.turn import Answer, NoAnswer, Paused, Result, Turn
from gateway.config.model import Config
from gateway.cost.ledger import record
from gateway.envelope import escape
from gateway.store.database import Transaction
from gateway.team.passing import escalate, hand_off, settle
from gateway.team.seat import Seat
from gateway.tools import approvals

log = logging.getLogger(__name__)


def end_turn(tx: Transaction, config: Config, turn: Turn, result: Result | None) -> None:
    ids, seat = turn.ids, Seat(config, turn.entries)
    record(tx, config, turn, kept=(is_open := tx.inbox.has_all(ids)))
    if not is_open:  # stopped or erased meanwhile
        return
    match result:
        case None:  # interrupted, to be taken again with the message that did it
            tx.inbox.forgive_starts(ids)
        case Paused():
            _pause(tx, seat, ids, result)
        case NoAnswer():
            _fail(tx, seat, ids, result)
        case Answer():
            _finish(tx, seat, ids, result)
    if seat.origin == "task":
        settle(tx, config)


def _pause(tx: Transaction, seat: Seat, ids: list[int], paused: Paused) -> None:
    """From here the turn is only rows, until an approver or its subtasks bring it back."""
    tx.progress.save(ids, paused.checkpoint)
    if paused.text and seat.origin != "task":
        _reply(tx, seat, "answer", paused.text)
    if paused.to_approve:
        approvals.ask(tx, seat.config, paused.to_approve, seat.address, seat.senders[-1].sender.id)
    tx.inbox.move(ids[0], "parked" if tx.calls.any_waiting(ids[0]) else "taken")


def _fail(tx: Transaction, seat: Seat, ids: list[int], failure: NoAnswer) -> None:
    tx.on_commit(lambda: log.warning("%s: message %d got no answer", seat.address.channel, ids[-1]))
    tx.calls.abandon(ids)
    tx.inbox.close(ids, "failed")
    _reply(tx, seat, "notice", failure.notice)
    if seat.owes_work_to or seat.origin in ("handoff", "feedback"):
        escalate(tx, seat, "its turn failed", forced=True)


def _finish(tx: Transaction, seat: Seat, ids: list[int], answer: Answer) -> None:
    is_subtask = seat.origin == "task"
    turn_id = None if is_subtask else tx.history.append(seat.first.conversation_id, answer.messages, seat.authors)
    if answer.called or answer.told_of:
        tx.calls.mark_told({ids[0], *answer.told_of})
    tx.inbox.close(ids, "answered", turn_id)
    _reply(tx, seat, "answer", answer.work if is_subtask else answer.text, turn_id)
    if answer.handoff:
        hand_off(tx, seat, answer.handoff, answer.work)
    elif answer.stalled:
        escalate(tx, seat, "it stopped without passing its work on", forced=True)


def _reply(
    tx: Transaction, seat: Seat, kind: Literal["answer", "notice"], text: str, turn_id: int | None = None
) -> None:
    """To the chat, or from a subtask to its caller."""
    last = seat.entries[-1]
    if seat.origin == "task":
        limit = seat.config.tools.result_characters
        tx.tasks.keep_result(last.id, escape(text[:limit]) + "… (It was cut here.)" * (len(text) > limit))
    else:
        tx.outbox.conclude(
            last.conversation_id, seat.address, kind=kind, text=text, message_id=last.id, turn_id=turn_id
        )
