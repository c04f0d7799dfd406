"""Rules with `about`. The gates only note which of them are due. A judge is asked once the text has been redacted."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from gates.decision import Decision, Step
from gates.redaction.gate import RedactionGate
from gates.redaction.marked import Marked, counting
from gates.rules.gate import RuleGate
from gates.verdict import Action, Candidate, Drop, Hold, Pass, Rewrite, action_of

JUDGE = "judge"
"""The name of the gate that holds a text when the judge gives no answer."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Unjudged(Marked):
    """A text that has passed every other gate, and must not go on before `apply_ruling`."""

    candidate: Candidate = field(repr=False)
    gates: tuple[RuleGate, ...]


@dataclass(frozen=True)
class Topic:
    """A rule as the judge is told it."""

    name: str
    about: str
    examples: tuple[tuple[str, bool], ...] = ()


@dataclass(frozen=True)
class Question:
    """Which of these topics is this redacted text about?"""

    text: str = field(repr=False)
    kind: str
    topics: tuple[Topic, ...]


@dataclass(frozen=True)
class NoRuling:
    why: str
    """It follows the words "the judge", as in "was late". It is stored, so it holds none of the judge's own words."""


Ruling = Collection[str] | NoRuling
"""The names of the rules that apply to a text."""


@dataclass(frozen=True)
class Judged:
    decision: Decision
    """Only what the judged rules add."""
    stop: Hold | Drop | None
    candidate: Candidate
    text: Marked


def topic_of(gate: RuleGate) -> Topic:
    return Topic(gate.rule.name, gate.rule.about or "", tuple(gate.guiding_examples.values()))


def question_about(text: Unjudged) -> Question:
    """The placeholders are numbered afresh, so nothing needs to be stored before the judge is asked."""
    return Question(text.fill(counting()), text.candidate.part, tuple(map(topic_of, text.gates)))


def apply_ruling(text: Unjudged, ruling: Ruling) -> Judged:
    """A rewrite searches the text again, so call it from a worker thread."""
    candidate = text.candidate
    marked = Marked(text.text, text.findings, text.types, text.spared)
    if isinstance(ruling, NoRuling):
        return _without_ruling(text, marked, f"the judge {ruling.why}")
    steps: list[Step] = []
    for gate in text.gates:
        applies = gate.rule.name in ruling
        verdict = gate.act(candidate) if applies else Pass("no match, by the judge")
        shadow = verdict.shadow if isinstance(verdict, Pass) else ""
        action = action_of(verdict)
        steps.append(
            Step(
                gate=gate.name, action=action, reason=verdict.reason, part=candidate.part, shadow=shadow, ruling=applies
            )
        )
        if isinstance(verdict, Hold | Drop):
            decision = Decision(action=action, gate=gate.name, reason=verdict.reason, steps=tuple(steps))
            return Judged(decision, verdict, candidate, marked)
        candidate = verdict.learned or candidate
        if isinstance(verdict, Rewrite):
            marked = _searched_again(gate.redaction, candidate, marked)
    overall: Action = "rewrite" if any(step.action == "rewrite" for step in steps) else "pass"
    return Judged(Decision(action=overall, steps=tuple(steps)), None, candidate, marked)


def earlier_rulings(decision: Decision, part: str) -> Mapping[str, bool]:
    """What the judge said of each rule that it was asked about, by the rule's gate, as a stored verdict shows it."""
    steps = [step for step in decision.steps if step.part == part]
    # The judge is not asked again about a rule whose hold an admin has lifted, so that step has no ruling of its own.
    lifted = {step.gate: True for step in steps if step.released}
    return lifted | {step.gate: step.ruling for step in steps if step.ruling is not None}


def _without_ruling(text: Unjudged, marked: Marked, reason: str) -> Judged:
    """An admin who releases the text has judged it, so a judge that is still down does not hold it a second time."""
    candidate = text.candidate
    step = Step(gate=JUDGE, action="hold", reason=reason, part=candidate.part)
    if all(gate.rule.shadow for gate in text.gates):
        step = replace(step, action="pass", reason=f"in shadow: {reason}", shadow="hold")
    elif JUDGE in candidate.facts.waived:
        step = replace(step, action="pass", reason=f"released by an admin after a hold: {reason}", released=True)
    else:
        return Judged(
            Decision(action="hold", gate=JUDGE, reason=reason, steps=(step,)), Hold(reason), candidate, marked
        )
    return Judged(Decision(action="pass", steps=(step,)), None, candidate, marked)


def _searched_again(redaction: RedactionGate, rewritten: Candidate, before: Marked) -> Marked:
    """What was hidden in the old text, perhaps because another part gave it away, stays hidden in the new."""
    after = redaction.marked(replace(rewritten, findings=None))
    return redaction.sharing([after, before], rewritten.message.address.channel)[0]
