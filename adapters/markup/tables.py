"""Reads the tables in a document, and lays them out as text for a platform that has none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

from rich.cells import cell_len

from adapters.markup.document import Align, Document, Span, merged, plain

MAX_ALIGNED_WIDTH = 56
"""A wider code block wraps in a narrow window, which scrambles its columns."""


@dataclass(frozen=True)
class Table:
    rows: Sequence[Sequence[Document]]
    """The first is the heading. Each has one cell for every column."""
    aligns: Sequence[Align]


def blocks_of(document: Document) -> Iterator[Document | Table]:
    """The tables, and the runs of text between them."""
    for number, spans in groupby(document, lambda span: span.cell and span.cell.table):
        run = tuple(spans)
        yield run if number is None else _table(run)


def has_table(document: Document) -> bool:
    return any(span.cell for span in document)


def tables_as_text(document: Document, form: Literal["aligned", "labelled"]) -> Document:
    """Call it once the real values are in, since they decide the columns' widths."""
    if not has_table(document):
        return document
    spans: list[Span] = []
    for block in blocks_of(document):
        if isinstance(block, Table):
            spans += (form == "aligned" and _aligned(block)) or labelled(block)
        else:
            spans += block
    return tuple(spans)


def labelled(table: Table) -> Document:
    """A paragraph for each row, in which every value follows its column's heading."""
    heading, *rows = table.rows
    paragraphs = [lines for row in rows if (lines := _labelled_lines(heading, row))]
    if not paragraphs:
        return _joined([cell for cell in heading if cell], " | ") or (Span("|"),)
    return _joined([_joined(lines, "\n") for lines in paragraphs], "\n\n")


def _labelled_lines(heading: Sequence[Document], row: Sequence[Document]) -> list[Document]:
    return [(*label, Span(": "), *cell) if label else cell for label, cell in zip(heading, row, strict=True) if cell]


def _joined(pieces: Sequence[Document], separator: str) -> Document:
    return merged([span for piece in pieces for span in (Span(separator), *piece)][1:])


def _aligned(table: Table) -> Document:
    """Empty if the table is too wide, or holds a link or a mention, which would be dead in a code block."""
    if any(span.link or span.mention for row in table.rows for cell in row for span in cell):
        return ()
    rows = [[" ".join(plain(cell).split()) for cell in row] for row in table.rows]
    widths = [max(1, *map(cell_len, column)) for column in zip(*rows, strict=True)]
    if sum(widths) + 2 * (len(widths) - 1) > MAX_ALIGNED_WIDTH:
        return ()
    rows.insert(1, ["-" * width for width in widths])
    lines = ("  ".join(map(_padded, row, widths, table.aligns)).rstrip() for row in rows)
    return (Span("\n".join(lines), frozenset({"block"})),)


def _padded(text: str, width: int, align: Align) -> str:
    room = width - cell_len(text)
    before = {"left": 0, "center": room // 2, "right": room}[align]
    return " " * before + text + " " * (room - before)


def _table(spans: Document) -> Table:
    aligns = next(span.cell.aligns for span in spans if span.cell)
    # A part of a split table may lack its heading, if that is too long to repeat.
    rows: dict[int, list[list[Span]]] = {0: [[] for _ in aligns]}
    for span in spans:
        assert span.cell
        if span.cell.row not in rows:
            rows[span.cell.row] = [[] for _ in aligns]
        if span.role != "border":
            rows[span.cell.row][span.cell.column].append(replace(span, cell=None))
    return Table([[tuple(cell) for cell in row] for row in rows.values()], aligns)
