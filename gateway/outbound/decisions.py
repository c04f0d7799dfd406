"""Says how a request for approval ended, in the place where the request said how to answer it."""

from gateway.domain.notices import progress
from gateway.store.calls import Call
from gateway.store.database import Transaction
from gateway.store.outbox import Reply

_READ_BY_PROGRAMS = ("api", "a2a")


def decision_in(tx: Transaction, reply: Reply, call: Call) -> str | None:
    """None while the request is open. A program's record of the messages that it was sent never changes."""
    # A call can be asking again, under a new code, before its earlier request has been closed.
    is_open = call.state == "asking" and not reply.is_being_closed
    if is_open or reply.address.channel in _READ_BY_PROGRAMS:
        return None
    if call.state == "expired":
        notice = progress.EXPIRED()
    elif call.decided_at is None:
        notice = progress.WITHDRAWN()
    else:
        sentence = progress.DENIED if call.state == "denied" else progress.APPROVED
        notice = sentence(by=_name_of(tx, call.decided_by, reply.address.channel))
    return tx.outbox.worded(notice, reply)


def _name_of(tx: Transaction, approver: str, here: str) -> str:
    """A name is shown only on its own platform, where the reader could look it up anyway."""
    channel, _, user_id = approver.partition(":")
    entry = tx.directory.get("person", channel, user_id) if channel == here else None
    return f"{entry.name} ({approver})" if entry and entry.name else approver
