"""A text with its findings, on its way to becoming a text with placeholders."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from gates.redaction.finding import Finding
from gates.redaction.placeholder_spellings import spellings_in
from gates.redaction.placeholders import defuse
from gates.redaction.view import View

Numbering = Callable[[Finding, str], int]
"""Takes a finding and its text, and returns the number of its placeholder."""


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
        pieces = []
        done = 0
        numbers: dict[tuple[str, str], int] = {}
        for finding in self.findings:
            if finding.treatment != "leave":
                kind = finding.placeholder_type
                if (value := (kind, finding.value)) not in numbers:
                    numbers[value] = number(finding, self.text[finding.start : finding.end])
                pieces += [self.defused(self.text[done : finding.start]), f"[{kind}_{numbers[value]}]"]
                done = finding.end
        return "".join(pieces) + self.defused(self.text[done:])

    def masked(self, mask: str) -> str:
        """With the same `mask` in place of every value, for text whose values are not stored."""
        pieces = []
        done = 0
        for finding in self.findings:
            if finding.treatment != "leave":
                pieces += [self.defused(self.text[done : finding.start]), mask]
                done = finding.end
        return "".join(pieces) + self.defused(self.text[done:])

    def defused(self, text: str) -> str:
        """Marks what imitates a placeholder. A model reads past odd characters, so those disguises count too."""
        return defuse(_without_disguises(text, self.types), self.types, self.spared) if self.types else text


def _without_disguises(text: str, types: frozenset[str]) -> str:
    """Respells the imitations that hide behind full-width letters, invisible characters or escapes."""
    view = View(text)
    if view.text == text:
        return text
    pieces = []
    done = 0
    for each in spellings_in(view.text, lambda each: each.type in types):
        start, end = view.original_span(each.start, each.end)
        if start >= done and not any(spellings_in(text[start:end], lambda each: each.type in types)):
            pieces += [text[done:start], view.text[each.start : each.end]]
            done = end
    return "".join(pieces) + text[done:]


def counting() -> Numbering:
    """Numbers the findings as a new chat would, and stores nothing."""
    counts: Counter[str] = Counter()
    numbers: dict[tuple[str, str], int] = {}

    def number(finding: Finding, spelling: str) -> int:
        if (value := (finding.type, finding.value)) not in numbers:
            counts[finding.type] += 1
            numbers[value] = counts[finding.type]
        return numbers[value]

    return number
