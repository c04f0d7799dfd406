"""Runs the gates of a text's source in order, cheapest first, and stops at the first hold or drop."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from adapters.message import Address, Message
from gates.access import AccessGate
from gates.addressed import AddressedGate
from gates.chats import Chats, chat_key
from gates.decision import Decision, Step
from gates.people import ChannelAccess, Role, roles_of
from gates.rate import RateGate
from gates.redaction.errors import RecognizerError
from gates.redaction.finding import Finding
from gates.redaction.gate import Finder, HidingGate, RedactionGate
from gates.redaction.known import LookUpError
from gates.redaction.marked import Marked
from gates.redaction.settings import RedactSettings
from gates.rules.gate import RuleGate
from gates.rules.judging import Judged, Unjudged
from gates.settings import GateSettings
from gates.size import SizeGate
from gates.sources import GATE_SETS, Source, Stage
from gates.time_limit import GateTimeoutError, check_within
from gates.verdict import Action, AsyncGate, Candidate, Drop, Facts, Gate, Hold, Part, Pass, Rewrite, Verdict, action_of

_UNSAFE = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True)
class Screening:
    """What the gates made of one text."""

    decision: Decision
    stop: Hold | Drop | None
    candidate: Candidate
    text: Marked | None
    """None when the text may not be kept, or has not been searched for private values."""

    def then(self, judged: Judged) -> "Screening":
        """For a text that was `Unjudged`."""
        return Screening(self.decision.then(judged.decision), judged.stop, judged.candidate, judged.text)


@dataclass(frozen=True)
class _Retreated:
    """Gives the shared detector's findings the treatments of one chat."""

    detector: Finder
    settings: RedactSettings

    def find(self, text: str, *, channel: str = "", voice: bool = False) -> tuple[Finding, ...]:
        findings = self.detector.find(text, channel=channel, voice=voice)
        return tuple(replace(each, treatment=self.settings.treatment(each.type, channel)) for each in findings)


@dataclass(frozen=True)
class _TimeLimited:
    gate: Gate | AsyncGate
    seconds: float

    @property
    def name(self) -> str:
        return self.gate.name

    def check(self, candidate: Candidate) -> Verdict:
        return check_within(self.seconds, self.gate, candidate)


