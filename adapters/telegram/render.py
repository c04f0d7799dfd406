"""A document as Telegram's plain text with entities, which needs no escaping."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from adapters.markup.document import Document, Span, Style, merged, spelled_out, utf16_length
from adapters.markup.links import ADDRESS

MAX_ENTITIES = 100
"""Telegram ignores the formatting beyond about this many."""

_TYPES: dict[Style, str] = {
    "quote": "blockquote",
    "bold": "bold",
    "italic": "italic",
    "strike": "strikethrough",
    "code": "code",
    "block": "pre",
}
_PERSON = "tg://user?id="
_CODE: frozenset[Style] = frozenset({"code", "block"})
# Telegram makes no link of any other target.
_PAGE = re.compile(r"https?://[\w-]+(?:\.[\w-]+)+(?::\d+)?(?:[/?#]|$)")
_MENTION = re.compile(rf"{ADDRESS.pattern}|(?P<name>(?<!\w)@[A-Za-z0-9_]{{2,}})")


def to_entities(part: Document) -> tuple[str, list[dict[str, Any]]]:
    """The text and its `MessageEntity` objects. A `@name` is set as code, in which Telegram sees no mention."""
    text, entities = _write(part)
    if len(entities) > MAX_ENTITIES:
        # A lost style is harmless; a lost link target or a live mention is not.
        return _write(merged(replace(spelled_out(span), styles=span.styles & {"block"}) for span in part))
    return text, entities


def _write(part: Document) -> tuple[str, list[dict[str, Any]]]:
    spans = merged(piece for span in part for piece in _pieces(span))
    entities: list[dict[str, Any]] = []
    last: dict[str, dict[str, Any]] = {}
    offset = 0
    for span in spans:
        length = utf16_length(span.text)
        # Code cannot be part of any entity but a quote.
        styles = span.styles & (_CODE | {"quote"}) if span.styles & _CODE else span.styles
        for kind in (kind for style, kind in _TYPES.items() if style in styles):
            if kind in last and last[kind]["offset"] + last[kind]["length"] == offset:
                last[kind]["length"] += length
                continue
            last[kind] = {"type": kind, "offset": offset, "length": length}
            if kind == "pre" and span.language:
                last[kind]["language"] = span.language
            entities.append(last[kind])
        if span.link:
            entities.append({"type": "text_link", "offset": offset, "length": length, "url": span.link})
        elif span.mention.isdecimal():
            entities.append({"type": "text_link", "offset": offset, "length": length, "url": _PERSON + span.mention})
        offset += length
    return "".join(span.text for span in spans), entities


def _pieces(span: Span) -> Iterator[Span]:
    if span.link and (not _PAGE.match(span.link) or ("@" in span.text and span.text != span.link)):
        span = spelled_out(span)
    done = 0
    if not span.styles & _CODE and not (span.link or span.mention.isdecimal()):
        for match in _MENTION.finditer(span.text):
            if match["name"]:
                yield replace(span, text=span.text[done : match.start()])
                yield replace(span, text=match[0], styles=span.styles | {"code"})
                done = match.end()
    yield replace(span, text=span.text[done:]) if done else span
