"""Ends messages that will get no answer, with all that is open on their behalf."""

from collections.abc import Collection, Sequence
from itertools import groupby

from gateway.domain.notices import turns as notices
from gateway.domain.notices.catalogue import Notice
from gateway.domain.outbound import OutboundMessage
from gateway.runtime.held_results import withdraw_results
from gateway.store.calls import Call
from gateway.store.database import Transaction
from gateway.store.erasure import UnsentAnswer
from gateway.store.history import plain_exchange
from gateway.store.inbox import InboxItem

MAX_CALLS_LISTED = 20
_STOPPED = "The sender stopped this. It is not to be taken up again unless they ask."
_CALL_OUTCOMES = {"done": notices.CALL_DONE, "failed": notices.CALL_FAILED}


def stop_messages(tx: Transaction, ids: Collection[int], *, turn_id: int | None = None) -> None:
    """A turn that is running finds its messages gone, and leaves nothing."""
    if awaited := tx.tasks.awaited_by(ids):
        stop_messages(tx, awaited)
    withdraw_results(tx, ids)
    tx.calls.abandon(ids)
    tx.outbox.cut_drafts_short(ids)
    tx.inbox.close(ids, "stopped", turn_id)


def withdraw_messages(tx: Transaction, ids: Collection[int]) -> None:
    """For `/stop`. The chat hears which tools had run, and the model keeps the questions that it had been given."""
    items = filter(None, map(tx.inbox.get, sorted(ids)))
    begun = [item for item in items if item.state in ("taken", "parked") and not _is_subtask(item)]
    for _, group in groupby(begun, lambda item: item.progress_id):
        turn = list(group)
        turn_ids = [item.id for item in turn]
        ran = tools_ran(tx, turn_ids)
        stop_messages(tx, turn_ids, turn_id=keep_unanswered(tx, turn, _STOPPED))
        if ran:
            last = turn[-1]
            tx.outbox.enqueue(OutboundMessage(last.conversation_id, last.original.address, ran, about=last.id))
    stop_messages(tx, [each for each in ids if tx.inbox.has_all([each])])


def stop_turn(tx: Transaction, lead_id: int, *, because_of: Collection[int]) -> None:
    """Whoever else has a message in it is told."""
    items = tx.inbox.of_turn(lead_id)
    ids = [item.id for item in items]
    notice = with_tools_ran(tx, ids, notices.TAKEN_ALONG())
    stop_messages(tx, ids)
    if others := [item for item in items if item.id not in because_of]:
        tx.outbox.enqueue(OutboundMessage(others[-1].conversation_id, others[-1].original.address, notice))


def tell_of_unsent(tx: Transaction, answers: Sequence[UnsentAnswer]) -> None:
    """Before their turns are erased. Which of their calls had an effect is no longer known, so all are listed."""
    for conversation_id, lead_id in answers:
        notice = notices.TAKEN_ALONG()
        if ran := _listed([call for call in tx.calls.of_turn(lead_id) if call.started_at]):
            notice = notices.WITH_TOOLS_RAN(notice=notice, tools_ran=ran)
        tx.outbox.enqueue(OutboundMessage(conversation_id, tx.conversations.address(conversation_id), notice))


def keep_unanswered(tx: Transaction, turn: Sequence[InboxItem], why: str, *, outside_text: bool = False) -> int | None:
    """Puts what the chat shows of an unfinished turn in the history, and returns its id there.

    The next prompt tells the model of the turn's calls.
    """
    envelopes = [item.envelope for item in turn if item.envelope]
    first = turn[0]
    if not envelopes or _is_subtask(first):
        return None
    replies = (reply for item in turn for reply in tx.outbox.replies_to(item.id, None))
    shown = [reply.text for reply in replies if reply.kind == "answer" and reply.text]
    messages = plain_exchange(
        "\n".join(envelope.render() for envelope in envelopes), "\n\n".join([*shown, f"(Unfinished. {why})"])
    )
    authors = {author for envelope in envelopes for author in envelope.authors}
    if first.delegation:
        authors |= first.delegation.authors
    if (
        outside_text
        or any(envelope.has_outside_text for envelope in envelopes)
        or (first.delegation and first.delegation.outside_text)
        or any(call.outside_text for call in tx.calls.of_turn(first.id))
    ):
        tx.history.mark_outside_text(first.conversation_id)
    return tx.history.append(first.conversation_id, messages, authors, agent=tx.history.agent_of_message(first.id))


def tools_ran(tx: Transaction, ids: Collection[int]) -> Notice | None:
    """Lists the calls that these messages' turns, and their subtasks, made with an effect that may last."""
    message_ids = list(ids)
    for message_id in message_ids:  # it grows by each subtask, which may have subtasks of its own
        message_ids += tx.tasks.awaited_by([message_id])
    return _listed([call for each in message_ids for call in tx.calls.of_turn(each) if call.unreported])


def _listed(calls: Sequence[Call]) -> Notice | None:
    lines = [_CALL_OUTCOMES.get(call.state, notices.CALL_UNKNOWN)(tool=call.tool) for call in calls]
    return notices.TOOLS_RAN(calls=lines[-MAX_CALLS_LISTED:]) if lines else None


def with_tools_ran(tx: Transaction, ids: Collection[int], notice: Notice) -> Notice:
    """Adds what has already been done, so that the sender does not have it done twice by asking again."""
    ran = tools_ran(tx, ids)
    return notices.WITH_TOOLS_RAN(notice=notice, tools_ran=ran) if ran else notice


def _is_subtask(item: InboxItem) -> bool:
    return item.delegation is not None and item.delegation.origin == "task"
