"""CommonMark, changed wherever it would swallow characters that a chat answer means literally."""

import re

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from adapters.markup.links import PLACEHOLDER

MAX_DEPTH = 20
"""A quote takes one level and a list two. Deeper markers are shown as they were written."""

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
    """Keeps each row as one line. The library's rule drops the cells that the header has no column for."""
    if not rules_block.table(state, start, end, True):
        return False
    if silent:
        return True
    state.push("table_open", "table", 1)
    line = start
    while line < end:
        row = state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].strip()
        if line != start + 1:
            if "|" not in row or state.sCount[line] < state.blkIndent:
                break
            token = state.push("inline", "th" if line == start else "td", 0)
            token.content = row.removeprefix("|").removesuffix("" if row.endswith("\\|") else "|").strip()
        line += 1
    state.push("table_close", "table", -1)
    state.line = line
    return True


class ChatMarkdown(MarkdownIt):
    """Raw HTML, reference definitions and links that lead nowhere, such as `handlers[0](event)`, stay text."""

    def __init__(self) -> None:
        super().__init__("commonmark", {"html": False, "maxNesting": MAX_DEPTH + 3})
        self.enable(["strikethrough", "table"]).disable("reference")
        self.block.ruler.at("table", _table, {"alt": ["paragraph"]})
        self.block.ruler.before("table", "too_deep", _too_deep)
        self.inline.ruler.after("text", "literal", _literal)

    def validateLink(self, url: str) -> bool:  # noqa: N802
        return bool(_TARGET.fullmatch(url)) and not PLACEHOLDER.search(url)

    def normalizeLink(self, url: str) -> str:  # noqa: N802
        return url

    def normalizeLinkText(self, link: str) -> str:  # noqa: N802
        return link
