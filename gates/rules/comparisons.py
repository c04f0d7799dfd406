"""Finds where a CEL expression compares a variable with a fixed text, so that the text can be checked."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from gates.rules.slips import LITERAL

_VARIABLE = r"(?<![\w.])[a-z_]+(?![\w(]|\s*[.\[+])"
_WHOLE = rf"{LITERAL}(?!\s*[.+])"
_COMPARISON = re.compile(
    rf"(?P<left>{_VARIABLE})\s*(?:[=!]=\s*{_WHOLE}|in\s*\[(?:{LITERAL}|[\s,])*\])"
    rf"|(?<!\+)(?<!\+ ){LITERAL}\s*(?:[=!]=|in\b)\s*(?P<right>{_VARIABLE})"
    r"|(?<![\w.])(?P<list>[a-z_]+)\.(?:exists|exists_one|all|filter)"
    rf"\(\s*(?P<item>\w+)\s*,\s*(?P=item)(?P<field>\.kind)?\s*[=!]=\s*{_WHOLE}"
    rf"|{LITERAL}|//.*"
)


@dataclass(frozen=True)
class Comparison:
    variable: str
    """`attachments.kind` for the kind of an attachment."""
    value: str
    start: int
    end: int
    """With `start`, where the literal stands in the expression."""


def comparisons(source: str) -> Iterator[Comparison]:
    """CEL's library does not expose its syntax tree, so this knows only the usual forms, and skips any other."""
    for found in _COMPARISON.finditer(source):
        if variable := found["left"] or found["right"] or found["list"]:
            for literal in re.compile(LITERAL).finditer(source, found.start(), found.end()):
                yield Comparison(variable + (found["field"] or ""), _value(literal[0]), *literal.span())


def _value(literal: str) -> str:
    """No name or id has a character that needs an escape, so escapes are left as they are."""
    return literal.lstrip("rR")[1:-1]
