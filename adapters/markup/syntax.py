"""CommonMark, changed wherever it would swallow characters that a chat answer means literally."""

import re
from collections.abc import Callable
from itertools import pairwise
from unicodedata import category, east_asian_width

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline, emphasis, strikethrough

from adapters.markup.links import PLACEHOLDER

MAX_DEPTH = 20
"""A quote takes one level and a list two. Deeper markers are shown as they were written."""
MAX_COLUMNS = 64

_BAR = re.compile(r"\\.|`[^`]{1,200}`|\|")
_LINE_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_TARGET = re.compile(r"(?:https?://|mailto:)[^\s<>|\\`\x00-\x1f]+", re.IGNORECASE)
_PATH = r"(?:[^\s`*]|\*(?!\*))*[^\s`*_~.,;:!?)]"
_LITERAL = re.compile(
    rf"""
      !?{PLACEHOLDER.pattern}
    | ://(?:[^\s`*\\]|\*(?!\*))*[^\s`*\\_~.,;:!?)]      # the rest of a URL
    | (?<=\b[A-Za-z]):(?=\\){_PATH}                     # C:\Users\_me
    | (?<!\S)\\\\(?=\w){_PATH}                          # \\server\share
    | \\\.(?=[A-Za-z\\])                                # project\.git
    | (?<!\w)__[A-Za-z0-9_]++(?<=__)                    # __init__
    | (?<=[A-Za-z0-9)\]])\*(?=[A-Za-z0-9(])             # 2*3*4
    | (?<=[A-Za-z0-9)\]])\*\*(?=[0-9])                  # x**2
    | (?<=/)\*\*?(?=/|\.\w) | \*\*(?=/\*\.)             # src/**/*.py
    """,
    re.VERBOSE,
)


def _literal(state: StateInline, silent: bool) -> bool:
    # A silent run looks for the end of a link's label, which a URL in the label would run over.
    if silent or not (match := _LITERAL.match(state.src, state.pos, state.posMax)):
        return False
    state.push("text", "", 0).content = match[0]
    state.pos = match.end()
    return True


def _too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """At its own limit of nesting, the library drops the rest of the text."""
    return state.level >= MAX_DEPTH and rules_block.paragraph(state, start, end, silent)


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """One token with all the rows. The library's rule drops the cells that the heading has no column for."""
    if not rules_block.table(state, start, end, True):
        return False
    if silent:
        return True
    rows = []
    line = start
    while line < end:
        row = state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].strip()
        if line > start + 1 and ("|" not in row or state.sCount[line] < state.blkIndent):
            break
        rows.append(_cells(row))
        line += 1
    rule = rows.pop(1)
    state.push("table", "table", 0).meta = {"rows": rows, "rule": rule}
    state.line = line
    return True


def _cells(row: str) -> list[str]:
    """A bar that is escaped or stands in code is text. Cells past the last column allowed stay together in it."""
    row = row.removeprefix("|").removesuffix("" if row.endswith("\\|") else "|")
    bars = [found.start() for found in _BAR.finditer(row) if found[0] == "|"][: MAX_COLUMNS - 1]
    cells = (row[before + 1 : after] for before, after in pairwise([-1, *bars, len(row)]))
    return [_LINE_BREAK.sub("; ", cell.strip()).replace("\\|", "|") for cell in cells]


def _beside_cjk(rule: Callable[[StateInline, bool], bool]) -> Callable[[StateInline, bool], bool]:
    """CommonMark wants a space on the far side of a marker that touches punctuation, and CJK text has no spaces."""

    def relaxed(state: StateInline, silent: bool) -> bool:
        start = state.pos
        known = len(state.delimiters)
        if not rule(state, silent):
            return False
        before = state.src[start - 1 : start] or " "
        after = state.src[state.pos : state.pos + 1] or " "
        is_label = before == ":" and state.pos - start > 1
        if state.src[start] != "_" and (
            is_label or any(east_asian_width(each) in ("W", "F", "H") for each in before + after)
        ):
            for delimiter in state.delimiters[known:]:
                delimiter.open = not after.isspace()
                delimiter.close = not before.isspace() and category(before) not in ("Ps", "Pi")
        return True

    return relaxed


class ChatMarkdown(MarkdownIt):
    """Raw HTML, reference definitions and links that lead nowhere, such as `handlers[0](event)`, stay text."""

    def __init__(self) -> None:
        super().__init__("commonmark", {"html": False, "maxNesting": MAX_DEPTH + 3})
        # Dashes under a line are meant as a rule or begin a list, and seldom make a heading.
        self.enable(["strikethrough", "table"]).disable(["reference", "lheading"])
        self.block.ruler.at("table", _table, {"alt": ["paragraph"]})
        self.block.ruler.before("table", "too_deep", _too_deep)
        self.inline.ruler.after("text", "literal", _literal)
        self.inline.ruler.at("emphasis", _beside_cjk(emphasis.tokenize))
        self.inline.ruler.at("strikethrough", _beside_cjk(strikethrough.tokenize))

    def validateLink(self, url: str) -> bool:  # noqa: N802
        return bool(_TARGET.fullmatch(url)) and not PLACEHOLDER.search(url)

    def normalizeLink(self, url: str) -> str:  # noqa: N802
        return url

    def normalizeLinkText(self, link: str) -> str:  # noqa: N802
        return link
