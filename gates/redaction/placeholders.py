"""Puts placeholders, such as `[EMAIL_ADDRESS_1]`, in the place of findings, and values back in theirs."""

import re
from collections import Counter
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field, replace

from gates.redaction.finding import Finding
from gates.redaction.placeholder_spellings import Spelling, marked_as_typed, spellings_in, without_typed_marks

PLACEHOLDER = re.compile(r"\[([A-Z][A-Z0-9_]{0,63})_([1-9][0-9]{0,8})\]")
"""A placeholder exactly as the gateway writes it. Models also use other spellings, which `spellings_in` finds."""
Values = Mapping[tuple[str, int], str]
"""Real values, by the type and number of their placeholders."""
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
                if (value := (finding.type, finding.value)) not in numbers:
                    numbers[value] = number(finding, self.text[finding.start : finding.end])
                pieces += [self.defused(self.text[done : finding.start]), f"[{finding.type}_{numbers[value]}]"]
                done = finding.end
        return "".join(pieces) + self.defused(self.text[done:])

    def defused(self, text: str) -> str:
        return defuse(text, self.types, self.spared)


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


def placeholders_in(text: str) -> list[tuple[str, int]]:
    """The type and number of all that may be a placeholder, in any spelling. Only the vault knows which really are."""
    return [each.key for each in spellings_in(text)]


def restore(text: str, values: Values) -> str:
    """Puts in every value, even inside a URL. Text that leaves the gateway goes through `outbound.restoring`."""
    known = spellings_in(text, lambda each: each.key in values)
    return without_typed_marks(_replaced(text, known, lambda each: values[each.key]))


def defuse(text: str, types: Container[str], spared: Container[str] = ()) -> str:
    """Marks whatever imitates a placeholder of these `types`, or the model could echo it and reveal somebody's value.

    `spared` are placeholders, in their exact spelling, that we sent out ourselves and that may come back.
    """
    if not types:
        return text
    imitations = spellings_in(text, lambda each: each.type in types and each.exact not in spared)
    return _replaced(text, imitations, lambda each: marked_as_typed(text, each))


def _replaced(text: str, spellings: Iterable[Spelling], replacement: Callable[[Spelling], str]) -> str:
    pieces = []
    done = 0
    for each in spellings:
        pieces += [text[done : each.start], replacement(each)]
        done = each.end
    return "".join(pieces) + text[done:]
