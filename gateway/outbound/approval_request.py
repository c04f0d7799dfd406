"""Renders the request to approve a tool call: the tool, its arguments, and what they would carry out of the chat."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from adapters.adapter import ApprovalRequest
from adapters.markup.document import Document, Span
from gates.redaction.placeholders import placeholders_in, restore
from gateway.domain.notices import approvals
from gateway.domain.notices.catalogue import Notice
from gateway.outbound.decisions import decision_in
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
    values: _Values = {}
    if real_values and call.real_values:
        chat = tx.conversations.address(call.conversation_id)
        values = tx.vault.values(chat, placeholders_in(" ".join(call.real_values)))
    return ShownCall(with_values(call.arguments, values), [each.text for each in _warnings(call, values)])


def request_in(tx: Transaction, reply: Reply) -> tuple[Document, ApprovalRequest | None] | None:
    """Real values are shown in the chat that they belong to, and to an approver who has asked in a direct message.

    Once the call has been decided, the text says so, and there is no request to put buttons on.
    """
    if reply.call_id is None or (call := tx.calls.get(reply.call_id)) is None:
        return None
    at_home = reply.conversation_id == call.conversation_id
    shown = shown_call(tx, call, real_values=at_home or reply.notice_key == approvals.WITH_VALUES.key)
    decision = decision_in(tx, reply, call)
    before, _, after = approvals.QUESTION(tool="\0").text.partition("\0")
    document = (
        Span(before),
        Span(call.tool, frozenset({"code"})),
        Span(f"{after}\n"),
        Span(spelled(shown.arguments, indent=2), frozenset({"block"})),
        Span("\n".join(["", *shown.warnings, decision or reply.text])),
    )
    if decision:
        return document, None
    # A channel server shows the preview to whomever it likes, so that keeps its placeholders.
    return document, ApprovalRequest(code=call.code or "", tool=call.tool, preview=spelled(call.arguments))


def _warnings(call: Call, values: _Values) -> list[Notice]:
    if call.disclosure is None:
        return []
    warnings = []
    if call.real_values:
        kind, _, name = call.disclosure.destination.partition(":")
        sentence = {"mcp": approvals.TO_SERVER, "agent": approvals.TO_AGENT}.get(kind, approvals.TO_TOOL)
        leaving = list(dict.fromkeys([*call.disclosure.unreleased, *call.real_values]))
        warnings.append(sentence(name=name or call.tool, values=_listed(leaving, values)))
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
