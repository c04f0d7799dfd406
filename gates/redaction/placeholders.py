"""Puts placeholders, such as `[EMAIL_ADDRESS_1]`, in the place of findings, and values back in theirs."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from gates.redaction.finding import Finding

PLACEHOLDER = re.compile(r"\[([A-Z][A-Z0-9_]{0,63})_([1-9][0-9]{0,8})\]")
Numbering = Callable[[Finding, str], int]
"""Gives a finding, spelled so, its number."""


@dataclass(frozen=True, slots=True)
class Marked:
    """Raw text with its findings. Only what `fill` returns may be stored or shown to a model."""

    text: str = field(repr=False)
    findings: tuple[Finding, ...] = ()
    types: frozenset[str] = frozenset()
    """The types whose placeholders must not be imitated. Any other, such as `row[MAX_1]` in code, is left alone."""
    spared: frozenset[str] = frozenset()
    """Placeholders that we sent out ourselves, and that may come back as they are."""

    def cut(self, limit: int) -> "Marked":
        """Its first `limit` characters, and the rest of any value that begins within them."""
        if len(self.text) <= limit:
            return self
        findings = tuple(each for each in self.findings if each.start < limit)
        end = max(limit, findings[-1].end if findings else 0)
        return replace(self, text=f"{self.text[:end]}… (It was cut here, at {limit:,} characters.)", findings=findings)

    def fill(self, number: Numbering) -> str:
        pieces, done = [], 0
        numbers: dict[tuple[str, str], int] = {}
        for finding in self.findings:
            if finding.treatment != "leave":
                if (value := (finding.type, finding.value)) not in numbers:
                    numbers[value] = number(finding, self.text[finding.start : finding.end])
                pieces += [self.defused(self.text[done : finding.start]), f"[{finding.type}_{numbers[value]}]"]
                done = finding.end
        return "".join(pieces) + self.defused(self.text[done:])

    def defused(self, text: str) -> str:
        """A typed `[EMAIL_ADDRESS_1]` would otherwise be echoed by the model and restored to somebody's address."""
        return PLACEHOLDER.sub(self._defuse, text)

    def _defuse(self, found: re.Match[str]) -> str:
        return f"({found[0][1:-1]})" if found[1] in self.types and found[0] not in self.spared else found[0]


def counting() -> Numbering:
    """Numbers as in a new chat, and stores nothing."""
    counts: Counter[str] = Counter()
    numbers: dict[tuple[str, str], int] = {}

    def number(finding: Finding, spelling: str) -> int:
        if (value := (finding.type, finding.value)) not in numbers:
            counts[finding.type] += 1
            numbers[value] = counts[finding.type]
        return numbers[value]

    return number


def placeholders_in(text: str) -> list[tuple[str, int]]:
    return [(kind, int(number)) for kind, number in PLACEHOLDER.findall(text)]


def restore(text: str, values: Mapping[tuple[str, int], str]) -> str:
    return PLACEHOLDER.sub(lambda found: values.get((found[1], int(found[2])), found[0]), text)