class Pipeline:
    """Owns the configured gates. It has no state, so threads may share it."""

    def __init__(
        self,
        settings: GateSettings,
        detector: Finder,
        channels: Mapping[str, ChannelAccess],
        roles: Mapping[str, Role],
        chats: Chats | None = None,
        *,
        trust_placeholders: bool = False,
    ) -> None:
        """`trust_placeholders` is for evals made from stored text, whose placeholders are no imitations."""
        self._trust_placeholders = trust_placeholders
        self.redaction = RedactionGate(settings.redact, detector)
        self.chats = chats = chats or Chats()
        self.rules = [RuleGate(rule, self.redaction, chats) for rule in settings.rules]
        in_force = [gate for gate in self.rules if gate.rule.enabled]
        self._roles = roles
        self._timeout = settings.timeout_seconds
        extensions = [gate for name, gate in settings if gate is not None and name not in GateSettings.model_fields]
        redact = settings.redact
        self._quick_gates = not (extensions or redact.names or redact.entities or redact.recognizers)
        self._rules = {
            source: [gate for gate in in_force if "rules" in each.stages and set(gate.rule.on) & set(each.rules_on)]
            for source, each in GATE_SETS.items()
        }
        self.is_quick = self.is_quick_for("message")
        stages: dict[Stage, list[Gate]] = {
            "addressed": [AddressedGate(channels, chats)],
            "access": [AccessGate(channels)],
            "size": [SizeGate(settings.size)],
            "rate": [RateGate(settings.rate)],
            "extensions": [_TimeLimited(gate, self._timeout) for gate in extensions],
            "redaction": [self.redaction],
            "hiding": [HidingGate(self.redaction)],
        }
        self._gates = {
            source: [gate for stage in gate_set.stages for gate in stages.get(stage, self._rules[source])]
            for source, gate_set in GATE_SETS.items()
        }
        self._own_treatments: dict[str, Pipeline] = {}
        for key, chat in chats.settings.items():
            if chat.treat:
                redact = _with_treatments(settings.redact, key.partition(":")[0], chat.treat)
                self._own_treatments[key] = Pipeline(
                    settings.model_copy(update={"redact": redact}),
                    _Retreated(detector, redact),
                    channels,
                    roles,
                    replace(chats, settings={key: chat.model_copy(update={"treat": {}})}),
                    trust_placeholders=trust_placeholders,
                )

    def for_chat(self, address: Address) -> "Pipeline":
        """Its `redaction` has that chat's own treatments. `screen` chooses it by itself."""
        return self._own_treatments.get(chat_key(address).casefold(), self) if self._own_treatments else self

    def is_quick_for(self, source: Source) -> bool:
        """Whether a short text takes a millisecond or so. Names, other packages' gates and a judge may not."""
        return self._quick_gates and not any(gate.rule.about for gate in self._rules[source])

    def has_rules(self, source: Source, address: Address) -> bool:
        return any(gate.covers(address) for gate in self._rules[source])

    def may_change_reply(self, message: Message) -> bool:
        """Whether a rule could stop or rewrite the reply to this message, so that no draft may show it first."""
        return any(gate.may_change_reply(Candidate(message=message, part="reply")) for gate in self._rules["reply"])

    def screen(self, message: Message, facts: Facts, source: Source = "message", part: Part | None = None) -> Screening:
        """Changes nothing. It can take long, so call it from a worker thread.

        The result's text is `Unjudged` if a rule with `about` has yet to be put to the judge.
        """
        if (own := self.for_chat(message.address)) is not self:
            return own.screen(message, facts, source, part)
        gate_set = GATE_SETS[source]
        if gate_set.outside:
            facts = replace(facts, outside=True)
        if gate_set.own_placeholders or self._trust_placeholders:
            facts = replace(facts, ours=True)
        message = replace(message, text=sanitised(message.text))
        roles = roles_of(message, self._roles)
        candidate = Candidate(message=message, part=part or gate_set.part, facts=facts, roles=roles)
        steps: list[Step] = []
        for gate in self._gates[source]:
            verdict, step = self._ask(gate, candidate)
            if isinstance(verdict, Hold | Drop):
                decision = Decision(action=step.action, gate=gate.name, reason=verdict.reason, steps=(*steps, step))
                return self._conclude(source, decision, verdict, candidate)
            learned = verdict.learned or candidate
            if learned.to_judge == candidate.to_judge:  # otherwise the judge's ruling will be the rule's step
                steps.append(step)
            candidate = learned
        action: Action = "rewrite" if any(step.action == "rewrite" for step in steps) else "pass"
        return self._conclude(source, Decision(action=action, steps=tuple(steps)), None, candidate)

    def _ask(self, gate: Gate, candidate: Candidate) -> tuple[Verdict, Step]:
        """Gates fail closed, and no admin can waive a failure."""
        released = False
        try:
            verdict = _checked(gate.check(candidate), candidate)
        except LookUpError:
            raise
        except GateTimeoutError:
            verdict = Hold(f"the gate gave no answer within {self._timeout:g} seconds")
        except RecognizerError as error:
            verdict = Hold(str(error))
        except Exception as error:
            verdict = Hold(f"the gate failed with {type(error).__name__}")
        else:
            released = isinstance(verdict, Hold) and gate.name in candidate.facts.waived
            if released:
                verdict = Pass(f"released by an admin after a hold: {verdict.reason}")
        step = Step(
            gate=gate.name,
            action=action_of(verdict),
            reason=verdict.reason,
            part=candidate.part,
            shadow=verdict.shadow if isinstance(verdict, Pass) else "",
            released=released,
        )
        return verdict, step

    def _conclude(
        self, source: Source, decision: Decision, stop: Hold | Drop | None, candidate: Candidate
    ) -> Screening:
        if not GATE_SETS[source].searches or (isinstance(stop, Drop) and stop.keep != "text"):
            return Screening(decision, stop, candidate, None)
        try:
            text = self.redaction.marked(candidate)
        except LookUpError:
            raise
        except Exception:  # then no text is kept in the clear; the redaction gate itself holds on the same failure
            return Screening(decision, stop, candidate, None)
        if candidate.to_judge and not stop:
            gates = tuple(gate for gate in self.rules if gate.rule.name in candidate.to_judge)
            text = Unjudged(text.text, text.findings, text.types, text.spared, candidate=candidate, gates=gates)
        return Screening(replace(decision, findings=tuple(each.type for each in text.findings)), stop, candidate, text)


def _with_treatments(settings: RedactSettings, channel: str, treat: Mapping[str, str]) -> RedactSettings:
    return settings.model_copy(update={"channels": {channel: {**settings.channels.get(channel, {}), **treat}}})


def sanitised(text: str) -> str:
    """CEL would stop reading at a NUL, and half a surrogate pair cannot be encoded. Offsets stay as they are."""
    return _UNSAFE.sub(lambda found: " " if found[0] == "\0" else "\ufffd", text)


def _checked(verdict: Verdict, candidate: Candidate) -> Verdict:
    if type(verdict) not in (Pass, Rewrite, Hold, Drop):
        raise TypeError
    learned = verdict.learned if isinstance(verdict, Pass | Rewrite) else None
    if learned and learned.message.text != candidate.message.text:
        # Findings in the old text say nothing of the new, whichever gate changed it.
        return Rewrite(verdict.reason, replace(learned, findings=None))
    return verdict
