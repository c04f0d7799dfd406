"""Each rule is a gate of its own, so that it has its own line in a message's explanation."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from adapters.message import Address
from gates.chats import Chats, chat_key
from gates.redaction.gate import RedactionGate
from gates.redaction.marked import counting
from gates.redaction.placeholders import PLACEHOLDER
from gates.redaction.view import normalised
from gates.rules.condition import Condition, ConditionError, sender_values
from gates.rules.settings import Example, Rule
from gates.verdict import Candidate, Drop, Facts, Hold, Part, Pass, Rewrite, Verdict

_FROM_THE_TEXT = {"text", "normalised", "findings"}
_KNOWN_BEFORE_A_REPLY = {"channel", "chat", "chat_id", "thread_id", "direct", "part"}


@dataclass(frozen=True)
class RuleGate:
    rule: Rule
    redaction: RedactionGate
    chats: Chats = field(default_factory=Chats)

    @property
    def name(self) -> str:
        return f"rule:{self.rule.name}"

    @cached_property
    def condition(self) -> Condition:
        """With the id of each chat that it names."""
        return self.rule.condition.with_chat_ids(self.chats.id_of)

    def covers(self, address: Address) -> bool:
        rule = self.rule
        if not (rule.chats or rule.except_chats):
            return True
        here = chat_key(address).casefold()
        named, excepted = (
            {self.chats.id_of(each).casefold() for each in listed} for listed in (rule.chats, rule.except_chats)
        )
        return here not in excepted and (not named or here in named)

    def check(self, candidate: Candidate) -> Verdict:
        rule = self.rule
        if candidate.skip_rules:
            return Pass(f"skipped: {candidate.skip_rules}")
        if not self.covers(candidate.message.address):
            return Pass("not for this chat")
        if _awaits_transcript(candidate) and self.condition.reads & _FROM_THE_TEXT:
            # Judging the empty text would be wrong, and so would letting a later rule go first.
            later = None if rule.shadow else replace(candidate, skip_rules="waiting for the transcript")
            return Pass("skipped: waiting for the transcript", later)
        if "findings" in self.condition.reads:
            candidate = self.redaction.with_findings(candidate)
        try:
            if not self._holds(candidate):
                return Pass("no match", candidate)
        except ConditionError:
            reason = f"the condition of {rule.name} could not be worked out for this message"
            return Pass(f"in shadow: {reason}", candidate, shadow="hold") if rule.shadow else Hold(reason)
        if not rule.about:
            return self.act(candidate)
        if not candidate.message.text.strip():
            return Pass("no text to judge", candidate)
        if self.name in candidate.facts.waived and rule.action == "hold":
            return self.act(candidate)  # the pipeline records the release, and the judge is not paid again
        return Pass("left to the judge", replace(candidate, to_judge=(*candidate.to_judge, rule.name)))

    def act(self, candidate: Candidate) -> Verdict:
        """What the rule does to a text that it applies to."""
        verdict = self._action(candidate)
        if self.rule.shadow and not (isinstance(verdict, Pass) and verdict.learned is candidate):
            verdict = Pass(f"in shadow: would {self.rule.action}", candidate, shadow=self.rule.action)
        return replace(verdict, reason=f"{verdict.reason}, by the judge") if self.rule.about else verdict

    def may_change_reply(self, candidate: Candidate) -> bool:
        """Whether it could stop or rewrite a reply in the candidate's chat, before a word of that is known."""
        if not self.rule.can_change_text or not self.covers(candidate.message.address):
            return False
        try:
            return not self.condition.reads <= _KNOWN_BEFORE_A_REPLY or self._holds(candidate)
        except ConditionError:
            return True

    @cached_property
    def guiding_examples(self) -> dict[int, tuple[str, bool]]:
        """Those that get as far as the judge, by position: the redacted text, and whether the rule applies to it."""
        return {
            position: (self.redaction.marked(candidate).fill(counting()), example.matches)
            for position, example in enumerate(self.rule.examples)
            if self._holds(candidate := self._candidate(example))
        }

    def part_of(self, example: Example) -> Part:
        if self.rule.on[0] != "message":
            return self.rule.on[0]
        return "file" if example.outside_text else example.part

    def failed_examples(self) -> Iterator[tuple[int, str]]:
        """The position of each example that does not hold, and why. What only a judge can tell is not tested here."""
        for position, example in enumerate(self.rule.examples):
            try:
                matches = self._holds(self._candidate(example))
            except ConditionError:
                yield position, "the rule's condition could not be worked out for this example"
                continue
            if self.rule.about:
                matches = matches and example.matches
            became = self.rule.rewritten(example.text) if matches and self.rule.pattern else example.text
            if matches != example.matches:
                yield position, f"the rule {'matches' if matches else 'does not match'} this example"
            elif example.becomes not in (None, became):
                yield position, f"this example becomes {became!r}"

    def _candidate(self, example: Example) -> Candidate:
        part = self.part_of(example)
        facts = Facts(outside=example.outside_text or part == "tool_result", tool=example.tool, ours=part == "reply")
        candidate = Candidate(message=example.message(), part=part, roles=(example.role,), facts=facts)
        return self.redaction.with_findings(candidate)

    def _holds(self, candidate: Candidate) -> bool:
        return self.condition.holds(_values(candidate, self.condition))

    def _action(self, candidate: Candidate) -> Verdict:
        rule = self.rule
        reason = f"matched the rule {self.rule.name}"
        match rule.action:
            case "allow":
                return Pass("matched: allowed", replace(candidate, skip_rules=f"allowed by {rule.name}"))
            case "drop":
                return Drop(reason, reply=rule.reply or "")
            case "revise":
                return Drop(reason, reply=rule.reply or "", advice=rule.advice_for_the_model)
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


def _awaits_transcript(candidate: Candidate) -> bool:
    only_audio = {each.kind for each in candidate.message.attachments} == {"audio"}
    return only_audio and candidate.part == "message" and not candidate.message.text


def _values(candidate: Candidate, condition: Condition) -> dict[str, Any]:
    message = candidate.message
    findings = [finding.type for finding in candidate.findings or ()]
    if candidate.part == "reply":  # its values are already placeholders, and the reader will see them
        findings += [found[1] for found in PLACEHOLDER.finditer(message.text)]
    return sender_values(message, candidate.roles) | {
        "chat": chat_key(message.address),
        "text": message.text,
        "normalised": normalised(message.text) if "normalised" in condition.reads else "",
        "part": candidate.part,
        "outside_text": candidate.facts.outside,
        "tool": candidate.facts.tool,
        "voice": message.voice or _awaits_transcript(candidate),
        "attachments": [{"kind": each.kind, "name": each.name, "size": each.size} for each in message.attachments],
        "findings": findings,
        "labels": list(candidate.labels),
    }
