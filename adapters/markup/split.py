"""Cuts a document into messages that a platform takes."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate

import regex  # type: ignore[import-untyped]

from adapters.markup.document import Document, merged, spelled_out, utf16_length
from adapters.markup.links import ADDRESS

_VISIBLE = re.compile(r"\S")
_GRAPHEME = regex.compile(r"\X")


def split(document: Document, limit: int, render: Callable[[Document], str]) -> list[Document]:
    """Parts that each render to at most `limit` UTF-16 units. Only white space at a cut is dropped.

    A blank document has no parts. Raises `ValueError` if the limit cannot hold one character with its markup.
    """

    def fits(part: Document) -> bool:
        return utf16_length(render(part)) <= limit

    if not any(span.text.strip() for span in document):
        return []
    if sum(len(span.text) for span in document) <= limit and fits(document):
        return [document]
    # A link that is too long for any message can only be cut as text.
    spans = merged(spelled_out(span) if span.link and not fits((span,)) else span for span in document)
    return _Cutter(spans, limit, fits).parts()


class _Cutter:
    """Works on offsets into the text of all spans together."""

    def __init__(self, spans: Document, limit: int, fits: Callable[[Document], bool]) -> None:
        self.spans, self.limit, self.fits = spans, limit, fits
        self.text = "".join(span.text for span in spans)
        self.starts = [0, *accumulate(len(span.text) for span in spans)]

    def parts(self) -> list[Document]:
        parts, start = [], 0
        while visible := _VISIBLE.search(self.text, start):
            first = visible.start()
            # A line keeps its indentation, unless that would crowd out the text.
            line = self.text.rfind("\n", start, first) + 1
            start = line if (line or not start) and first - line < self.limit // 4 else first
            end = self._end(start, first)
            parts.append(self._slice(start, start + len(self.text[start:end].rstrip())))
            start = end
        return parts

    def _end(self, start: int, first: int) -> int:
        def overflows(end: int) -> bool:
            return not self.fits(self._slice(start, start + len(self.text[start:end].rstrip())))

        most = min(start + self.limit, len(self.text))
        while most > first:
            if overflows(most):
                most = first + bisect_left(range(first + 1, most), True, key=overflows)
            if most == first:
                break
            end = most if most == len(self.text) else self._best_cut(first, most)
            # Less text can render longer, as when half a URL needs escaping.
            if not overflows(end):
                return end
            most = end - 1
        raise ValueError(f"a limit of {self.limit} is too small for one character and its markup")

    def _best_cut(self, start: int, most: int) -> int:
        half = (start + most) // 2 + 1
        for separator in ("\n\n", "\n"):
            if (cut := self.text.rfind(separator, half, most + len(separator))) > 0:
                return cut
        index = bisect_right(self.starts, most) - 1
        if self.spans[index].link and self.starts[index] > start:
            return self.starts[index]
        # A code line, or a word, that fits a message of its own is not cut.
        for separator in ("\n", " ") if "block" in self.spans[index].styles else (" ", "\n"):
            cut = self.text.rfind(separator, start + 1, most + 1)
            if cut >= half or (cut > 0 and self._ends_within_a_message(separator, cut, most)):
                index = bisect_right(self.starts, cut) - 1
                return self.starts[index] if self.spans[index].link and self.starts[index] > start else cut
        for address in ADDRESS.finditer(self.text, start, most + self.limit):
            if start < address.start() < most < address.end():
                return address.start()
        ends = [grapheme.end() for grapheme in _GRAPHEME.finditer(self.text[start : most + 1])]
        return start + ends[-2] if len(ends) > 1 else most

    def _ends_within_a_message(self, separator: str, cut: int, most: int) -> bool:
        return cut + self.limit >= len(self.text) or separator in self.text[most : cut + self.limit]

    def _slice(self, start: int, end: int) -> Document:
        low, high = bisect_right(self.starts, start) - 1, bisect_left(self.starts, end)
        spans = list(self.spans[low:high])
        spans[-1] = replace(spans[-1], text=spans[-1].text[: end - self.starts[high - 1]])
        spans[0] = replace(spans[0], text=spans[0].text[start - self.starts[low] :])
        return tuple(spans)
