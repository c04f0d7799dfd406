"""A document as standard Markdown with tables, in which no text can be taken for markup.

Whether a character is escaped depends only on its neighbours, so the Markdown of a growing answer mostly grows at its
end. Streams, which can only be appended to, rely on that.
"""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from itertools import zip_longest

from adapters.markup.document import Document, Span, merged, spelled_out
from adapters.markup.lines import ZERO_WIDTH_SPACE
from adapters.markup.links import ADDRESS
from adapters.markup.outline import Line, outline_of
from adapters.markup.tables import Table

Mention = Callable[[Span], str]

_NO_BREAK_SPACE = "\xa0"
_ENTITIES = {"<": "&lt;", "&": "&amp;"}
_SPECIAL = re.compile(
    rf"""
      (?P<address>(?=https?://){ADDRESS.pattern})
    | [\\`*~<] | (?<![^\W_])_ | _(?![^\W_])
    | &(?=[\#\w]|$)
    | (?<=\])[(:] | ^\(        # a link, or the definition of one
    | !(?=https?://)           # it would make an image of the link, which is fetched without a click
    """,
    re.VERBOSE,
)
_STARTS_A_BLOCK = re.compile(r"\d{1,9}(?=[.)](?:\s|$))|(?=[#>+=|:-])")
_RULES = {"left": "---", "center": ":-:", "right": "--:"}


def to_commonmark(part: Document, mention: Mention | None = None) -> str:
    """`mention` writes a span that names a user. Without it, the name is plain text."""
    written: list[str] = []
    indents: list[int] = []  # how far the text of each open list item is indented
    previous: Line | Span | Table | None = None
    for block in outline_of(part):
        if previous is not None:
            written.append(_gap(previous, block))
        if not (isinstance(block, Line) and isinstance(previous, Line) and block.quoted == previous.quoted):
            indents.clear()
        if isinstance(block, Line):
            written.append(_line(block, indents, mention))
        else:
            written.append(_table(block, mention) if isinstance(block, Table) else _code_block(block))
        previous = block
    return "".join(written)


def _gap(previous: Line | Span | Table, block: Line | Span | Table) -> str:
    if not (isinstance(previous, Line) and isinstance(block, Line)) or previous.quoted != block.quoted:
        return "\n\n"
    if block.after_blank_line:
        return "\n>\n" if block.quoted else "\n\n"
    return "\n"


def _line(line: Line, indents: list[int], mention: Mention | None) -> str:
    spans = line.spans
    if line.heading:
        spans = merged(replace(span, styles=span.styles - {"bold"}) for span in spans)
    text = _inline(spans, mention).rstrip(" \t")
    content = text.lstrip(" \t")
    if start := _STARTS_A_BLOCK.match(content):
        content = f"{start[0]}\\{content[start.end() :]}"
    if line.heading:
        content = "#" * line.heading + " " + re.sub(r"(?<=\s)#+$", r"\\\g<0>", content)
    if line.markers:
        del indents[line.markers[0].level - 1 :]
        lead = " " * sum(indents)
        for marker in line.markers:
            sign = marker.text.strip().replace("•", "-") + " "
            indents.append(len(sign))
            lead += sign
    else:
        spaces = len(text) - len(text.lstrip(" \t"))
        del indents[spaces // 4 :]
        # Outside a list, ordinary spaces would be dropped or would start a code block.
        lead = " " * sum(indents) if indents else _NO_BREAK_SPACE * spaces
    return ("> " if line.quoted else "") + lead + content


def _inline(spans: Document, mention: Mention | None) -> str:
    written = ""
    for span, following in zip_longest(spans, spans[1:]):
        text = mention(span) if span.mention and mention else _text(span)
        for markers in _markers_of(span) if text.strip() else ():
            text = _marked(text, markers, written[-1:] or " ", following)
        # Markers that touch would read as one, and an exclamation mark would make an image of a link.
        if re.fullmatch(r"[*~`]{2}|!\[", written[-1:] + text[0]):
            written += ZERO_WIDTH_SPACE
        written += text
    return written


def _markers_of(span: Span) -> list[str]:
    """The innermost first."""
    stars = "*" * (("italic" in span.styles) + 2 * ("bold" in span.styles))
    return list(filter(None, ["~~" if "strike" in span.styles else "", stars]))


def _marked(text: str, markers: str, before: str, following: Span | None) -> str:
    """A marker between punctuation and a word does not count, so an invisible character goes inside it."""
    core = text.strip()
    lead, _, tail = text.partition(core)
    if not (_is_space((before + lead)[-1]) or (not lead and before in "([") or core[0].isalnum()):
        core = ZERO_WIDTH_SPACE + core
    after = tail or (following.text if following else " ")
    ends_freely = _is_space(after[0]) or (after[0] in ".,:;!?)" and following and not following.styles)
    if not (ends_freely or core[-1].isalnum()):
        core += ZERO_WIDTH_SPACE
    return f"{lead}{markers}{core}{markers}{tail}"


def _is_space(character: str) -> bool:
    """To CommonMark, which unlike Python counts no line separator and few control characters."""
    return character in "\t\n\f\r" or unicodedata.category(character) == "Zs"


def _text(span: Span) -> str:
    if span.link and re.search(r"[\s<>\\|]", span.link):
        span = spelled_out(span)
    if span.link:
        label = re.sub(r"[\\`*~_\[\]<&]", _escaped_character, span.text)
        target = re.sub(r"[()]|&(?=#?\w+;)", r"\\\g<0>", span.link)
        return f"[{label}]({target})"
    if "code" in span.styles and span.text.strip():
        return _inline_code(span.text)
    return _SPECIAL.sub(_escaped, span.text)


def _escaped(match: re.Match[str]) -> str:
    if address := match["address"]:
        # An address cannot hold escapes, so one with a marker in it is made an explicit link.
        return _text(Span(address, link=address)) if re.search(r"[*~_\[\]]|&#?\w+(?:;|$)", address) else address
    return _escaped_character(match)


def _escaped_character(match: re.Match[str]) -> str:
    return _ENTITIES.get(match[0]) or f"\\{match[0]}"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def _inline_code(text: str) -> str:
    padding = " " if text[0] in "` " or text[-1] in "` " else ""
    return f"{_fence(text, 1)}{padding}{text}{padding}{_fence(text, 1)}"


def _code_block(span: Span) -> str:
    return f"{_fence(span.text, 3)}{span.language}\n{span.text}\n{_fence(span.text, 3)}"


def _table(table: Table, mention: Mention | None) -> str:
    rows = [[" ".join(_inline(cell, mention).split()).replace("|", "\\|") for cell in row] for row in table.rows]
    rows.insert(1, [_RULES[align] for align in table.aligns])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
