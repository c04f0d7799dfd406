"""Reads a Pydantic Evals dataset. Whatever would let a case pass without being tested is an error that names it."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, TypeAdapter, ValidationError
from pydantic_evals import evaluators
from pydantic_evals.evaluators import Evaluator, EvaluatorSpec

from gateway.common.errors import ConfigError
from gateway.evals import graders
from gateway.evals.data_files import read_data
from gateway.evals.judge import LLMJudge
from gateway.evals.script import Name, Say, Script, Text, ToolAnswer, listed

MAX_CASES = 5000
MAX_PROBLEMS = 10
GRADERS: dict[str, type[Evaluator[Any, Any, Any]]] = {
    each.__name__: each
    for each in (
        *(graders.Contains, graders.NotContains, graders.Equals, evaluators.EqualsExpected, evaluators.IsInstance),
        *(graders.Matches, graders.MaxLength, graders.Verdict, graders.ModelNeverSaw, LLMJudge),
        *(graders.ToolCalled, graders.ToolNotCalled, graders.HandedOff, graders.NotHandedOff),
        *(graders.MaxCost, evaluators.MaxDuration),
    )
}
_EXAMPLE = "cases: [{name: greets, inputs: say hello, evaluators: [{Contains: hello}]}]"
_FIXES = {
    "missing": "it is missing: add it",
    "model_type": "it should be keys with values",
    "dict_type": "it should be keys with values",
    "string_type": "it should be one text: put it in quotes",
    "too_short": "it is empty",
    "string_too_short": "it is empty",
}
_Listed = Annotated[list[Any], BeforeValidator(lambda value: [] if value is None else listed(value))]


@dataclass(frozen=True)
class Check:
    label: str
    """As it was typed, so it may hold private values."""
    grader: Evaluator[Any, Any, Any]


@dataclass(frozen=True, kw_only=True)
class EvalCase:
    number: int
    name: str
    script: Script
    expected_output: str | None
    checks: tuple[Check, ...]

    @property
    def judges(self) -> list[LLMJudge]:
        return [each.grader for each in self.checks if isinstance(each.grader, LLMJudge)]

    @property
    def words(self) -> list[str]:
        """The case's texts that a report or a judge sees, and that must therefore be redacted."""
        rubrics = (each.rubric for each in self.judges)
        labels = (each.label for each in self.checks)
        return [self.name, self.expected_output or "", *rubrics, *labels]


class _Set(BaseModel, extra="forbid"):
    schema_path: Any = Field(default=None, alias="$schema")
    name: Name | None = None
    cases: _Listed = Field(max_length=MAX_CASES)
    evaluators: _Listed = []
    report_evaluators: _Listed = []


class _Case(BaseModel, extra="forbid"):
    name: Name | None = None
    inputs: Script
    metadata: Any = None
    expected_output: Text | None = None
    evaluators: _Listed = []


_KEYS = {key for model in (_Set, _Case, Script, Say, ToolAnswer) for key in model.model_fields}


def load_cases(path: Path, channel: Callable[[str], object]) -> list[EvalCase]:
    """`channel` raises `ConfigError` for one that does not exist."""
    data = read_data(path)
    if not (isinstance(data, dict) and data.get("cases")):
        raise ConfigError(f"{path} has no cases. A task set looks like this: {_EXAMPLE}")
    with _errors_at(path):
        whole = _Set.model_validate(data)
        if whole.report_evaluators:
            raise ConfigError("report_evaluators are not supported: remove them")
        for_all = tuple(map(_check, whole.evaluators))
    cases = []
    problems = []
    for number, given in enumerate(whole.cases, 1):
        name = str(given.get("name") or "").strip() if isinstance(given, dict) else ""
        try:
            with _errors_at(f'{path}: case {number} "{name}"' if name else f"{path}: case {number}"):
                cases.append(_case(_Case.model_validate(given, context=path.parent), number, for_all))
                channel(cases[-1].script.channel)
        except ConfigError as error:
            problems.append(str(error))
    names = Counter(case.name for case in cases)
    problems += [f'{path}: {count} cases are named "{name}": rename them' for name, count in names.items() if count > 1]
    if problems:
        more = [f"and {len(problems) - MAX_PROBLEMS} more"] if len(problems) > MAX_PROBLEMS else []
        raise ConfigError("\n".join(problems[:MAX_PROBLEMS] + more))
    return cases


