"""Runs the gates in order, cheapest first, and stops at the first hold or drop."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from adapters.message import Message
from gates.access import AccessGate
from gates.addressed import AddressedGate
from gates.decision import Decision, Step
from gates.people import ChannelAccess, Role, roles_of
from gates.rate import RateGate
from gates.redaction.gate import Finder, RedactionGate
from gates.redaction.placeholders import Marked
from gates.rules.gate import RuleGate
from gates.settings import GateSettings
from gates.size import SizeGate
from gates.verdict import Action, Candidate, Drop, Facts, Gate, Hold, Part, Pass, Rewrite, Verdict

GateSet = Literal["all", "door", "content", "recheck"]
"""Which gates apply: a command needs only the door, and what follows an admitted message only the content gates.
A quote, and work that begins later in someone's name, has its access checked as well."""

_ACTIONS: dict[type[Verdict], Action] = {Pass: "pass", Rewrite: "rewrite", Hold: "hold", Drop: "drop"}
_UNSAFE = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True)
class Screening:
    decision: Decision
    stop: Hold | Drop | None
    candidate: Candidate
    text: Marked | None
    """None when the text may not be kept, or could not be searched."""


class Pipeline:
    def __init__(
        self,
        settings: GateSettings,
        detector: Finder,
        channels: Mapping[str, ChannelAccess],
        roles: Mapping[str, Role],
    ) -> None:
        self.redaction = RedactionGate(settings.redact, detector)
        self.rules = [RuleGate(rule, self.redaction) for rule in settings.rules]
        self._roles = roles
        access, size = AccessGate(channels), SizeGate(settings.size)
        offered = [gate for name, gate in settings if gate is not None and name not in GateSettings.model_fields]
        self.is_quick = not (offered or settings.redact.names or settings.redact.entities)
        """A short text takes a millisecond or so. Names, Presidio's own patterns and other packages' gates may not."""
        door: list[Gate] = [AddressedGate(channels), access, size, RateGate(settings.rate)]
        content: list[Gate] = [*self.rules, *offered, self.redaction]
        self._stretches: dict[GateSet, list[Gate]] = {
            "all": door + content,
            "door": door,
            "content": [size, *content],
            "recheck": [access, size, *content],
        }

    def screen(self, message: Message, facts: Facts, gate_set: GateSet = "all", part: Part = "message") -> Screening:
        """It blocks, and changes nothing."""
        message = replace(message, text=sanitised(message.text))
        candidate = Candidate(message=message, part=part, facts=facts, roles=roles_of(message, self._roles))
        steps: list[Step] = []
        for gate in self._stretches[gate_set]:
            try:
                verdict = _ask(gate, candidate)
            except Exception as error:  # gates fail closed, and no admin can waive a failure
                verdict, released = Hold(f"the gate failed with {type(error).__name__}"), False
            else:
                if released := isinstance(verdict, Hold) and gate.name in facts.waived:
                    verdict = Pass(f"released by an admin after a hold: {verdict.reason}")
            action, shadow = _ACTIONS[type(verdict)], verdict.shadow if isinstance(verdict, Pass) else ""
            steps.append(
                Step(gate=gate.name, action=action, reason=verdict.reason, part=part, shadow=shadow, released=released)
            )
            if isinstance(verdict, Hold | Drop):
                decision = Decision(action=action, gate=gate.name, reason=verdict.reason, steps=tuple(steps))
                return self._conclude(decision, verdict, candidate)
            candidate = verdict.learned or candidate
        action = "rewrite" if any(step.action == "rewrite" for step in steps) else "pass"
        return self._conclude(Decision(action=action, steps=tuple(steps)), None, candidate)

    def _conclude(self, decision: Decision, stop: Hold | Drop | None, candidate: Candidate) -> Screening:
        if isinstance(stop, Drop) and stop.keep != "text":
            return Screening(decision, stop, candidate, None)
        try:
            text = self.redaction.marked(candidate)
        except Exception:  # then no text is kept in the clear; the redaction gate itself holds on the same failure
            return Screening(decision, stop, candidate, None)
        return Screening(replace(decision, findings=tuple(each.type for each in text.findings)), stop, candidate, text)


def sanitised(text: str) -> str:
    """CEL would stop reading at a NUL, and half a surrogate pair cannot be encoded. Offsets stay as they are."""
    return _UNSAFE.sub(lambda found: " " if found[0] == "\0" else "\ufffd", text)


def _ask(gate: Gate, candidate: Candidate) -> Verdict:
    verdict = gate.check(candidate)
    if type(verdict) not in _ACTIONS:
        raise TypeError
    if (
        isinstance(verdict, Pass | Rewrite)
        and verdict.learned
        and verdict.learned.message.text != candidate.message.text
    ):
        # Findings in the old text say nothing of the new, whichever gate changed it.
        return Rewrite(verdict.reason, replace(verdict.learned, findings=None))
    return verdict
