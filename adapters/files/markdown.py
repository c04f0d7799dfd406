"""Converts a document with anydoc, into Markdown in which every value stands as it was typed."""

import re

import anydoc

_EMPHASIS = re.compile(r"(?<![\\*])(\*{1,3})(?![\s*])(.{1,2000}?)(?<![\s\\])\1")
# A bar stays escaped, or it would end a table's cell.
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{}~])")


def to_markdown(content: bytes) -> str:
    """Without emphasis and escapes: half an address in bold, or a `\\*` in a password, would get past the gates."""
    markdown = anydoc.to_markdown_bytes(content, ocr="reject")
    return _ESCAPE.sub(r"\1", _EMPHASIS.sub(r"\2", markdown)).strip()


def letters(text: str) -> str:
    """For comparing two conversions of the same words."""
    return re.sub(r"[\W_]+", "", text)
