"""The last gate. It marks what must be hidden; numbers are given later, in the transaction that stores the text."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import re2

from gates.redaction.entities import BUILT_IN
from gates.redaction.finding import Finding
from gates.redaction.overlaps import without_overlaps
from gates.redaction.placeholders import Marked
from gates.redaction.settings import RedactSettings
from gates.verdict import Candidate, Drop, Hold, Known, Pass, Rewrite, Verdict

_SHORTEST_REPEAT = 4  # anything shorter turns up by chance
_WORD = re.compile(r"[!-~]{4,}")
_AROUND = "\"'`()[]<>*_.,;:?"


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
        known, channel = candidate.facts.known, message.address.channel
        values = self._still_private(known.values, channel) | _spellings(Marked(message.text, findings))
        again = [*_occurrences(message.text, values, besides=findings), *self._secrets(message.text, known, channel)]
        return replace(candidate, findings=without_overlaps([*findings, *again], message.text) if again else findings)

    def sharing(self, texts: Sequence[Marked]) -> list[Marked]:
        """Hides in each of a message's texts what was found in any of them."""
        values = {spelling: finding for marked in texts for spelling, finding in _spellings(marked).items()}
        shared = []
        for marked in texts:
            again = list(_occurrences(marked.text, values, besides=marked.findings))
            shared.append(
                replace(marked, findings=without_overlaps([*marked.findings, *again], marked.text)) if again else marked
            )
        return shared

    def _still_private(self, values: Mapping[str, Finding], channel: str) -> dict[str, Finding]:
        """The settings may have changed since they were found."""
        settings, allowed = self.settings, {each.casefold() for each in self.settings.allow}
        private = {kind for kind in settings.types if settings.treatment(kind, channel) != "leave"}
        return {
            spelling: replace(each, treatment=settings.treatment(each.type, channel))
            for spelling, each in values.items()
            if each.type in private and spelling.casefold() not in allowed
        }

    def _secrets(self, text: str, known: Known, channel: str) -> Iterator[Finding]:
        """A plain word is passed over: if it was once taken for a password, it should not vanish from the chat."""
        treatment = self.settings.treatment("SECRET", channel)
        for word in _WORD.finditer(text) if known.is_secret and treatment != "leave" else ():
            for spelling in dict.fromkeys([word[0], word[0].strip(_AROUND), word[0].rstrip(_AROUND + "!")]):
                if known.is_secret and not spelling.isalpha() and known.is_secret(spelling):
                    start = word.start() + word[0].index(spelling)
                    yield Finding(
                        type="SECRET", start=start, end=start + len(spelling), value=spelling, treatment=treatment
                    )

    def marked(self, candidate: Candidate) -> Marked:
        marked = self._mark(candidate.message.text, self.with_findings(candidate).findings or ())
        return replace(marked, types=frozenset()) if candidate.facts.ours else marked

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


@dataclass(frozen=True)
class HidingGate:
    """Redaction for text that is never stopped: a value that would hold or drop a message is hidden for good."""

    redaction: RedactionGate
    name = "redaction"

    def check(self, candidate: Candidate) -> Verdict:
        return Pass("searched", self.redaction.with_findings(candidate))


def _spellings(marked: Marked) -> dict[str, Finding]:
    return {marked.text[each.start : each.end]: each for each in marked.findings if each.treatment != "leave"}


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
    # A search for each value is far cheaper than compiling them all, but quadratic for many in a long text.
    too_many = len(values) * len(rest) > 5_000_000
    wanted = [each for each in values if len(each) >= _SHORTEST_REPEAT and (too_many or each in rest)]
    if wanted:
        options = re2.Options()
        options.longest_match, options.max_mem, options.log_errors = True, 1 << 28, False
        for found in re2.compile("|".join(map(_whole_word, wanted)), options).finditer(rest):
            yield replace(values[found[0]], start=found.start(), end=found.end())
        re2.purge()  # or its cache would keep the values


def _whole_word(value: str) -> str:
    before, after = (r"\b" if edge.isascii() and edge.isalnum() else "" for edge in (value[0], value[-1]))
    return f"{before}{re2.escape(value)}{after}"
