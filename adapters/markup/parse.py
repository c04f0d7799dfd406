"""Markdown to a document."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from markdown_it.token import Token

from adapters.markup.document import Align, Cell, Document, Span, Style, merged, plain
from adapters.markup.syntax import ChatMarkdown

_MARKDOWN = ChatMarkdown()
_STYLES: dict[str, Style] = {"strong": "bold", "em": "italic", "s": "strike"}
_LANGUAGE = re.compile(r"[A-Za-z0-9+#-]{0,20}")


def parse(markdown: str) -> Document:
    """Never fails. NUL and lone surrogates, which no platform takes, become U+FFFD."""
    markdown = markdown.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\0", "\ufffd")
    layout = _Layout()
    for token in _MARKDOWN.parse(markdown):
        layout.add(token)
    document = merged(layout.spans)
    # An answer such as `#` is all markup, and must still be sent.
    return document if plain(document).strip() else merged([Span(markdown.strip())])


class _Layout:
    """Lays blocks out as lines of text."""

    def __init__(self) -> None:
        self.spans: list[Span] = []
        self.inside: list[str] = []  # the tags of the open blocks
        self.gap = ""  # what separates the last line from the next
        self.quoted = False  # no quote has ended or begun since the last line, which was in one
        self.tables = 0

    def add(self, token: Token) -> None:
        if token.nesting > 0:
            self.inside.append(token.tag)
        elif token.nesting < 0:
            self.inside.pop()
            if token.tag == "li":
                self.gap = "\n"
            elif "li" not in self.inside:
                self.gap = "\n\n"
            self.quoted &= "blockquote" in self.inside

        styles: frozenset[Style] = frozenset(["quote"] if "blockquote" in self.inside else [])
        depth = self.inside.count("li")
        if token.type == "list_item_open":
            marker = "•" if token.markup in "-*" else token.info + token.markup
            self._write([Span(f"{'    ' * (depth - 1)}{marker} ", styles, role="marker", level=depth)], styles)
            self.gap = ""
        elif token.type == "table":
            self.gap = self.gap or "\n"
            self._write(list(_table(self.tables, token.meta["rows"], token.meta["rule"])), frozenset())
            self.tables += 1
        elif token.type == "inline":
            level = int(self.inside[-1][1:]) if self.inside[-1].startswith("h") else 0
            if level:
                styles |= {"bold"}
            indent = "    " * depth
            spans = (
                replace(s, text=s.text.replace("\n", f"\n{indent}")) for s in _inline(token.children or (), styles)
            )
            if level:
                spans = (replace(span, role="heading", level=level) for span in spans)
            self._write([Span(indent if self.gap else "", styles), *spans], styles)
        elif token.type == "hr":
            self._write([Span("———", styles)], styles)
        elif token.type in ("fence", "code_block") and (code := _code(token)).text.strip():
            self.gap = self.gap or "\n"
            self._write([code], code.styles)

    def _write(self, spans: Sequence[Span], styles: frozenset[Style]) -> None:
        if self.spans:
            self.spans.append(Span(self.gap, styles & {"quote"} if self.quoted else frozenset()))
        self.spans += spans
        self.gap = "\n" if self.inside else "\n\n"
        self.quoted = "quote" in styles


def _table(number: int, rows: Sequence[Sequence[str]], rule: Sequence[str]) -> Iterator[Span]:
    width = max(map(len, rows))
    aligns = tuple(_align(rule[column] if column < len(rule) else "") for column in range(width))
    for row_number, row in enumerate(rows):
        styles: frozenset[Style] = frozenset([] if row_number else ["bold"])
        for column, text in enumerate(row):
            cell = Cell(number, row_number, column, aligns)
            if row_number or column:
                yield Span(" | " if column else "\n", role="border", cell=cell)
            for token in _MARKDOWN.parseInline(text):
                yield from (replace(span, cell=cell) for span in _inline(token.children or (), styles))


def _align(rule: str) -> Align:
    if not rule.endswith(":"):
        return "left"
    return "center" if rule.startswith(":") else "right"


def _code(token: Token) -> Span:
    info = token.info.strip()
    code = token.content.removesuffix("\n")
    if _LANGUAGE.fullmatch(info) and code.strip():
        return Span(code, frozenset({"block"}), language=info)
    # What follows the fence is no language's name, so it is content.
    return Span(f"{info}\n{code}".strip("\n"), frozenset({"block"}))


def _inline(tokens: Sequence[Token], outer: frozenset[Style]) -> Iterator[Span]:
    depths = Counter(outer)
    rest = iter(tokens)
    for token in rest:
        styles = frozenset(+depths)
        if token.type == "link_open":
            label = list(takewhile(lambda inner: inner.type != "link_close", rest))
            yield from _link(label, str(token.attrs["href"]), token, styles)
        elif token.type == "image":
            yield from _link(token.children or (), str(token.attrs["src"]), token, styles)
        elif token.tag in _STYLES:
            depths[_STYLES[token.tag]] += token.nesting
        elif token.type == "code_inline":
            yield Span(token.content, styles | {"code"})
        else:
            yield Span("\n" if token.tag == "br" else token.content, styles)


def _link(label: Sequence[Token], target: str, token: Token, styles: frozenset[Style]) -> Iterator[Span]:
    """One span, so that the target is written once where it has to be spelled out."""
    text = " ".join(plain(tuple(_inline(label, styles))).split())
    if target:
        yield Span(text or target, styles, link=target)
    else:  # as in `handlers[0]()`
        yield Span(f"![{text}]()" if token.type == "image" else f"[{text}]()", styles)
    if title := token.attrs.get("title"):
        yield Span(f" ({title})", styles)
