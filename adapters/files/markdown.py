"""Converts a document with anydoc, into Markdown in which every value stands as it was typed."""

import re

import anydoc

_EMPHASIS = re.compile(r"(?<![\\*])(\*{1,3})(?![\s*])(.{1,2000}?)(?<![\s\\])\1")
_TAG = re.compile(r'(?<!\\)(?:</?u>|<a id="[^"<>]*+"></a>)')
_STRIKE_TAG = re.compile(r"(?<!\\)</?s>")
_STRUCK = re.compile(r"(?<![\\~])~~(?![\s~])(.{1,2000}?)(?<![\s\\])~~")
_WORD_END = re.compile(r"[A-Za-z0-9][@._+-]?\Z")
_WORD_START = re.compile(r"[@._+-]?[A-Za-z0-9]")
_LONG_NUMBER = re.compile(r"[0-9](?>[ -]?[0-9]){8,}+")
_AROUND = 40
# A bar stays escaped, or it would end a table's cell.
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{}~])")


def to_markdown(content: bytes) -> str:
    """Without emphasis and escapes: half an address in bold, or a `\\*` in a password, would get past the gates."""
    markdown = anydoc.to_markdown_bytes(content, ocr="reject")
    markdown = _STRIKE_TAG.sub("~~", _TAG.sub("", _EMPHASIS.sub(r"\2", markdown)))
    return _ESCAPE.sub(r"\1", without_strikes_in_values(markdown)).strip()


def without_strikes_in_values(markdown: str) -> str:
    """What is struck out stays marked, since it may no longer hold, unless a mark would cut a word or a long number."""

    def marked(found: re.Match[str]) -> str:
        before = markdown[max(found.start() - _AROUND, 0) : found.start()]
        after = markdown[found.end() : found.end() + _AROUND]
        cuts = (len(before), len(before) + len(found[1]))
        numbers = _LONG_NUMBER.finditer(before + found[1] + after)
        cuts_a_number = any(each.start() < cut < each.end() for each in numbers for cut in cuts)
        return found[1] if cuts_a_number or _WORD_END.search(before) or _WORD_START.match(after) else found[0]

    return _STRUCK.sub(marked, markdown)


def letters(text: str) -> str:
    """For comparing two conversions of the same words."""
    return re.sub(r"[\W_]+", "", text)
