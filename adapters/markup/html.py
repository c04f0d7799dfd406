"""A document as HTML with no script, style or image, so that it needs nothing from a content security policy."""

from collections.abc import Sequence
from html import escape
from itertools import groupby

from adapters.markup.document import Document, Span, Style, spelled_out
from adapters.markup.links import ADDRESS
from adapters.markup.outline import Line, outline_of
from adapters.markup.tables import Table

_TAGS: dict[Style, str] = {"code": "code", "strike": "s", "italic": "em", "bold": "strong"}


def to_html(document: Document) -> str:
    """Paragraphs, headings, lists, quotes, code blocks and tables. A line's own indentation needs `pre-wrap`."""
    written = []
    for quoted, blocks in groupby(outline_of(document), lambda block: isinstance(block, Line) and block.quoted):
        writer = _Writer()
        for block in blocks:
            writer.add(block)
        html = writer.finish()
        written.append(f"<blockquote>{html}</blockquote>" if quoted else html)
    return "".join(written)


class _Writer:
    """Opens and closes the tags that run across lines."""

    def __init__(self) -> None:
        self._html: list[str] = []
        self._lists: list[str] = []  # the tag of each open list, whose last item is open too
        self._in_paragraph = False

    def add(self, block: Line | Span | Table) -> None:
        if isinstance(block, Line):
            self._line(block)
        else:
            self._close(0)
            self._html.append(_table(block) if isinstance(block, Table) else _span(block))

    def finish(self) -> str:
        self._close(0)
        return "".join(self._html)

    def _line(self, line: Line) -> None:
        html = _inline(line.spans)
        depth = min(len(self._lists), (len(html) - len(html.lstrip(" "))) // 4)
        html = html.removeprefix("    " * depth)
        for marker in line.markers:
            self._begin_item(marker)
        if not line.markers and (line.after_blank_line or line.heading or depth < len(self._lists)):
            self._close(depth)
        if line.heading:
            tag = f"h{min(line.heading + 2, 6)}"  # the page's own headings rank above an answer's
            self._html.append(f"<{tag}>{html}</{tag}>")
        else:
            self._html += ["<br>" if self._in_paragraph else "<p>", html]
            self._in_paragraph = True

    def _begin_item(self, marker: Span) -> None:
        number = marker.text.strip().rstrip(".)")
        tag = "ol" if number.isdecimal() else "ul"
        self._close(marker.level)
        if self._lists[marker.level - 1 :] == [tag]:
            self._html.append("</li>")
        else:
            self._close(marker.level - 1)
            self._html.append(f"<{tag}>")
            self._lists.append(tag)
        self._html.append(f'<li value="{number}">' if tag == "ol" else "<li>")

    def _close(self, depth: int) -> None:
        """Ends the paragraph, and the lists that lie deeper than `depth`."""
        if self._in_paragraph:
            self._html.append("</p>")
            self._in_paragraph = False
        while len(self._lists) > depth:
            self._html.append(f"</li></{self._lists.pop()}>")


def _table(table: Table) -> str:
    def row(cells: Sequence[Document], tag: str) -> str:
        openers = (f"<{tag}>" if align == "left" else f'<{tag} class="{align}">' for align in table.aligns)
        written = (f"{opener}{_inline(cell)}</{tag}>" for opener, cell in zip(openers, cells, strict=True))
        return f"<tr>{''.join(written)}</tr>"

    heading = row(table.rows[0], "th")
    body = "".join(row(cells, "td") for cells in table.rows[1:])
    return f'<div class="table"><table><thead>{heading}</thead><tbody>{body}</tbody></table></div>'


def _inline(spans: Document) -> str:
    return "".join(map(_span, spans))


def _span(span: Span) -> str:
    if not span.link.lower().startswith(("http://", "https://", "mailto:")):
        span = spelled_out(span)
    if "block" in span.styles:
        language = f' class="language-{escape(span.language)}"' if span.language else ""
        return f"<pre><code{language}>{escape(span.text)}</code></pre>"
    if span.link:
        html = _anchor(span.link, span.text)
    elif "code" in span.styles:
        html = escape(span.text)
    else:
        html = _linked(span.text)
    for style, tag in _TAGS.items():
        if style in span.styles:
            html = f"<{tag}>{html}</{tag}>"
    return html


def _linked(text: str) -> str:
    pieces = []
    done = 0
    for match in ADDRESS.finditer(text):
        # Without a scheme it may as well be `Node.js/Deno`.
        if match[0].startswith(("http://", "https://")):
            pieces += [escape(text[done : match.start()]), _anchor(match[0], match[0])]
            done = match.end()
    return "".join(pieces) + escape(text[done:])


def _anchor(target: str, label: str) -> str:
    return f'<a href="{escape(target)}" target="_blank" rel="noopener noreferrer">{escape(label)}</a>'
