"""Formatted text as a flat run of spans: easy to rewrite, to cut anywhere, and to render."""

from dataclasses import dataclass
from typing import Literal

Style = Literal["bold", "italic", "strike", "code", "block", "quote"]
"""`code` is inline code and `block` a code block. Lists, headings and tables are laid out as text."""


@dataclass(frozen=True, slots=True)
class Span:
    text: str
    """Exactly what the reader should see, line breaks included."""
    styles: frozenset[Style] = frozenset()
    link: str = ""
    language: str = ""


Document = tuple[Span, ...]


def plain(document: Document) -> str:
    """The text without styles. A link's target follows its label, so that it is not lost."""
    return "".join(f"{span.text} ({span.link})" if span.link not in ("", span.text) else span.text for span in document)
