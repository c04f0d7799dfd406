"""The results of a task set, as JSON and JUnit, and how they differ from a baseline. All their text is redacted."""

import re
from pathlib import Path
from xml.etree import ElementTree

from pydantic import BaseModel, Field, ValidationError, computed_field

from gateway.common.errors import ConfigError
from gateway.domain.usage import Total
from gateway.evals.data_files import read_data
from gateway.evals.script import Name

_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class _Priced(BaseModel):
    spent: Total = Field(default=Total(), exclude=True)
    judging: Total = Field(default=Total(), exclude=True)

    @computed_field
    def cost_usd(self) -> float | None:
        return _usd(self.spent)

    @computed_field
    def judge_cost_usd(self) -> float | None:
        return _usd(self.judging)


class Run(_Priced):
    failures: list[str]
    answer: str = ""
    verdicts: list[str] = []
    tools: list[str] = []
    seconds: float = 0

    @computed_field
    def passed(self) -> bool:
        return not self.failures


class CaseResult(BaseModel):
    name: str
    runs: list[Run]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def pass_rate(self) -> float:
        return _passed(self.runs) / len(self.runs)


class Change(BaseModel):
    name: str
    was: float
    now: float


class Comparison(BaseModel):
    regressed: list[Change]
    improved: list[Change]
    new: list[str]
    not_run: list[str]


class Report(_Priced):
    name: str
    model: str
    min_pass_rate: float
    cases: list[CaseResult]
    baseline: Comparison | None = None

    def model_post_init(self, _: object) -> None:
        self.spent = sum((run.spent for run in self.runs), Total())
        self.judging = sum((run.judging for run in self.runs), Total())

    @property
    def runs(self) -> list[Run]:
        return [run for case in self.cases for run in case.runs]

    @property
    def passed(self) -> int:
        return _passed(self.runs)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def pass_rate(self) -> float:
        return self.passed / len(self.runs)


class _SavedCase(BaseModel):
    name: Name
    pass_rate: float = Field(ge=0, le=1)


class _Saved(BaseModel):
    cases: list[_SavedCase] = Field(min_length=1)


def read_baseline(path: Path) -> dict[str, float]:
    """Each case's pass rate."""
    try:
        return {case.name: case.pass_rate for case in _Saved.model_validate(read_data(path)).cases}
    except ValidationError as error:
        key = ".".join(str(each + 1 if isinstance(each, int) else each) for each in error.errors()[0]["loc"])
        problem = f"{path} is not a report: {key or 'all of it'} is missing or wrong"
        raise ConfigError(f"{problem}. Save a baseline with: gatehouse eval TASKS --json FILE") from None


def compare(cases: list[CaseResult], baseline: dict[str, float]) -> Comparison:
    now = {case.name: case.pass_rate for case in cases}
    both = [Change(name=name, was=baseline[name], now=rate) for name, rate in now.items() if name in baseline]
    return Comparison(
        regressed=[each for each in both if each.now < each.was],
        improved=[each for each in both if each.now > each.was],
        new=[name for name in now if name not in baseline],
        not_run=[name for name in baseline if name not in now],
    )


def junit(report: Report) -> str:
    counts = {"tests": str(len(report.runs)), "failures": str(len(report.runs) - report.passed), "errors": "0"}
    counts["time"] = f"{sum(run.seconds for run in report.runs):.3f}"
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name=report.name)
    for case in report.cases:
        for number, run in enumerate(case.runs, 1):
            name = f"{case.name} [{number}/{len(case.runs)}]" if len(case.runs) > 1 else case.name
            test = ElementTree.SubElement(suite, "testcase", classname=report.name, name=name, time=str(run.seconds))
            if run.failures:
                ElementTree.SubElement(test, "failure", message=run.failures[0]).text = "\n".join(run.failures)
            ElementTree.SubElement(test, "system-out").text = run.answer
    ElementTree.indent(root)
    body = _NOT_XML.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{body}\n'


def _passed(runs: list[Run]) -> int:
    return sum(not run.failures for run in runs)


def _usd(spent: Total) -> float | None:
    return None if spent.unpriced or spent.usd is None else float(spent.usd)
