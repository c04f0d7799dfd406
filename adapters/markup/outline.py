"""A document as lines, code blocks and tables, for the formats that have real headings and lists."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from adapters.markup.document import Document, Span, merged
from adapters.markup.tables import Table, blocks_of


@dataclass(frozen=True)
class Line:
    spans: Document
    """Without line breaks, and without a list item's marker."""
    after_blank_line: bool
    quoted: bool
    heading: int = 0
    """Its level, if it is a heading."""
    markers: Document = ()
    """Of the list items that begin on it, the outermost first."""


def outline_of(document: Document) -> Iterator[Line | Span | Table]:
    """A `Span` is a code block. Blank lines are left out."""
    for block in blocks_of(document):
        if isinstance(block, Table):
            yield block
            continue
        for is_code, spans in groupby(block, lambda span: "block" in span.styles):
            run = tuple(spans)
            yield from run if is_code else _lines(run)


def _lines(spans: Document) -> Iterator[Line]:
    lines: list[list[Span]] = [[]]
    for span in spans:
        first, *others = (replace(span, text=text) for text in span.text.split("\n"))
        lines[-1].append(first)
        lines += [[other] for other in others]
    after_blank_line = True
    for line in map(merged, lines):
        if not any(span.text.strip() for span in line):
            after_blank_line = True
            continue
        yield Line(
            spans=tuple(span for span in line if span.role != "marker"),
            after_blank_line=after_blank_line,
            quoted=any("quote" in span.styles for span in line),
            heading=next((span.level for span in line if span.role == "heading"), 0),
            markers=tuple(span for span in line if span.role == "marker"),
        )
        after_blank_line = False
