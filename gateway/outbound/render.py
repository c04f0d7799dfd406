"""Turns a queued message into what its reader sees. Platforms, drafts, the chat page, the API and A2A all use it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from adapters.adapter import Adapter, ApprovalRequest
from adapters.markup.document import Document, Span
from adapters.markup.links import disarm_links
from adapters.markup.parse import parse
from adapters.markup.split import split
from adapters.markup.tables import tables_as_text
from adapters.message import Address
from gates.redaction.placeholders import Values, placeholders_in
from gateway.domain.notices import accounts
from gateway.domain.notices.catalogue import all_sentences
from gateway.outbound.approval_request import request_in
from gateway.outbound.mentions import mentionable, with_mentions
from gateway.outbound.restoring import restore_document
from gateway.store.database import Transaction
from gateway.store.outbox import Reply


@dataclass(frozen=True)
class Rendering:
    """All that had to be read from the database to show a text."""

    document: Callable[[], Document]
    """Parsing can be slow. Call it outside the transaction, and for all but a short text off the event loop."""
    approval: ApprovalRequest | None = None
    private: bool = False
    own_links: bool = False
    """Its link is the gateway's own sign-in link, which a preview cannot harm and a person must be able to open."""


def rendering_of(tx: Transaction, reply: Reply) -> Rendering:
    if found := request_in(tx, reply):
        question, request = found
        return Rendering(lambda: question, request)
    values = {} if reply.kind == "notice" else tx.vault.values(reply.address, placeholders_in(reply.text))
    sentence = all_sentences().get(reply.notice_key) if reply.notice_key else None
    text = tx.outbox.text_to_send(reply)
    document = partial(_document, text, values, markdown=reply.kind == "answer", people=mentionable(tx, reply))
    return Rendering(document, private=bool(sentence and sentence.private), own_links=sentence is accounts.LINK)


def rendering_of_own_words(tx: Transaction, address: Address, text: str) -> Rendering:
    """For showing a sender the message that they wrote, which is stored redacted."""
    return Rendering(partial(_document, text, tx.vault.values(address, placeholders_in(text)), markdown=False))


def parts_of(adapter: Adapter, document: Document, *, editing: bool = False, own_links: bool = False) -> list[Document]:
    """The messages that a platform is sent. Links are disarmed where it would fetch them for a preview."""
    previews = adapter.capabilities.previews
    if not own_links and (previews == "uncontrolled" or (editing and previews != "off")):
        document = disarm_links(document)
    form = adapter.capabilities.tables

    def laid_out(part: Document) -> Document:
        return part if form == "native" else tables_as_text(part, form)

    # A table is laid out after it is cut, so that each piece has the heading.
    parts = split(document, adapter.capabilities.text_limit, lambda part: adapter.render(laid_out(part)))
    return list(map(laid_out, parts))


def _document(text: str, values: Values, *, markdown: bool, people: Mapping[str, str] | None = None) -> Document:
    return with_mentions(restore_document(parse(text) if markdown else (Span(text),), values), people or {})
