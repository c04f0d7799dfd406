"""Which lines of a configuration are its rules, or another section, and how to put others in their place.

It works on lines, so that every other byte of the file stays as it was. All text here is valid TOML.
"""

import re
import tomllib
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Literal

from gateway.config.files import value_at
from gateway.config.lines import statements
from gateway.config.origin import Key
from gateway.runtime.rules.sections import RULES, Section

Kind = Literal["rule", "inline", "header", "setting", "comment", "blank"]
"""`rule` is a line under one of the section's headers, and `inline` is as `rules = [...]`.
A `header` and a `setting` are those of other tables."""

_RULE_IN_COMMENT = re.compile(r"^[ \t#]*\[\[\s*gates\.rules\s*\]\]", re.MULTILINE)
_COMMENT = re.compile(r'''"""(?:\\.|.)*?"{3,5}|\'\'\'.*?'{3,5}|"(?:\\.|[^"])*"|'[^']*'|(#[^\r\n]*)''', re.DOTALL)


def lines_of(text: str) -> list[str]:
    """Each with its ending, of whichever kind."""
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


def plain(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))


def kinds_of(text: str, section: Section = RULES) -> list[Kind]:
    lines = lines_of(text)
    kinds = list[Kind]()
    header: Key = ()
    depth = len(section.key)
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
        elif key[:depth] == section.key:
            kind = "rule" if header[:depth] == section.key else "inline"
        kinds += [kind] * (end - start)
    return kinds[: len(lines)]


def spans(text: str, section: Section = RULES) -> list[range]:
    """The rules' lines, with the comments that touch them or lie between them, and rules that are commented out."""
    lines = lines_of(text)
    kinds = kinds_of(text, section)
    found = list[range]()
    unbroken = False
    for kind, run in _runs(kinds):
        words = plain("".join(lines[run.start : run.stop]))
        if kind in ("header", "setting", "inline") or (kind == "comment" and _is_setting_of_another(words, section)):
            unbroken = False
            continue
        beside = {*kinds[max(run.start - 1, 0) : run.start], *kinds[run.stop : run.stop + 1]} - {"blank"}
        commented_out = section.is_rules and _RULE_IN_COMMENT.search(words)
        if kind == "rule" or (kind == "comment" and (beside == {"rule"} or commented_out)):
            found.append(range(found.pop().start if unbroken else run.start, run.stop))
            unbroken = True
    return found


def section_text(text: str, section: Section = RULES) -> str:
    """Under headers of its own, however the file writes it."""
    lines = lines_of(text)
    blocks = [plain("".join(lines[span.start : span.stop])).removesuffix("\n") + "\n" for span in spans(text, section)]
    kinds = kinds_of(text, section)
    if ("inline" in kinds or "rule" not in kinds) and (value := value_at(tomllib.loads(plain(text)), section.key)):
        import tomlkit

        for part in reversed(section.key):
            value = {part: value}
        blocks = [*([] if "rule" in kinds else blocks), tomlkit.dumps(value)]
    return "\n".join(blocks)


def with_section(text: str, rules: str, section: Section = RULES) -> str:
    """Parts that were scattered over the file are gathered where the first stood."""
    lines = lines_of(text)
    kinds = kinds_of(text, section)
    old = spans(text, section)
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


def _is_setting_of_another(comment: str, section: Section) -> bool:
    """A setting that was commented out may still hold its token."""
    own_header = re.escape(".".join(section.key))
    own_keys = "|".join(section.own_keys)
    header = rf"\[\[?(?!\[?\s*{own_header})[\w.\"' -]+\]\]?\s*(?:#.*)?$"
    assignment = rf"(?!(?:{own_keys})\s*=)[\w.\"-]+[ \t]*=[^=]"
    return bool(re.search(rf"^#:schema|^[ \t#]*(?:{header}|{assignment})", comment, re.MULTILINE))


def _runs(kinds: list[Kind]) -> Iterator[tuple[Kind, range]]:
    start = 0
    for kind, run in groupby(kinds):
        yield kind, range(start, start := start + len(list(run)))
