"""Renders the request to approve a tool call: the tool, its arguments, and what they would carry out of the chat."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from adapters.adapter import ApprovalRequest
from adapters.markup.document import Document, Span
from gates.redaction.placeholders import placeholders_in, restore
from gateway.domain.notices import approvals, messaging
from gateway.domain.notices.catalogue import Notice
from gateway.outbound.decisions import decision_in
from gateway.outbound.restoring import restore_text
from gateway.outbound.tool_arguments import spelled, with_values
from gateway.store.calls import Call
from gateway.store.database import Transaction
from gateway.store.outbox import Reply

MOST_LISTED = 10
LONGEST_LISTED = 200
_Values = Mapping[tuple[str, int], str]


@dataclass(frozen=True)
class ShownCall:
    """What an approver reads of a call."""

    arguments: dict[str, Any] = field(repr=False)
    warnings: list[str] = field(repr=False)


def shown_call(tx: Transaction, call: Call, *, real_values: bool = True) -> ShownCall:
    """With `real_values`, the arguments are just what the tool would get."""
    values = _values_of(tx, call) if real_values else {}
    return ShownCall(with_values(call.arguments, values), [each.text for each in _warnings(call, values)])


def request_in(tx: Transaction, reply: Reply) -> tuple[Document, ApprovalRequest | None] | None:
    """Real values are shown in the chat that they belong to, and to an approver who has asked in a direct message.

    Once the call has been decided, the text says so, and there is no request to put buttons on.
    """
    if reply.call_id is None or (call := tx.calls.get(reply.call_id)) is None:
        return None
    at_home = reply.conversation_id == call.conversation_id
    values = _values_of(tx, call) if at_home or reply.notice_key == approvals.WITH_VALUES.key else {}
    decision = decision_in(tx, reply, call)
    worded = partial(tx.outbox.worded, reply=reply)
    question = _about_a_message(tx, call, values, worded) or _about_a_call(call, values, worded)
    document = (*question, Span("\n".join(["", *map(worded, _warnings(call, values)), decision or reply.text])))
    if decision:
        return document, None
    code = call.code or ""
    return document, ApprovalRequest(
        code=code,
        tool=call.tool,
        preview=spelled(call.arguments),  # with placeholders, since a channel server shows it to whomever it likes
        approve_label=worded(approvals.APPROVE_BUTTON()),
        deny_label=worded(approvals.DENY_BUTTON()),
        title=worded(approvals.ABOVE_BUTTONS(code=code)),
    )


def _values_of(tx: Transaction, call: Call) -> _Values:
    if not call.real_values:
        return {}
    return tx.vault.values(tx.conversations.address(call.conversation_id), placeholders_in(" ".join(call.real_values)))


def _about_a_call(call: Call, values: _Values, worded: Callable[[Notice], str]) -> Document:
    before, _, after = worded(approvals.QUESTION(tool="\0")).partition("\0")
    return (
        Span(before),
        Span(call.tool, frozenset({"code"})),
        Span(f"{after}\n"),
        Span(spelled(with_values(call.arguments, values), indent=2), frozenset({"block"})),
    )


def _about_a_message(tx: Transaction, call: Call, values: _Values, worded: Callable[[Notice], str]) -> Document | None:
    """For the sender of `send_message`: where it would really go, and its text just as it would be posted."""
    if not (call.disclosure and call.disclosure.answerer):
        return None
    kind, _, place = call.disclosure.destination.partition(":")
    if kind not in ("chat", "person"):
        return None
    channel = call.disclosure.answerer.partition(":")[0]
    entry = tx.directory.get("chat" if kind == "chat" else "person", channel, place)
    name = f"{entry.label} ({place})" if entry and entry.name else place
    question = messaging.TO_CHAT if kind == "chat" else messaging.TO_PERSON
    text = restore_text(str(call.arguments["text"]).strip(), values)
    return Span(f"{worded(question(name=name))}\n"), Span(text, frozenset({"block"}))


def _warnings(call: Call, values: _Values) -> list[Notice]:
    if call.disclosure is None:
        return []
    warnings = []
    kind, _, name = call.disclosure.destination.partition(":")
    if call.disclosure.shares_result:
        warnings.append(approvals.SHARES_RESULT(name=name))
    if call.real_values:
        destinations = {"mcp": approvals.TO_SERVER, "agent": approvals.TO_AGENT}
        sentence = destinations.get(kind, approvals.TO_TOOL)
        leaving = list(dict.fromkeys([*call.disclosure.unreleased, *call.real_values]))
        warnings.append(sentence(name=name if kind in destinations else call.tool, values=_listed(leaving, values)))
    if call.disclosure.from_outside:
        warnings.append(approvals.FROM_OUTSIDE(addresses=_listed(call.disclosure.from_outside, values)))
    if call.disclosure.made_up:
        warnings.append(approvals.MADE_UP(addresses=_listed(call.disclosure.made_up, values)))
    return warnings


def _listed(items: Sequence[str], values: _Values) -> Notice | str:
    """In quotes and on one line, so that an argument cannot pass for a sentence of ours. The arguments show all."""
    texts = [restore(each, values) for each in items[:MOST_LISTED]]
    listed = ", ".join(spelled(each if len(each) <= LONGEST_LISTED else f"{each[:LONGEST_LISTED]}…") for each in texts)
    return listed if len(items) <= MOST_LISTED else approvals.AND_MORE(listed=listed, count=len(items) - MOST_LISTED)
