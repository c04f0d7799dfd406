"""Turns what several recognizers found into findings that do not overlap."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from gates.redaction.finding import Finding
from gates.redaction.view import normalised

_STRICTNESS = ("leave", "placeholder", "hide", "hold", "drop")


def without_overlaps(findings: list[Finding], text: str) -> tuple[Finding, ...]:
    """Overlapping findings become one that covers them all. A `leave` finding keeps only what no other covers."""
    acted_on = list(_joined((finding for finding in findings if finding.treatment != "leave"), text))
    left = _joined((finding for finding in findings if finding.treatment == "leave"), text)
    return tuple(sorted([*acted_on, *_outside(left, acted_on)], key=lambda finding: finding.start))


def _joined(findings: Iterable[Finding], text: str) -> Iterator[Finding]:
    cluster: list[Finding] = []
    end = 0
    for finding in sorted(findings, key=lambda finding: finding.start):
        if cluster and finding.start >= end:
            yield _as_one(cluster, end, text)
            cluster = []
        cluster.append(finding)
        end = max(end, finding.end)
    if cluster:
        yield _as_one(cluster, end, text)


def _as_one(cluster: list[Finding], end: int, text: str) -> Finding:
    """The strictest names the whole, then the longest, then the first recognizer's."""
    start = cluster[0].start
    chosen = max(cluster, key=lambda finding: (_STRICTNESS.index(finding.treatment), finding.end - finding.start))
    if (chosen.start, chosen.end) == (start, end):
        return chosen
    return replace(chosen, start=start, end=end, value=normalised(text[start:end]), digest=b"", part="")


def _outside(findings: Iterable[Finding], others: list[Finding]) -> Iterator[Finding]:
    """The first uncovered part of each finding. Both inputs are sorted and free of overlaps."""
    index = 0
    for finding in findings:
        start = finding.start
        while index < len(others) and others[index].start <= start < finding.end:
            start = max(start, others[index].end)
            if start < finding.end:
                index += 1
        end = min(finding.end, others[index].start) if index < len(others) else finding.end
        if start < end:
            yield replace(finding, start=start, end=end)
