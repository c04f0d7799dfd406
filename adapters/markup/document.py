"""Formatted text as a flat run of spans: easy to rewrite, to cut anywhere, and to render."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter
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


def spelled_out(span: Span) -> Span:
    """The span with its link's target in its text, for where a link cannot be made."""
    return replace(span, text=plain((span,)), link="") if span.link else span


def merged(spans: Iterable[Span]) -> Document:
    """Joins neighbours that look the same and are not links, and drops empty spans."""
    result: list[Span] = []
    look = attrgetter("styles", "link", "language")
    for (styles, link, language), run in groupby((span for span in spans if span.text), look):
        same = list(run)
        result += same if link else [Span("".join(span.text for span in same), styles, language=language)]
    return tuple(result)


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
