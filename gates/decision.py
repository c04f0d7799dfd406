"""What the gates made of a message, in a form that holds none of its text and so can be stored and shown."""

from dataclasses import dataclass

from gates.verdict import Action


@dataclass(frozen=True, slots=True, kw_only=True)
class Step:
    gate: str
    action: Action
    reason: str
    part: str = "message"
    shadow: str = ""
    """What a rule in shadow would have done."""
    released: bool = False
    """The gate held the message, and an admin lifted that."""
    ruling: bool | None = None
    """For a rule with `about`: whether the judge said that it applies. None if the judge gave no ruling on it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Decision:
    action: Action
    gate: str = ""
    reason: str = ""
    """With `gate`: who held or dropped it, and why."""
    steps: tuple[Step, ...] = ()
    findings: tuple[str, ...] = ()
    """The type of each value that was found."""

    def then(self, later: "Decision") -> "Decision":
        """Adds the decision on something that the message brought along."""
        last = self if later.action == "pass" else later
        steps = self.steps + later.steps
        findings = self.findings + later.findings
        return Decision(action=last.action, gate=last.gate, reason=last.reason, steps=steps, findings=findings)
