"""Turns a stored reply into what its reader sees."""

from functools import partial

from adapters.adapter import ApprovalRequest
from adapters.markup.document import Document, Span
from adapters.markup.links import rewrite_outside_links
from adapters.markup.parse import parse
from adapters.message import Address
from gates.redaction.placeholders import placeholders_in, restore
from gateway.store.database import Transaction
from gateway.store.outbox import Reply
from gateway.tools.approvals import request_in


def shown(tx: Transaction, reply: Reply) -> tuple[Document, ApprovalRequest | None]:
    if reply.kind == "notice":
        return request_in(tx, reply) or ((Span(reply.text),), None)
    return readable(tx, reply.address, reply.text), None


def readable(tx: Transaction, address: Address, text: str) -> Document:
    """Values go in after the Markdown is parsed, so none is read as markup, and never into a URL."""
    document = parse(text)
    values = tx.vault.values(address, (each for span in document for each in placeholders_in(span.text)))
    return rewrite_outside_links(document, partial(restore, values=values)) if values else document
