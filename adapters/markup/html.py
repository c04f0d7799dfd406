"""A document as HTML with no script, style or image, so that it needs nothing from a content security policy."""

from html import escape
from itertools import groupby

from adapters.markup.document import Document, Span, Style, spelled_out
from adapters.markup.links import ADDRESS

_TAGS: dict[Style, str] = {"code": "code", "strike": "s", "italic": "em", "bold": "strong"}


def to_html(document: Document) -> str:
    """Line breaks and indentation stay as they are: show the result with `white-space: pre-wrap`."""
    written = []
    for quoted, spans in groupby(document, lambda span: "quote" in span.styles):
        html = "".join(map(_span, spans))
        written.append(f"<blockquote>{html}</blockquote>" if quoted else html)
    return "".join(written)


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
