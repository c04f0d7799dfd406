"""Runs the gates of a text's source in order, cheapest first, and stops at the first hold or drop."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from adapters.message import Message
from gates.access import AccessGate
from gates.addressed import AddressedGate
from gates.decision import Decision, Step
from gates.people import ChannelAccess, Role, roles_of
from gates.rate import RateGate
from gates.redaction.gate import Finder, HidingGate, RedactionGate
from gates.redaction.marked import Marked
from gates.rules.gate import RuleGate
from gates.settings import GateSettings
from gates.size import SizeGate
from gates.sources import GATE_SETS, Source, Stage
from gates.time_limit import GateTimeoutError, check_within
from gates.verdict import Action, AsyncGate, Candidate, Drop, Facts, Gate, Hold, Part, Pass, Rewrite, Verdict

_ACTIONS: dict[type[Verdict], Action] = {Pass: "pass", Rewrite: "rewrite", Hold: "hold", Drop: "drop"}
_UNSAFE = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True)
class Screening:
    """What the gates made of one text."""

    decision: Decision
    stop: Hold | Drop | None
    candidate: Candidate
    text: Marked | None
    """None when the text may not be kept, or has not been searched for private values."""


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
        *,
        trust_placeholders: bool = False,
    ) -> None:
        """`trust_placeholders` is for evals made from stored text, whose placeholders are no imitations."""
        self._trust_placeholders = trust_placeholders
        self.redaction = RedactionGate(settings.redact, detector)
        self.rules = [RuleGate(rule, self.redaction) for rule in settings.rules]
        self._roles = roles
        self._timeout = settings.timeout_seconds
        extensions = [gate for name, gate in settings if gate is not None and name not in GateSettings.model_fields]
        self.is_quick = not (extensions or settings.redact.names or settings.redact.entities)
        """A short text takes a millisecond or so. Names, Presidio's own patterns and other packages' gates may not."""
        stages: dict[Stage, list[Gate]] = {
            "addressed": [AddressedGate(channels)],
            "access": [AccessGate(channels)],
            "size": [SizeGate(settings.size)],
            "rate": [RateGate(settings.rate)],
            "rules": [*self.rules],
            "extensions": [_TimeLimited(gate, self._timeout) for gate in extensions],
            "redaction": [self.redaction],
            "hiding": [HidingGate(self.redaction)],
        }
        self._gates = {
            source: [gate for stage in gate_set.stages for gate in stages[stage]]
            for source, gate_set in GATE_SETS.items()
        }

    def screen(self, message: Message, facts: Facts, source: Source = "message", part: Part | None = None) -> Screening:
        """Changes nothing. It can take long, so call it from a worker thread."""
        gate_set = GATE_SETS[source]
        if gate_set.own_placeholders or self._trust_placeholders:
            facts = replace(facts, ours=True)
        message = replace(message, text=sanitised(message.text))
        roles = roles_of(message, self._roles)
        candidate = Candidate(message=message, part=part or gate_set.part, facts=facts, roles=roles)
        steps: list[Step] = []
        for gate in self._gates[source]:
            verdict, step = self._ask(gate, candidate)
            steps.append(step)
            if isinstance(verdict, Hold | Drop):
                decision = Decision(action=step.action, gate=gate.name, reason=verdict.reason, steps=tuple(steps))
                return self._conclude(source, decision, verdict, candidate)
            candidate = verdict.learned or candidate
        action: Action = "rewrite" if any(step.action == "rewrite" for step in steps) else "pass"
        return self._conclude(source, Decision(action=action, steps=tuple(steps)), None, candidate)

    def _ask(self, gate: Gate, candidate: Candidate) -> tuple[Verdict, Step]:
        """Gates fail closed, and no admin can waive a failure."""
        released = False
        try:
            verdict = _checked(gate.check(candidate), candidate)
        except GateTimeoutError:
            verdict = Hold(f"the gate gave no answer within {self._timeout:g} seconds")
        except Exception as error:
            verdict = Hold(f"the gate failed with {type(error).__name__}")
        else:
            released = isinstance(verdict, Hold) and gate.name in candidate.facts.waived
            if released:
                verdict = Pass(f"released by an admin after a hold: {verdict.reason}")
        step = Step(
            gate=gate.name,
            action=_ACTIONS[type(verdict)],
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
        except Exception:  # then no text is kept in the clear; the redaction gate itself holds on the same failure
            return Screening(decision, stop, candidate, None)
        return Screening(replace(decision, findings=tuple(each.type for each in text.findings)), stop, candidate, text)


def sanitised(text: str) -> str:
    """CEL would stop reading at a NUL, and half a surrogate pair cannot be encoded. Offsets stay as they are."""
    return _UNSAFE.sub(lambda found: " " if found[0] == "\0" else "\ufffd", text)


def _checked(verdict: Verdict, candidate: Candidate) -> Verdict:
    if type(verdict) not in _ACTIONS:
        raise TypeError
    learned = verdict.learned if isinstance(verdict, Pass | Rewrite) else None
    if learned and learned.message.text != candidate.message.text:
        # Findings in the old text say nothing of the new, whichever gate changed it.
        return Rewrite(verdict.reason, replace(learned, findings=None))
    return verdict
