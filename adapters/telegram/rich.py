"""A document as the blocks of a rich message, which is how Telegram shows a real table."""

from collections.abc import Sequence
from typing import Any

from adapters.markup.document import Document, Span, Style
from adapters.markup.links import ADDRESS
from adapters.markup.outline import Line, outline_of
from adapters.markup.tables import Table, has_table

_TYPES: dict[Style, str] = {"code": "code", "strike": "strikethrough", "italic": "italic", "bold": "bold"}


def wants_rich_message(part: Document) -> bool:
    """A rich message has no switch for link previews, so one with a link stays an ordinary message."""
    return has_table(part) and not any(span.link or span.mention or ADDRESS.search(span.text) for span in part)


def to_rich_message(part: Document) -> dict[str, Any]:
    """Without the detection of entities, a `@name` notifies nobody."""
    blocks: list[dict[str, Any]] = []
    previous: Line | Span | Table | None = None
    for block in outline_of(part):
        if isinstance(block, Table):
            rows = [_row(block, cells, is_header=not number) for number, cells in enumerate(block.rows)]
            blocks.append({"type": "table", "cells": rows, "is_bordered": True})
        elif isinstance(block, Span):
            blocks.append(
                {"type": "pre", "text": block.text} | ({"language": block.language} if block.language else {})
            )
        elif block.heading:
            blocks.append({"type": "heading", "text": _text(block.spans), "size": min(block.heading + 2, 6)})
        elif block.quoted:
            blocks.append({"type": "blockquote", "blocks": [_paragraph(block)]})
        elif isinstance(previous, Line) and blocks[-1]["type"] == "paragraph" and not block.after_blank_line:
            blocks[-1]["text"] += ["\n", *_paragraph(block)["text"]]
        else:
            blocks.append(_paragraph(block))
        previous = block
    return {"blocks": blocks, "skip_entity_detection": True}


def _paragraph(line: Line) -> dict[str, Any]:
    return {"type": "paragraph", "text": _text((*line.markers, *line.spans))}


def _row(table: Table, cells: Sequence[Document], *, is_header: bool) -> list[dict[str, Any]]:
    # A cell without text would be drawn without its borders.
    return [
        {"text": _text(cell) or " ", "align": align, "valign": "top", "is_header": is_header}
        for cell, align in zip(cells, table.aligns, strict=True)
    ]


def _text(spans: Document) -> list[Any]:
    pieces = []
    for span in spans:
        piece: Any = span.text
        for style, kind in _TYPES.items():
            if style in span.styles:
                piece = {"type": kind, "text": piece}
        pieces.append(piece)
    return pieces
