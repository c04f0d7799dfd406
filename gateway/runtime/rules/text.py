"""Which lines of a configuration are its rules, and how to put others in their place.

It works on lines, so that every other byte of the file stays as it was. All text here is valid TOML.
"""

import re
import tomllib
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Literal

from gates.rules.settings import Example, Rule
from gateway.config.layers import RULES, rules_in
from gateway.config.lines import statements
from gateway.config.origin import Key

Kind = Literal["rule", "inline", "header", "setting", "comment", "blank"]
"""`inline` is `rules = [...]`. A `header` and a `setting` are those of other tables."""

_OWN_KEYS = "|".join([*Rule.model_fields, *Example.model_fields, "kind", "size"])
_RULE_IN_COMMENT = re.compile(r"^[ \t#]*\[\[\s*gates\.rules\s*\]\]", re.MULTILINE)
# A setting that was commented out may still hold its token.
_SETTING_IN_COMMENT = re.compile(
    rf"^#:schema|^[ \t#]*(?:\[\[?(?!\[?\s*gates\.rules)[\w.\"' -]+\]\]?\s*(?:#.*)?$"
    rf"|(?!(?:{_OWN_KEYS})\s*=)[\w.\"-]+[ \t]*=[^=])",
    re.MULTILINE,
)
_COMMENT = re.compile(r'''"""(?:\\.|.)*?"{3,5}|\'\'\'.*?'{3,5}|"(?:\\.|[^"])*"|'[^']*'|(#[^\r\n]*)''', re.DOTALL)


def lines_of(text: str) -> list[str]:
    """Each with its ending, of whichever kind."""
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


def plain(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))


def kinds_of(text: str) -> list[Kind]:
    lines = lines_of(text)
    kinds = list[Kind]()
    header: Key = ()
    found = [*statements(plain(text)), (len(lines) + 2, False, None)]
    for (start, is_header, table), (end, *_) in pairwise(found):
        key: Key = () if is_header else header
        empty = not table
        while isinstance(table, dict) and len(table) == 1:
            [(name, table)] = table.items()
            key = (*key, name)
        header = key if is_header else header
        kind: Kind = "header" if is_header else "setting"
        if empty:
            kind = "comment" if "".join(lines[start - 1 : start]).strip() else "blank"
        elif key[:2] == RULES:
            kind = "rule" if header[:2] == RULES else "inline"
        kinds += [kind] * (end - start)
    return kinds[: len(lines)]


def spans(text: str) -> list[range]:
    """The rules' lines, with the comments that touch them or lie between them, and rules that are commented out."""
    lines = lines_of(text)
    kinds = kinds_of(text)
    found = list[range]()
    unbroken = False
    for kind, run in _runs(kinds):
        words = plain("".join(lines[run.start : run.stop]))
        if kind in ("header", "setting", "inline") or (kind == "comment" and _SETTING_IN_COMMENT.search(words)):
            unbroken = False
            continue
        beside = {*kinds[max(run.start - 1, 0) : run.start], *kinds[run.stop : run.stop + 1]} - {"blank"}
        if kind == "rule" or (kind == "comment" and (beside == {"rule"} or _RULE_IN_COMMENT.search(words))):
            found.append(range(found.pop().start if unbroken else run.start, run.stop))
            unbroken = True
    return found


def rules_text(text: str) -> str:
    """As `[[gates.rules]]` blocks, however the file writes them."""
    lines = lines_of(text)
    blocks = [plain("".join(lines[span.start : span.stop])).removesuffix("\n") + "\n" for span in spans(text)]
    if "rule" not in kinds_of(text) and (rules := rules_in(tomllib.loads(plain(text)))):
        import tomlkit

        blocks.append(tomlkit.dumps({"gates": {"rules": rules}}))
    return "\n".join(blocks)


def with_rules(text: str, rules: str) -> str:
    """Rules that were scattered over the file are gathered where the first stood."""
    lines = lines_of(text)
    kinds = kinds_of(text)
    old = spans(text)
    ending = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
    for kind, run in _runs(kinds):
        if kind == "inline":
            comments = filter(None, _COMMENT.findall("".join(lines[run.start : run.stop])))
            lines[run.start : run.stop] = ["".join(each + ending for each in comments), *[""] * (len(run) - 1)]

    def ends_a_table(span: range) -> bool:
        """Above another table's keys, a rule's header would take them for its own."""
        return next((kind for kind in kinds[span.stop :] if kind in ("header", "setting")), "header") == "header"

    place = next((span.start for span in old if ends_a_table(span)), len(lines))
    for span in old:
        gap = kinds[span.stop : span.stop + 1] == ["blank"] and kinds[span.start - 1 : span.start] in ([], ["blank"])
        stop = span.stop + (gap and not (rules and span.start == place))
        lines[span.start : stop] = [""] * (stop - span.start)
    before = "".join(lines[:place])
    after = "".join(lines[place:])
    if not rules:
        return before + after
    # Blank lines keep the neighbours' comments from becoming the rules'.
    while before and not plain(f"\n{before}").endswith("\n\n"):
        before += ending
    apart = ending if after and lines_of(after)[0].strip() else ""
    return before + rules.replace("\n", ending) + apart + after


def held_together(rules: str) -> str:
    """Ties the comments above the first rule and below the last to them, so that they are found again in a file."""
    lines = lines_of(rules)
    found = spans(rules)
    written = [index for index, line in enumerate(lines) if line.strip()]
    for index in range(written[0], written[-1]) if found else ():
        if not lines[index].strip() and not found[0].start <= index < found[-1].stop:
            lines[index] = "#\n"
    return "".join(lines)


def _runs(kinds: list[Kind]) -> Iterator[tuple[Kind, range]]:
    start = 0
    for kind, run in groupby(kinds):
        yield kind, range(start, start := start + len(list(run)))
