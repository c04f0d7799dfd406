"""What the dialects that resemble Markdown share: fences, quoted lines, and markers that hug their text."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import groupby

from adapters.markup.document import Document, Span, Style, merged

ZERO_WIDTH_SPACE = "\u200b"


def write_lines(part: Document, write_line: Callable[[Document], str], write_code: Callable[[Span], str]) -> str:
    """`write_line` gets spans without line breaks. `write_code` gives all that goes between the fences."""
    written = []
    for is_block, spans in groupby(merged(part), lambda span: "block" in span.styles):
        if is_block:
            # Neither dialect has a longer fence, so one inside the code is broken up.
            written += [f"```{re.sub('`(?=``)', '`' + ZERO_WIDTH_SPACE, write_code(span))}```" for span in spans]
            continue
        lines: list[list[Span]] = [[]]
        for span in spans:
            # Nor can inline code hold a backtick.
            styles = span.styles - {"code"} if "`" in span.text or span.link else span.styles
            first, *others = (
                replace(span, text=text, styles=styles, role="", level=0, cell=None) for text in span.text.split("\n")
            )
            lines[-1].append(first)
            lines += [[other] for other in others]
        written.append("\n".join(("> " if _is_quoted(line) else "") + write_line(merged(line)) for line in lines))
    return "".join(written)


def _is_quoted(line: list[Span]) -> bool:
    return any("quote" in span.styles and span.text for span in line)


def marked(text: str, styles: frozenset[Style], markers: Mapping[Style, str]) -> str:
    """Puts the markers, innermost first, inside any white space at the ends: outside it they would be shown."""
    if not (core := text.strip()):
        return text
    before, _, after = text.partition(core)
    for style, marker in markers.items():
        if style in styles:
            core = marker + core + marker
    return before + core + after
