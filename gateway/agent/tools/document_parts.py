"""Cuts a long document into numbered parts, and finds passages in it."""

import re
from bisect import bisect_right
from itertools import pairwise

from gateway.agent.tools.built_in import RefusedCallError
from gateway.common.word_search import best_matches, words_of

PART_CHARACTERS = 25_000
PASSAGE_CHARACTERS = 1200
MAX_PASSAGES = 8
_PAGE_MARK = re.compile(r"^\(page (\d+)\)$", re.MULTILINE)


def part(text: str, number: int, size: int) -> str:
    cuts = _cuts(text, size)
    if number >= len(cuts):
        raise RefusedCallError(f"its last part is {len(cuts) - 1}")
    return f"Part {number} of {len(cuts) - 1}:\n{text[cuts[number - 1] : cuts[number]]}"


def search(text: str, query: str, size: int) -> str:
    """The best passages, each with its part and its page."""
    passages = [(span, words_of(text[span[0] : span[1]])) for span in pairwise(_cuts(text, PASSAGE_CHARACTERS))]
    found = best_matches(query, passages, max(min(MAX_PASSAGES, size // PASSAGE_CHARACTERS), 1))
    parts = _cuts(text, size)
    pages = list(_PAGE_MARK.finditer(text))
    lines = [f"It has {len(parts) - 1} parts. Passages found: {len(found)}."]
    for start, end in found:
        marks_before = bisect_right(pages, start, key=lambda mark: mark.start())
        page = f", from page {pages[marks_before - 1][1]}" if marks_before else ""
        lines.append(f"In part {bisect_right(parts, start)}{page}:\n{text[start:end].strip()}")
    return "\n\n".join(lines)


def _cuts(text: str, size: int) -> list[int]:
    """Where each piece begins, and where the last ends. Best at a paragraph, and never within a placeholder."""
    cuts = [0]
    while (end := cuts[-1] + size) < len(text):
        breaks = (text.rfind(each, end - size // 2, end) for each in ("\n\n", "\n", " ", "["))
        cuts.append(next((place for place in breaks if place > cuts[-1]), end))
    return [*cuts, len(text)]
