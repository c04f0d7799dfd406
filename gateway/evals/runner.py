"""Runs the cases on Pydantic Evals, and decides which runs have passed."""

from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic_evals import Case, CaseLifecycle, Dataset, set_eval_attribute
from pydantic_evals.evaluators import EvaluationReason, Evaluator
from pydantic_evals.reporting import ReportCase, ReportCaseFailure

from adapters.threads import in_thread
from gateway.agent.clients import close_model
from gateway.agent.mcp.visiting import tool_servers
from gateway.agent.model_errors import error_name
from gateway.agent.models import Models
from gateway.agent.plugins.installed import load_plugins
from gateway.agent.tools.tool import Tool
from gateway.common.errors import GatehouseError
from gateway.common.logs import explained, first_cause
from gateway.config.model import Config
from gateway.domain.usage import Total
from gateway.evals.case_run import CaseRun, Resources
from gateway.evals.graders import Context, Verdict, outcome_of
from gateway.evals.judge import Judge, LLMJudge, load_judge
from gateway.evals.outcome import Outcome
from gateway.evals.report import CaseResult, Run
from gateway.evals.scratch import Scratch
from gateway.evals.task_set import Check, EvalCase
from gateway.runtime.gates import build_pipeline
from gateway.runtime.live_config import LiveConfig, Snapshot

MAX_REASON = 500


@dataclass(frozen=True, kw_only=True)
class Options:
    repeat: int = 1
    concurrency: int = 1
    seconds: float = 600
    judge: str | None = None
    servers: bool = True


async def run_cases(
    config: Config, cases: Sequence[EvalCase], options: Options, on_run: Callable[[str, Run], None]
) -> list[CaseResult]:
    voice = config.voice.model_copy(update={"echo": False})
    turns = config.turns.model_copy(update={"wait_minutes": 0})  # a case does not wait out an outage of the model
    config = config.model_copy(update={"notify": None, "voice": voice, "turns": turns})
    wanted = {judge.model for case in cases for judge in case.judges}
    judges = {name: await in_thread(load_judge, config, options.judge or name) for name in wanted}
    snapshot = await in_thread(Snapshot.of, config)
    for_redacted = await in_thread(partial(build_pipeline, config, snapshot.pipeline, trust_placeholders=True))
    plugins = await in_thread(partial(load_plugins, config, hooks=False))  # hooks are programs, which may do anything
    models = await in_thread(Models, config)
    runs = {case.name: list[tuple[str, Run]]() for case in cases}

    class RecordRuns(CaseLifecycle[EvalCase, str, None]):
        async def teardown(self, result: ReportCase[Any, Any, Any] | ReportCaseFailure[Any, Any, Any] | None) -> None:
            if result:
                runs[self.case.inputs.name].append(judged := _judged(self.case.inputs, result))
                on_run(*judged)

    dataset = Dataset[EvalCase, str, None](name="gatehouse", cases=[_as_case(case) for case in cases])
    with await in_thread(Scratch) as scratch:
        async with _closing(models, judges.values()), _servers(snapshot, scratch, options.servers) as tools:
            resources = Resources(
                snapshot=snapshot,
                redacted_snapshot=Snapshot(config, for_redacted),
                models=models,
                plugins=plugins,
                tools=tools,
                seconds=options.seconds,
            )

            async def play(case: EvalCase) -> str:
                return await _play(resources, judges, case, scratch)

            await dataset.evaluate(
                play, repeat=options.repeat, max_concurrency=options.concurrency, progress=False, lifecycle=RecordRuns
            )
    names = _distinct(done[0][0] for done in runs.values())
    return [CaseResult(name=next(names), runs=[run for _, run in done]) for done in runs.values()]


def _distinct(names: Iterable[str]) -> Iterator[str]:
    """Redaction can make two names alike, and in a baseline one would hide the other."""
    seen = Counter[str]()
    for name in names:
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name} ({seen[name]})"


@asynccontextmanager
async def _closing(models: Models, judges: Iterable[Judge]) -> AsyncIterator[None]:
    try:
        yield
    finally:
        await models.aclose()
        for judge in judges:
            await close_model(judge.model)


