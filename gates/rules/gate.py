"""Each rule is a gate of its own, so that it has its own line in a message's explanation."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from gates.redaction.gate import RedactionGate
from gates.redaction.view import normalised
from gates.rules.condition import ConditionError, sender_values
from gates.rules.settings import Rule
from gates.verdict import Candidate, Drop, Hold, Pass, Rewrite, Verdict

_FROM_THE_TEXT = {"text", "normalised", "findings"}


@dataclass(frozen=True)
class RuleGate:
    rule: Rule
    redaction: RedactionGate

    @property
    def name(self) -> str:
        return f"rule:{self.rule.name}"

    def check(self, candidate: Candidate) -> Verdict:
        rule = self.rule
        if candidate.skip_rules:
            return Pass(f"skipped: {candidate.skip_rules}")
        if _awaits_transcript(candidate) and rule.condition.reads & _FROM_THE_TEXT:
            # Judging the empty text would be wrong, and so would letting a later rule go first.
            later = None if rule.shadow else replace(candidate, skip_rules="waiting for the transcript")
            return Pass("skipped: waiting for the transcript", later)
        if "findings" in rule.condition.reads:
            candidate = self.redaction.with_findings(candidate)
        try:
            if not rule.condition.holds(_values(candidate, rule)):
                return Pass("no match", candidate)
        except ConditionError:
            reason = f"the condition of {rule.name} could not be worked out for this message"
            return Pass(f"in shadow: {reason}", candidate, shadow="hold") if rule.shadow else Hold(reason)
        verdict = self._act(candidate)
        if rule.shadow and not (isinstance(verdict, Pass) and verdict.learned is candidate):
            return Pass(f"in shadow: would {rule.action}", candidate, shadow=rule.action)
        return verdict

    def _act(self, candidate: Candidate) -> Verdict:
        rule = self.rule
        reason = f"matched the rule {self.rule.name}"
        match rule.action:
            case "allow":
                return Pass("matched: allowed", replace(candidate, skip_rules=f"allowed by {rule.name}"))
            case "drop":
                return Drop(reason, reply=rule.reply or "")
            case "hold":
                return Hold(reason, reply=rule.reply or "")
            case "label":
                return Pass("matched: labelled", replace(candidate, labels=(*candidate.labels, rule.label or "")))
            case "route":
                if candidate.agent:
                    return Pass(f"already routed to {candidate.agent}", candidate)
                return Pass(f"matched: routed to {rule.agent}", replace(candidate, agent=rule.agent or ""))
            case "rewrite":
                if (text := rule.rewritten(candidate.message.text)) == candidate.message.text:
                    return Pass("nothing to replace", candidate)
                return Rewrite(reason, replace(candidate, message=replace(candidate.message, text=text)))

    def failed_examples(self) -> Iterator[tuple[int, str]]:
        """The position of each example that does not hold, and why."""
        for position, example in enumerate(self.rule.examples):
            candidate = Candidate(message=example.message(), part=example.part, roles=(example.role,))
            try:
                matches = self.rule.condition.holds(_values(self.redaction.with_findings(candidate), self.rule))
            except ConditionError:
                yield position, "the rule's condition could not be worked out for this example"
                continue
            became = self.rule.rewritten(example.text) if matches and self.rule.pattern else example.text
            if matches != example.matches:
                yield position, f"the rule {'matches' if matches else 'does not match'} this example"
            elif example.becomes not in (None, became):
                yield position, f"this example becomes {became!r}"


def _awaits_transcript(candidate: Candidate) -> bool:
    only_audio = {each.kind for each in candidate.message.attachments} == {"audio"}
    return only_audio and candidate.part == "message" and not candidate.message.text


def _values(candidate: Candidate, rule: Rule) -> dict[str, Any]:
    message = candidate.message
    return sender_values(message, candidate.roles) | {
        "text": message.text,
        "normalised": normalised(message.text) if "normalised" in rule.condition.reads else "",
        "part": candidate.part,
        "voice": message.voice or _awaits_transcript(candidate),
        "attachments": [{"kind": each.kind, "name": each.name, "size": each.size} for each in message.attachments],
        "findings": [finding.type for finding in candidate.findings or ()],
        "labels": list(candidate.labels),
    }
