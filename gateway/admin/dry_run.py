"""Tries a made-up message on the gates, as the first of a conversation of its own."""

from dataclasses import dataclass

from gates.decision import Decision
from gates.pipeline import Pipeline, sanitised
from gates.redaction.finding import Finding
from gates.redaction.marked import counting
from gates.sample import Sample
from gates.verdict import Candidate, Facts
from gateway.domain.envelope import escape


@dataclass(frozen=True)
class DryRun:
    decision: Decision
    text: str | None
    """What the model would read, without the tag."""
    findings: tuple[Finding, ...]
    """In the text as it was given."""


def try_message(pipeline: Pipeline, sample: Sample) -> DryRun:
    sample = sample.model_copy(update={"text": sanitised(sample.text)})
    result = pipeline.screen(sample.message(), Facts(), "message" if sample.user_id else "unowned_message", sample.part)
    if result.text is None:
        return DryRun(result.decision, None, ())
    findings = result.text.findings
    if result.text.text != sample.text:  # a rule rewrote it, so the offsets are those of another text
        findings = pipeline.redaction.marked(Candidate(message=sample.message())).findings
    return DryRun(result.decision, None if result.stop else escape(result.text.fill(counting())), findings)
