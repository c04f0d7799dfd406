"""Cuts a document into messages that a platform takes."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate

import regex  # type: ignore[import-untyped]

from adapters.markup.document import Document, Span, merged, spelled_out, utf16_length
from adapters.markup.links import ADDRESS

_VISIBLE = re.compile(r"\S")
_GRAPHEME = regex.compile(r"\X")


def split(document: Document, limit: int, render: Callable[[Document], str]) -> list[Document]:
    """Parts that each render to at most `limit` UTF-16 units. Only white space at a cut is dropped.

    A table that is cut repeats its heading.

    A blank document has no parts. Raises `ValueError` if the limit cannot hold one character with its markup.
    """

    def size(part: Document) -> int:
        return utf16_length(render(part))

    if not any(span.text.strip() for span in document):
        return []
    if sum(len(span.text) for span in document) <= limit and size(document) <= limit:
        return [document]
    # A link is never cut, unless it is too long for any message: then it is cut as text.
    spans = merged(spelled_out(span) if span.link and size((span,)) > limit else span for span in document)
    return _Cutter(spans, limit, size).parts()


class _Cutter:
    """Works on offsets into the text of all spans together."""

    def __init__(self, spans: Document, limit: int, size: Callable[[Document], int]) -> None:
        self.spans = spans
        self.limit = limit
        self.size = size
        self.text = "".join(span.text for span in spans)
        self.starts = [0, *accumulate(len(span.text) for span in spans)]
        self.headings: defaultdict[int, list[Span]] = defaultdict(list)
        for span in spans:
            if span.cell and span.cell.row == 0:
                self.headings[span.cell.table].append(span)

    def parts(self) -> list[Document]:
        parts = []
        start = 0
        while visible := _VISIBLE.search(self.text, start):
            first = visible.start()
            line = self.text.rfind("\n", start, first) + 1
            # A line keeps its indentation, unless that leaves no room for its text.
            cut = (self._cut(line, first) if line or not start else None) or self._cut(first, first)
            if not cut:
                raise ValueError(f"a limit of {self.limit} is too small for one character and its markup")
            part, start = cut
            parts.append(part)
        return parts

    def _cut(self, start: int, first: int) -> tuple[Document, int] | None:
        """A part that fits and holds the character at `first`, and where it ends."""
        least = self._whole(first)[1]
        most = start + self.limit
        while True:
            most = max(most, least)
            end = len(self.text) if most >= len(self.text) else max(self._whole(self._best_cut(first, most))[0], least)
            part = self._slice(start, start + len(self.text[start:end].rstrip()))
            headed = self._with_heading(part)
            if (size := self.size(headed)) <= self.limit:
                return headed, end
            if end == least:
                return (part, end) if self.size(part) <= self.limit else None
            most = start + (end - start) * self.limit // size

    def _with_heading(self, part: Document) -> Document:
        """Not with a heading so long that it would crowd out the rows."""
        cell = part[0].cell
        if not (cell and cell.row):
            return part
        heading = tuple(self.headings[cell.table])
        if self.size(heading) > self.limit // 2:
            return part
        return (*heading, Span("\n", role="border", cell=cell), *part)

    def _whole(self, offset: int) -> tuple[int, int]:
        """The bounds of the link or mention at `offset`, or else of the character."""
        index = bisect_right(self.starts, offset) - 1
        span = self.spans[index]
        return (self.starts[index], self.starts[index + 1]) if span.link or span.mention else (offset, offset + 1)

    def _best_cut(self, start: int, most: int) -> int:
        half = (start + most) // 2 + 1
        for separator in ("\n\n", "\n"):
            if (cut := self.text.rfind(separator, half, most + len(separator))) > 0:
                return cut
        in_code = "block" in self.spans[bisect_right(self.starts, most) - 1].styles
        # A code line, or a word, that fits a message of its own is not cut.
        for separator in ("\n", " ") if in_code else (" ", "\n"):
            cut = self.text.rfind(separator, start + 1, most + 1)
            if cut >= half or (cut > 0 and self._ends_within_a_message(separator, cut, most)):
                return cut
        for address in ADDRESS.finditer(self.text, start, most + self.limit):
            if start < address.start() < most < address.end():
                return address.start()
        ends = [grapheme.end() for grapheme in _GRAPHEME.finditer(self.text[start : most + 1])]
        return start + ends[-2] if len(ends) > 1 else most

    def _ends_within_a_message(self, separator: str, cut: int, most: int) -> bool:
        return cut + self.limit >= len(self.text) or separator in self.text[most : cut + self.limit]

    def _slice(self, start: int, end: int) -> Document:
        low = bisect_right(self.starts, start) - 1
        high = bisect_left(self.starts, end)
        spans = list(self.spans[low:high])
        spans[-1] = replace(spans[-1], text=spans[-1].text[: end - self.starts[high - 1]])
        spans[0] = replace(spans[0], text=spans[0].text[start - self.starts[low] :])
        return tuple(spans)
