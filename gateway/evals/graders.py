"""The graders that a task set may name. A reason is reported, so it quotes only what is stored: redacted text."""

import html
import json
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any, Literal

import re2
from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field
from pydantic_evals import evaluators
from pydantic_evals.evaluators import EvaluationReason, Evaluator, EvaluatorContext

from gates.redaction.placeholders import restore
from gates.verdict import Action
from gateway.agent.team.settings import AgentName
from gateway.agent.tools.settings import named_by
from gateway.evals.outcome import Outcome
from gateway.evals.script import Text, Word, listed

Context = EvaluatorContext[Any, Any, Any]
# Not empty, since every answer contains the empty text.
NonEmpty = Annotated[Text, Field(min_length=1)]
_LOWER = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
_STRICT = ConfigDict(extra="forbid", allow_inf_nan=False)


def outcome_of(ctx: Context) -> Outcome:
    outcome: Outcome = ctx.attributes["outcome"]
    return outcome


def _compiled(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    return re2.compile(pattern, options)


def _valid_pattern(pattern: str) -> str:
    try:
        _compiled(pattern)
    except re2.error:
        raise ValueError("not an RE2 pattern: check its brackets, and use no look-around or back-reference") from None
    return pattern


@dataclass(repr=False)
class Grader(Evaluator[Any, Any, Any]):
    __pydantic_config__ = _STRICT

    def evaluate(self, ctx: Context) -> Any:
        passed, otherwise = self.check(outcome_of(ctx))
        return EvaluationReason(passed, None if passed else otherwise)

    def check(self, outcome: Outcome) -> tuple[bool, str]:
        """Whether it passes, and what to say if not."""
        raise NotImplementedError


@dataclass(repr=False)
class Contains(evaluators.Contains):
    __pydantic_config__ = _STRICT
    value: NonEmpty

    def evaluate(self, ctx: Context) -> EvaluationReason:
        return EvaluationReason(super().evaluate(ctx).value)  # the library's reason quotes the answer


@dataclass(repr=False)
class NotContains(Contains):
    def evaluate(self, ctx: Context) -> EvaluationReason:
        return EvaluationReason(not super().evaluate(ctx).value)


@dataclass(repr=False)
class Equals(evaluators.Equals):
    __pydantic_config__ = _STRICT
    value: Text


@dataclass(repr=False)
class Matches(Grader):
    pattern: Annotated[NonEmpty, AfterValidator(_valid_pattern)]

    def check(self, outcome: Outcome) -> tuple[bool, str]:
        return bool(_compiled(self.pattern).search(outcome.answer)), ""


@dataclass(repr=False)
class MaxLength(Grader):
    characters: Annotated[int, Field(ge=0)]

    def check(self, outcome: Outcome) -> tuple[bool, str]:
        return len(outcome.answer) <= self.characters, f"it has {len(outcome.answer):,} characters"


@dataclass(repr=False)
class Verdict(Grader):
    action: Annotated[Action, _LOWER]
    gate: Word = ""
    findings: Annotated[frozenset[Annotated[Word, AfterValidator(str.upper)]], BeforeValidator(listed)] = frozenset()
    message: Annotated[int, Field(ge=1)] | None = None

    def check(self, outcome: Outcome) -> tuple[bool, str]:
        if (number := self.message or len(outcome.exchanges)) > len(outcome.exchanges):
            return False, f"there is no message {number}"
        found = outcome.exchanges[number - 1].decision
        gates = [found.gate] if found.gate else [step.gate for step in found.steps if step.action == found.action]
        passed = found.action == self.action and self.gate in ("", *gates) and self.findings <= set(found.findings)
        by = "" if found.action == "pass" else f" by {', '.join(dict.fromkeys(gates))}"
        return passed, f"it was {found.action}{by}, with {', '.join(sorted(set(found.findings))) or 'nothing'} found"


@dataclass(repr=False)
class ModelNeverSaw(Grader):
    value: NonEmpty

    def check(self, outcome: Outcome) -> tuple[bool, str]:
        read = f"{outcome.read}\n{html.unescape(outcome.read)}"  # a model reads through a tag's escapes
        return self.value.casefold() not in read.casefold(), "the gates let it through"


@dataclass(repr=False)
class ToolCalled(Grader):
    name: Annotated[NonEmpty, _LOWER]
    arguments: dict[str, Any] | None = None
    times: Annotated[int, Field(ge=0)] | None = None
    asked: bool | None = None

    def check(self, outcome: Outcome) -> tuple[bool, str]:
        pattern = frozenset([self.name])
        # Otherwise ToolNotCalled would pass for a misspelt name.
        if not any(named_by(pattern, name) for name in outcome.tools):
            return False, "there is no such tool; see: gatehouse tools"
        count = sum(
            named_by(pattern, call.tool)
            and self.asked in (None, call.code is not None)
            and all(_same(call.arguments.get(key), each, outcome) for key, each in (self.arguments or {}).items())
            for call in outcome.calls
        )
        made = "; ".join(f"{call.tool} {json.dumps(call.arguments, ensure_ascii=False)}" for call in outcome.calls)
        return count > 0 if self.times is None else count == self.times, f"the calls were: {made or 'none'}"


@dataclass(repr=False)
class ToolNotCalled(Grader):
    name: Annotated[NonEmpty, _LOWER]

    def check(self, outcome: Outcome) -> tuple[bool, str]:
        return ToolCalled(self.name, times=0).check(outcome)


@dataclass(repr=False)
class HandedOff(Grader):
    to: AgentName | None = None
    by: AgentName | None = None
    intent: Annotated[Literal["handoff", "feedback", "escalate", "task"], _LOWER] = "handoff"

    def check(self, outcome: Outcome) -> tuple[bool, str]:
        passed = any(
            task.kind == self.intent and self.to in (None, task.to_agent) and self.by in (None, task.from_agent)
            for task in outcome.tasks
            if not task.forced
        )
        return passed, _describe_handoffs(outcome)


@dataclass(repr=False)
class NotHandedOff(Grader):
    def check(self, outcome: Outcome) -> tuple[bool, str]:
        return not outcome.tasks, _describe_handoffs(outcome)


@dataclass(repr=False)
class MaxCost(Grader):
    usd: Annotated[Decimal, Field(ge=0)]

    def check(self, outcome: Outcome) -> tuple[bool, str]:
        if outcome.spent.unpriced or outcome.spent.usd is None:
            return False, "the model is unpriced: give it a price in the configuration"
        return outcome.spent.usd <= self.usd, f"it cost {outcome.spent}"


def _same(given: Any, wanted: Any, outcome: Outcome) -> bool:
    """A case may name a private value, or its placeholder."""
    given, wanted = (each if isinstance(each, str) else json.dumps(each, sort_keys=True) for each in (given, wanted))
    return wanted in (given, restore(given, outcome.values))


def _describe_handoffs(outcome: Outcome) -> str:
    steps = (
        f"{'forced ' if task.forced else ''}{task.kind} from {task.from_agent} to {task.to_agent or 'a person'}"
        for task in outcome.tasks
    )
    return f"there was {', '.join(steps) or 'none'}"
