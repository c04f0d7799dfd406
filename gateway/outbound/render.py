"""Turns stored text into what its reader sees. Reading the rows is quick; making the document may not be."""

from collections.abc import Callable, Mapping
from functools import partial

from adapters.adapter import ApprovalRequest
from adapters.markup.document import Document, Span
from adapters.markup.parse import parse
from adapters.message import Address
from gates.redaction.placeholders import placeholders_in
from gateway.outbound.approval_request import request_in
from gateway.outbound.restoring import restore_document
from gateway.store.database import Transaction
from gateway.store.outbox import Reply

MakeDocument = Callable[[], Document]
"""To be called outside the transaction, and for all but a short text off the event loop."""


def shown(tx: Transaction, reply: Reply) -> tuple[MakeDocument, ApprovalRequest | None]:
    if reply.kind != "notice":
        return readable(tx, reply.address, reply.text, markdown=reply.kind == "answer"), None
    document, request = request_in(tx, reply) or ((Span(reply.text),), None)
    return lambda: document, request


def readable(tx: Transaction, address: Address, text: str, *, markdown: bool = True) -> MakeDocument:
    return partial(_document, text, markdown, tx.vault.values(address, placeholders_in(text)))


def _document(text: str, markdown: bool, values: Mapping[tuple[str, int], str]) -> Document:
    """Values go in after the Markdown is parsed, so none is read as markup, and never into a URL."""
    document = parse(text) if markdown else (Span(text),)
    return restore_document(document, values)