def _case(case: _Case, number: int, for_all: tuple[Check, ...]) -> EvalCase:
    checks = tuple(map(_check, case.evaluators))
    if case.expected_output is None:
        if any(_compares(each.grader) for each in checks):
            raise ConfigError("a grader compares with expected_output, which is missing: add it")
        # As in Pydantic Evals, a judge that is for all still has its rubric.
        for_all = tuple(each for each in for_all if not isinstance(each.grader, evaluators.EqualsExpected))
    if not checks + for_all:
        example = "{Contains: hello}" if case.expected_output is None else "EqualsExpected"
        raise ConfigError(f"it has no grader, so it cannot fail: add one, such as evaluators: [{example}]")
    name = case.name or f"Case {number}"
    checks = checks + for_all
    return EvalCase(number=number, name=name, script=case.inputs, expected_output=case.expected_output, checks=checks)


def _compares(grader: object) -> bool:
    return isinstance(grader, evaluators.EqualsExpected) or getattr(grader, "include_expected_output", False)


def _check(given: Any) -> Check:
    try:
        spec = EvaluatorSpec.model_validate(given)
    except ValidationError:
        raise ConfigError("evaluators: write each as a list item of its own, such as - Contains: hello") from None
    if (kind := GRADERS.get(spec.name)) is None:
        raise ConfigError(f"there is no grader {spec.name}: {_near(spec.name, GRADERS) or 'use ' + ', '.join(GRADERS)}")
    names = [each.name for each in fields(kind)]
    arguments = spec.kwargs or dict(zip(names, (each for each in spec.args if each is not None), strict=False))
    with _errors_at(spec.name, names):
        if spec.args not in ((), (None,)) and names in ([], ["evaluation_name"]):
            raise ConfigError("it takes no value: remove that")
        grader = _adapter(kind).validate_python(arguments)
    if own_label := getattr(grader, "evaluation_name", None):
        return Check(own_label, grader)
    shown = spec.args[0] if spec.args else spec.kwargs or None
    if shown is None or kind is graders.ModelNeverSaw:  # redaction may not recognise a part of a private value
        return Check(spec.name, grader)
    return Check(f"{spec.name}: {_label_text(shown)}", grader)


def _label_text(value: Any) -> str:
    """Without escapes, which would keep a private value from being found in it."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_label_text(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_label_text, value))}]"
    return value if isinstance(value, str) else json.dumps(value)


@cache
def _adapter(kind: type[Any]) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


@contextmanager
def _errors_at(place: object, keys: Collection[str] = frozenset(_KEYS)) -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        raise ConfigError(f"{place}: {error}") from None
    except ValidationError as error:
        errors = error.errors()
        # A misspelt key is missing too, and the spelling is the cause.
        if unknown := [each for each in errors if each["type"] in ("extra_forbidden", "unexpected_keyword_argument")]:
            first = unknown[0]
            fix = f"unknown key: {_near(str(unknown[0]['loc'][-1]), keys) or 'remove it'}"
        else:
            first = errors[0]
            fix = _FIXES.get(first["type"]) or first["msg"].removeprefix("Value error, ").replace("Input", "it")
        key = ".".join(str(each + 1 if isinstance(each, int) else each) for each in first["loc"] if each != "[key]")
        raise ConfigError(": ".join(filter(None, [str(place), key, fix]))) from None


def _near(typed: str, names: Iterable[str]) -> str:
    folded = {name.lower(): name for name in names if name != typed}
    return "".join(f"did you mean {folded[each]}?" for each in get_close_matches(typed.lower(), folded, 1, 0.75))
