"""Puts real values in the place of their placeholders as text leaves the gateway, but never into a link."""

from collections.abc import Iterator
from dataclasses import replace

from adapters.markup.document import Document, Span
from adapters.markup.inserting import Insertion, insert_outside_links
from gates.redaction.placeholder_spellings import spellings_in, without_typed_marks
from gates.redaction.placeholders import Values


def restore_document(document: Document, values: Values) -> Document:
    """The Markdown has been parsed by now, so no value is read as markup."""

    def insertions(text: str) -> Iterator[Insertion]:
        for spelling in spellings_in(text, lambda each: each.key in values):
            yield Insertion(spelling.start, spelling.end, values[spelling.key])

    restored = insert_outside_links(document, insertions) if values else document
    return tuple(map(_as_typed, restored))


def restore_text(text: str, values: Values) -> str:
    """For plain text. Call it even when there are no values, since it also undoes the defusing of typed names."""
    return restore_document((Span(text),), values)[0].text


def _as_typed(span: Span) -> Span:
    text = without_typed_marks(span.text)
    link = without_typed_marks(span.link)
    return span if (text, link) == (span.text, span.link) else replace(span, text=text, link=link)
