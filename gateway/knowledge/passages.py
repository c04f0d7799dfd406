"""Cuts a document's Markdown into passages, each of which knows the headings that it stands under."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gates.redaction.finding import Finding

LONGEST = 900
"""In characters: a paragraph or two, which one vector can still stand for."""
LONGEST_HEADING = 200
_HEADING = re.compile(r" {0,3}(#{1,6}) +(?=\S)")
_FENCE = re.compile(r" {0,3}(```|~~~)")
_TABLE_RULE = re.compile(r"\|[ :|-]*-[ :|-]*\|\s*$")
_BREAKS = [re.compile(each) for each in (r"\n\s*\n", r"\n", r"[.!?] |[。！？]", r"\s")]


@dataclass(frozen=True)
class Cut:
    """Where a passage lies in its document."""

    body: range
    headings: tuple[range, ...]
    """The outermost first."""
    table_header: range
    """If it begins within a table: the table's first row, without which its cells mean nothing."""


def cut(text: str, findings: Sequence[Finding]) -> list[Cut]:
    """The bodies follow each other without a gap, and none ends within a finding."""
    starts = [each.start for each in findings]
    cuts: list[Cut] = []
    for section, headings in _sections(text):
        start = section.start
        header = range(0)
        while start < section.stop:
            end = _end_of_passage(text, start, section.stop)
            if (before := bisect_left(starts, end)) and findings[before - 1].end > end:
                end = findings[before - 1].end
            if cuts and start < cuts[-1].body.stop:  # a finding ran on from the section before
                start = cuts[-1].body.stop
                continue
            cuts.append(Cut(range(start, end), headings, header))
            header = _open_table(text, start, end, header)
            start = end
    return cuts


def _sections(text: str) -> Iterator[tuple[range, tuple[range, ...]]]:
    """A heading with nothing under it but another heading stays with that one."""
    trail: dict[int, range] = {}
    start = position = 0
    has_body = in_code = False
    for line in text.splitlines(keepends=True):
        in_code ^= bool(_FENCE.match(line))
        if not in_code and len(line) <= LONGEST_HEADING and (heading := _HEADING.match(line)):
            if has_body:
                yield range(start, position), tuple(trail.values())
                start = position
                has_body = False
            level = len(heading[1])
            trail = {each: words for each, words in trail.items() if each < level}
            trail[level] = range(position + heading.end(), position + len(line.rstrip()))
        else:
            has_body |= bool(line.strip())
        position += len(line)
    yield range(start, len(text)), tuple(trail.values())


def _end_of_passage(text: str, start: int, stop: int) -> int:
    if stop - start <= LONGEST:
        return stop
    for pattern in _BREAKS:
        if ends := [found.end() for found in pattern.finditer(text, start + LONGEST // 3, start + LONGEST)]:
            return ends[-1]
    return start + LONGEST


def _open_table(text: str, start: int, end: int, header: range) -> range:
    """The header of the table that is still open at `end`. `header` is that of the one that was open at `start`."""
    previous = range(0)
    for line in text[start:end].splitlines(keepends=True):
        is_whole = start == 0 or text[start - 1] == "\n"
        if _TABLE_RULE.match(line) and previous:
            header = range(previous.start, start + len(line))
        elif is_whole and not line.startswith("|"):
            header = range(0)
        previous = range(start, start + len(line))
        start += len(line)
    return header
