"""Formatted text as a flat run of spans: easy to rewrite, to cut anywhere, and to render."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter
from typing import Literal

Style = Literal["bold", "italic", "strike", "code", "block", "quote"]
"""`code` is inline code and `block` a code block."""
Role = Literal["", "heading", "marker", "border"]
"""Headings, lists and tables are laid out as text, which a platform may show as it is. A role says what that text
stands for: a `marker` begins a list item, and a `border` lies between the cells or the rows of a table."""
Align = Literal["left", "center", "right"]


@dataclass(frozen=True, slots=True)
class Cell:
    """A place in a table. All is counted from 0, and row 0 is the heading."""

    table: int
    row: int
    column: int
    aligns: tuple[Align, ...]
    """One for each of the table's columns."""


@dataclass(frozen=True, slots=True)
class Span:
    text: str
    """Exactly what the reader should see, line breaks included."""
    styles: frozenset[Style] = frozenset()
    link: str = ""
    language: str = ""
    mention: str = ""
    """The id of a user whom it names and notifies. The parser never sets it."""
    role: Role = ""
    level: int = 0
    """A heading's level, or how deeply a list item is nested, from 1."""
    cell: Cell | None = None


Document = tuple[Span, ...]


def plain(document: Document) -> str:
    """The text without styles. A link's target follows its label, so that it is not lost."""
    return "".join(f"{span.text} ({span.link})" if span.link not in ("", span.text) else span.text for span in document)


def spelled_out(span: Span) -> Span:
    """The span with its link's target in its text, for where a link cannot be made."""
    return replace(span, text=plain((span,)), link="") if span.link else span


def with_activity(draft: Document, activity: str) -> Document:
    """A draft, followed by a line that says what the agent is doing."""
    if not activity:
        return draft
    line = Span(activity, frozenset({"italic"}))
    return (*draft, Span("\n\n"), line) if draft else (line,)


def merged(spans: Iterable[Span]) -> Document:
    """Joins neighbours that look the same and are not links or mentions, and drops empty spans."""
    result: list[Span] = []
    look = attrgetter("styles", "link", "language", "mention", "role", "level", "cell")
    for _, run in groupby((span for span in spans if span.text), look):
        same = list(run)
        if len(same) == 1 or same[0].link or same[0].mention:
            result += same
        else:
            result.append(replace(same[0], text="".join(span.text for span in same)))
    return tuple(result)


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
