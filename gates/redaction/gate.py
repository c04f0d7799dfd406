"""The last gate. It marks what must be hidden; numbers are given later, in the transaction that stores the text."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Protocol

import re2

from gates.redaction.entities import BUILT_IN
from gates.redaction.finding import Finding
from gates.redaction.overlaps import without_overlaps
from gates.redaction.placeholders import Marked
from gates.redaction.settings import RedactSettings
from gates.verdict import Candidate, Drop, Hold, Pass, Rewrite, Verdict

_SHORTEST_REPEAT = 4  # anything shorter turns up by chance


class Finder(Protocol):
    def find(self, text: str, *, channel: str = "", voice: bool = False) -> tuple[Finding, ...]: ...


@dataclass(frozen=True)
class RedactionGate:
    settings: RedactSettings
    detector: Finder
    name = "redaction"

    def check(self, candidate: Candidate) -> Verdict:
        candidate = self.with_findings(candidate)
        marked = self.marked(candidate)
        if stopped := _summary(marked, "drop"):
            return Drop(f"it holds {stopped}", reply=f"I may not take a message that holds {stopped}.")
        # Once released, what it held is hidden for good like the rest.
        if (held := _summary(marked, "hold")) and self.name not in candidate.facts.waived:
            return Hold(f"it holds {held}")
        if hidden := _summary(marked, "placeholder", "hide", "hold"):
            return Rewrite(f"{'released by an admin; ' if held else ''}hid {hidden}", candidate)
        if marked.defused(marked.text) != marked.text:
            return Rewrite("defused text that looked like a placeholder", candidate)
        return Pass("nothing to hide", candidate)

    def with_findings(self, candidate: Candidate) -> Candidate:
        if candidate.findings is not None:
            return candidate
        message = candidate.message
        findings = self.detector.find(message.text, channel=message.address.channel, voice=message.voice)
        # A value may be known only by the words beside it. Once found, it is hidden wherever else it stands.
        spellings = {message.text[each.start : each.end]: each for each in findings if each.treatment != "leave"}
        if repeats := list(_occurrences(message.text, {**candidate.facts.known, **spellings}, besides=findings)):
            findings = without_overlaps([*findings, *repeats], message.text)
        return replace(candidate, findings=findings)

    def marked(self, candidate: Candidate) -> Marked:
        return self._mark(candidate.message.text, self.with_findings(candidate).findings or ())

    def marked_name(self, name: str, channel: str, *, person: bool) -> Marked:
        """A display name or a file's name. Whatever is found in it is hidden, and stops nothing."""
        findings = self.detector.find(name, channel=channel) if name else ()
        treatment = self.settings.treatment("PERSON", channel)
        if person and name and self.settings.names and treatment != "leave" and not _more_than_a_name(findings):
            # With no sentence around it, a name is easily missed.
            findings = (Finding(type="PERSON", start=0, end=len(name), value=name.casefold(), treatment=treatment),)
        return self._mark(name, findings)

    def _mark(self, text: str, findings: tuple[Finding, ...]) -> Marked:
        return Marked(text, findings, BUILT_IN | self.settings.types)


def _more_than_a_name(findings: tuple[Finding, ...]) -> bool:
    return any(each.type != "PERSON" and each.treatment != "leave" for each in findings)


def _summary(marked: Marked, *treatments: str) -> str:
    counts = Counter(finding.type for finding in marked.findings if finding.treatment in treatments)
    return ", ".join(kind if count == 1 else f"{kind} ({count} times)" for kind, count in counts.items())


def _occurrences(text: str, values: Mapping[str, Finding], besides: tuple[Finding, ...]) -> Iterator[Finding]:
    """Where `values` are spelled as whole words, outside the findings that are already hidden."""
    pieces, done = [], 0
    for finding in besides:
        if finding.treatment != "leave":
            pieces += [text[done : finding.start], "\0" * (finding.end - finding.start)]
            done = finding.end
    rest = "".join(pieces) + text[done:]
    # A search for each of a few values is far cheaper than compiling them, but would be quadratic for many.
    wanted = [each for each in values if len(each) >= _SHORTEST_REPEAT and (len(values) > 20 or each in rest)]
    if wanted:
        options = re2.Options()
        options.longest_match, options.max_mem, options.log_errors = True, 1 << 28, False
        for found in re2.compile("|".join(map(_whole_word, wanted)), options).finditer(rest):
            yield replace(values[found[0]], start=found.start(), end=found.end())
        re2.purge()  # or its cache would keep the values


def _whole_word(value: str) -> str:
    before, after = (r"\b" if edge.isascii() and edge.isalnum() else "" for edge in (value[0], value[-1]))
    return f"{before}{re2.escape(value)}{after}"