@asynccontextmanager
async def _servers(snapshot: Snapshot, scratch: Scratch, wanted: bool) -> AsyncIterator[Sequence[Tool]]:
    config = snapshot.config
    if not (wanted and config.mcp.servers):
        yield ()
        return
    async with scratch.store() as store, tool_servers(config, store, LiveConfig(snapshot)) as servers:
        if not (problems := [f"The MCP server {name}: {why}" for name, why in servers.problems().items()]):
            yield servers.tools()
    if problems:
        raise GatehouseError("\n".join([*problems, "Fix that, or run with --no-servers."]))


async def _play(resources: Resources, judges: Mapping[str | None, Judge], case: EvalCase, scratch: Scratch) -> str:
    try:
        async with scratch.store() as store:
            outcome = await CaseRun(resources, case.script, store).play(case.words)
    except Exception as error:
        raise GatehouseError(explained(error)) from None
    set_eval_attribute("outcome", outcome)
    set_eval_attribute("judges", judges)
    return outcome.answer


def _as_case(case: EvalCase) -> Case[EvalCase, str, None]:
    strict = [_Strict(str(index), check) for index, check in enumerate(case.checks)]
    return Case(name=case.name, inputs=case, expected_output=case.expected_output, evaluators=tuple(strict))


@dataclass(repr=False)
class _Strict(Evaluator[Any, Any, Any]):
    """Passes only on True. It reports an error by its type, since the error's text may quote private values."""

    key: str
    check: Check

    def get_default_evaluation_name(self) -> str:
        return self.key

    async def evaluate(self, ctx: Context) -> EvaluationReason:
        is_judge = isinstance(self.check.grader, LLMJudge)
        if is_judge and outcome_of(ctx).problems:
            return EvaluationReason(False, "the judge was not asked")
        try:
            said = await self.check.grader.evaluate_async(ctx)
        except Exception as error:
            return EvaluationReason(False, f"the grader failed: {error_name(first_cause(error))}")
        first = next(iter(said.values()), None) if isinstance(said, Mapping) else said
        value, reason = (first.value, first.reason) if isinstance(first, EvaluationReason) else (first, None)
        return EvaluationReason(value is True, reason)


def _unexpected_stops(case: EvalCase, outcome: Outcome) -> Iterator[str]:
    """Silence would satisfy every grader that only forbids. Unaddressed talk before the last message is allowed."""
    last = len(outcome.exchanges)
    expected = {each.grader.message or last for each in case.checks if isinstance(each.grader, Verdict)}
    for number, stop in enumerate((each.decision for each in outcome.exchanges), 1):
        if stop.gate and number not in expected and (stop.gate != "addressed" or number == last):
            how = f"{stop.action} by {stop.gate}: {stop.reason}"
            yield f"the gates stopped message {number} ({how}), and no Verdict expects that"


def _judged(case: EvalCase, result: ReportCase[Any, Any, Any] | ReportCaseFailure[Any, Any, Any]) -> tuple[str, Run]:
    if isinstance(result, ReportCaseFailure):
        why = result.error_message.partition(": ")[2]
        # Its name has not passed the redaction gate.
        return f"Case {case.number}", Run(failures=[f"the case could not be run: {why}"])
    outcome: Outcome = result.attributes["outcome"]
    failures = list(outcome.problems or _unexpected_stops(case, outcome))
    for index, check in enumerate(case.checks):
        if not ((graded := result.assertions.get(str(index))) and graded.value):
            reason = (graded.reason or "")[:MAX_REASON] if graded else "the grader gave no verdict"
            label = outcome.redacted[check.label][:MAX_REASON]
            failures.append(f"{label} ({reason})" if reason else label)
    return outcome.redacted[case.name], Run(
        failures=failures,
        answer=outcome.exchanges[-1].replied,
        verdicts=[each.decision.action for each in outcome.exchanges],
        tools=[call.tool for call in outcome.calls],
        seconds=round(result.task_duration, 3),
        spent=outcome.spent,
        judging=Total.of(*outcome.judging),
    )
