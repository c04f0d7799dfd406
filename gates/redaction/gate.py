"""The last gate. It marks what must be hidden; numbers are given later, in the transaction that stores the text."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from gates.redaction.entities import BUILT_IN
from gates.redaction.finding import Finding
from gates.redaction.known import Known
from gates.redaction.marked import Marked
from gates.redaction.name_parts import linked, may_be_a_part
from gates.redaction.name_shapes import canonical_name
from gates.redaction.overlaps import without_overlaps
from gates.redaction.placeholder_spellings import spellings_in
from gates.redaction.repeats import find_repeats
from gates.redaction.settings import RedactSettings
from gates.verdict import Candidate, Drop, Hold, Pass, ReplyKey, Rewrite, Verdict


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
            return Drop(f"it holds {stopped}", notice=ReplyKey("admission.private_value", {"types": stopped}))
        # Once released, what it held is hidden for good like the rest.
        if (held := _summary(marked, "hold")) and self.name not in candidate.facts.waived:
            return Hold(f"it holds {held}")
        if hidden := _summary(marked, "placeholder", "hide", "hold"):
            return Rewrite(f"{'released by an admin; ' if held else ''}hid {hidden}", candidate)
        if marked.defused(marked.text) != marked.text:
            return Rewrite("defused text that looked like a placeholder", candidate)
        return Pass("nothing to hide", candidate)

    def with_findings(self, candidate: Candidate) -> Candidate:
        """Adds what the detector finds, its repeats in the same text, and the values that the chat already hides."""
        if candidate.findings is not None:
            return candidate
        message = candidate.message
        channel = message.address.channel
        detected = self.detector.find(message.text, channel=channel, voice=message.voice)
        findings = self._with_repeats(message.text, detected, channel, Known.of(detected), candidate.facts.known)
        return replace(candidate, findings=findings)

    def sharing(self, texts: Sequence[Marked], channel: str = "") -> list[Marked]:
        """Hides in each of a message's texts what was found in any of them."""
        if sum(bool(marked.text) for marked in texts) < 2:
            return list(texts)
        known = Known.of(finding for marked in texts for finding in marked.findings)
        return [replace(each, findings=self._with_repeats(each.text, each.findings, channel, known)) for each in texts]

    def with_known(self, marked: Marked, known: Known, channel: str) -> Marked:
        """Also hides the values that its chat has gained since it was searched."""
        return replace(marked, findings=self._with_repeats(marked.text, marked.findings, channel, known))

    def marked(self, candidate: Candidate) -> Marked:
        marked = self._mark(candidate.message.text, self.with_findings(candidate).findings or ())
        return _with_own_placeholders(marked) if candidate.facts.ours else marked

    def marked_name(self, name: str, channel: str, known: Known, *, person: bool) -> Marked:
        """A display name or a file's name. Whatever is found in it is hidden, and stops nothing."""
        findings = self._with_repeats(name, self.detector.find(name, channel=channel) if name else (), channel, known)
        treatment = self.settings.treatment("PERSON", channel)
        is_whole = len(findings) == 1 and (findings[0].start, findings[0].end) == (0, len(name))
        if (
            person
            and name
            and self.settings.names
            and treatment != "leave"
            and not (is_whole or _more_than_a_name(findings))
        ):
            # With no sentence around it, a name is easily missed.
            value = canonical_name(name)
            findings = (Finding(type="PERSON", start=0, end=len(name), value=value, treatment=treatment),)
        return self._mark(name, findings)

    def _with_repeats(
        self, text: str, findings: tuple[Finding, ...], channel: str, *known: Known
    ) -> tuple[Finding, ...]:
        settled = [finding for finding in findings if not may_be_a_part(finding)]
        repeats = [repeat for each in known for repeat in find_repeats(text, each, self.settings, channel, settled)]
        return without_overlaps(linked(findings, repeats, text), text) if repeats else findings

    def _mark(self, text: str, findings: tuple[Finding, ...]) -> Marked:
        return Marked(text, findings, BUILT_IN | self.settings.types)


@dataclass(frozen=True)
class HidingGate:
    """Redaction for text that is never stopped: a value that would hold or drop a message is hidden for good."""

    redaction: RedactionGate
    name = "redaction"

    def check(self, candidate: Candidate) -> Verdict:
        return Pass("searched", self.redaction.with_findings(candidate))


def _with_own_placeholders(marked: Marked) -> Marked:
    """They are left as they are. After `password=`, one in another spelling would be taken for a new secret."""
    if not marked.findings:
        return replace(marked, types=frozenset())
    # A long number could be a value in disguise.
    own = list(spellings_in(marked.text, lambda each: each.type in marked.types and each.number < 10**6))
    starts = [each.start for each in own]

    def is_placeholder(finding: Finding) -> bool:
        before = bisect_right(starts, finding.start)
        return before > 0 and finding.end <= own[before - 1].end

    findings = tuple(each for each in marked.findings if not is_placeholder(each))
    return replace(marked, findings=findings, types=frozenset())


def _more_than_a_name(findings: tuple[Finding, ...]) -> bool:
    return any(each.type != "PERSON" and each.treatment != "leave" for each in findings)


def _summary(marked: Marked, *treatments: str) -> str:
    counts = Counter(finding.type for finding in marked.findings if finding.treatment in treatments)
    return ", ".join(kind if count == 1 else f"{kind} ({count} times)" for kind, count in counts.items())
