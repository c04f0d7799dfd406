"""Renders the request to approve a tool call: the tool, and its arguments as it would get them."""

from adapters.adapter import ApprovalRequest
from adapters.markup.document import Document, Span
from gateway.outbound.tool_arguments import as_sent, spelled
from gateway.store.database import Transaction
from gateway.store.outbox import Reply


def request_in(tx: Transaction, reply: Reply) -> tuple[Document, ApprovalRequest] | None:
    """Real values are shown only in the chat that they belong to."""
    if reply.call_id is None or (call := tx.calls.get(reply.call_id)) is None:
        return None
    at_home = reply.conversation_id == call.conversation_id
    arguments = as_sent(tx, reply.address, call) if at_home else call.arguments
    document = (
        Span("May I run "),
        Span(call.tool, frozenset({"code"})),
        Span(" with these arguments?\n"),
        Span(spelled(arguments, indent=2), frozenset({"block"})),
        Span(f"\n{reply.text}"),
    )
    # A channel server shows the preview to whomever it likes, so that keeps its placeholders.
    return document, ApprovalRequest(code=call.code or "", tool=call.tool, preview=spelled(call.arguments))
