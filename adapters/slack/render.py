"""A document in Slack's mrkdwn.

mrkdwn has no escape character. A marker only counts at the edge of a word, so one that is meant as text gets an
invisible soft hyphen on each side. Those are copied with the text, so they go in only where the marker could pair up.
"""

import re
from html import escape

from adapters.markup.document import Document, Span, Style, plain, spelled_out
from adapters.markup.lines import ZERO_WIDTH_SPACE, marked, write_lines
from adapters.markup.links import ADDRESS

_SOFT_HYPHEN = "\xad"
_MARKERS: dict[Style, str] = {"code": "`", "strike": "~", "italic": "_", "bold": "*"}
_AT_EDGE = re.compile(r"(?<![A-Za-z0-9])[*_~]|[*_~](?![A-Za-z0-9])|`")
_PIECE = re.compile(rf"(?P<address>{ADDRESS.pattern})|{_AT_EDGE.pattern}|[&<>]")


def to_mrkdwn(part: Document) -> str:
    """A mention within a span's text is inert, because it needs a `<` and `link_names` is off by default."""
    fences = plain(part).count("```") + any("block" in span.styles for span in part)
    return write_lines(part, lambda line: _line(line, fences > 1), lambda span: f"\n{_escape(span.text)}\n")


def _line(spans: Document, fences_pair: bool) -> str:
    text = plain(spans)
    used = {_MARKERS[style] for span in spans for style in span.styles if style in _MARKERS}
    live = {marker for marker in _MARKERS.values() if marker in used or text.count(marker) > 1}
    if fences_pair:
        live.add("`")
    pieces: list[str] = []
    for span in spans:
        piece = _span(span, live)
        # A marker that touches a word would be shown.
        if pieces and (pieces[-1][-1] in used or piece[0] in used) and not _is_edge(pieces[-1][-1], piece[0]):
            pieces.append(ZERO_WIDTH_SPACE)
        pieces.append(piece)
    line = "".join(pieces)
    # Slack starts a quote at an escaped `>` too.
    return _SOFT_HYPHEN + line if line.startswith("&gt;") else line


def _is_edge(left: str, right: str) -> bool:
    return left.isspace() or right.isspace() or left in "([" or right in ".,:;!?)]"


def _span(span: Span, live: set[str]) -> str:
    if span.mention:
        return f"<@{_escape(span.mention)}>"
    if span.link and span.text != span.link and _AT_EDGE.search(span.text):
        span = spelled_out(span)
    if span.link:
        text = f"<{_escape(span.link)}>" if span.text == span.link else f"<{_escape(span.link)}|{_escape(span.text)}>"
    elif "code" in span.styles:
        text = _escape(span.text)
    else:
        text = _PIECE.sub(lambda match: _piece(match, live), span.text)
    return marked(text, span.styles, _MARKERS)


def _piece(match: re.Match[str], live: set[str]) -> str:
    text = _escape(match[0])
    if match["address"]:
        if not _AT_EDGE.search(text):
            return text
        return f"<{text}>" if text.startswith(("http://", "https://")) else f"<http://{text}|{text}>"
    return f"{_SOFT_HYPHEN}{text}{_SOFT_HYPHEN}" if text in live else text


def _escape(text: str) -> str:
    return escape(text, quote=False)
