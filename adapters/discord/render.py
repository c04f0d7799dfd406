"""A document in Discord's Markdown."""

import re

from adapters.markup.document import Document, Span, Style, plain, spelled_out
from adapters.markup.lines import ZERO_WIDTH_SPACE, marked, write_lines
from adapters.markup.links import ADDRESS, URL

_MARKERS: dict[Style, str] = {"code": "`", "italic": "*", "bold": "**", "strike": "~~"}
_MENTION = re.compile(r"@(?=everyone|here|[!&]?\d)")
_SPECIAL = rf"""
      (?P<address>(?=https?://){ADDRESS.pattern})
    | (?P<lead>^[ ]*+\d*+)(?P<starter>(?<!\d)[\#>-]|(?<=\d)\.(?=\s))
    | [\\*~`] | \|(?=\|) | (?<=\|)\| | <(?!\s) | :(?=//)
"""
# `snake_case` and `[EMAIL_ADDRESS_1]` need no escapes, unless something in the message could close what they open.
_COULD_CLOSE = re.compile(r"_(?![A-Za-z0-9])|(?<![A-Za-z0-9])_|\]\(")
_USUAL = re.compile(_SPECIAL, re.VERBOSE)
_THOROUGH = re.compile(_SPECIAL + r"| [_\[]", re.VERBOSE)


def to_markdown(part: Document) -> str:
    """Mentions are broken by a zero-width space. In code they are left exact: `allowed_mentions` covers those."""
    thorough = any(span.link for span in part) or _COULD_CLOSE.search(plain(part))
    special = _THOROUGH if thorough else _USUAL
    return write_lines(part, lambda line: _line(line, special), lambda span: f"{span.language}\n{span.text}\n")


def _line(spans: Document, special: re.Pattern[str]) -> str:
    pieces: list[str] = []
    for span in spans:
        piece = _span(span, special)
        # Markers that touch would read as one longer marker.
        if pieces and pieces[-1][-1] == piece[0] and piece[0] in "*~`|":
            pieces.append(ZERO_WIDTH_SPACE)
        pieces.append(piece)
    return "".join(pieces)


def _span(span: Span, special: re.Pattern[str]) -> str:
    if span.mention.isdecimal():
        return f"<@{span.mention}>"
    # Discord makes no link of a label that looks like an address, nor of a target that is not a web page.
    if span.link and (URL.search(span.text) or re.search(r"[^\w ,.:'/-]|_", span.text) or not _is_page(span.link)):
        span = spelled_out(span)
    if span.link:
        text = f"[{span.text}](<{span.link}>)"
    elif "code" in span.styles:
        text = span.text
    else:
        text = special.sub(_escape, span.text)
    # A marker inside code or a URL cannot be escaped, and would end the style around it.
    bare = text if "code" in span.styles else re.sub(r"\\.", "", text)
    styles = span.styles - {style for style, marker in _MARKERS.items() if marker[0] in bare}
    if "code" not in span.styles:
        text = re.sub(rf"((?<!\\)<https?://[^>]*>)|{_MENTION.pattern}", lambda m: m[1] or f"@{ZERO_WIDTH_SPACE}", text)
    return marked(text, styles, _MARKERS)


def _is_page(link: str) -> bool:
    return link.startswith(("http://", "https://")) and ")" not in link


def _escape(match: re.Match[str]) -> str:
    if match["address"]:
        # The brackets say where it ends, and ask for no preview.
        return f"<{match[0]}>"
    return f"{match['lead']}\\{match['starter']}" if match["starter"] else f"\\{match[0]}"
