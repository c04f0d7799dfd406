"""Runs the cases on Pydantic Evals, and decides which runs have passed."""

import shutil
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import anyio
from pydantic_ai.models import Model
from pydantic_evals import Case, CaseLifecycle, Dataset, set_eval_attribute
from pydantic_evals.evaluators import EvaluationReason, Evaluator
from pydantic_evals.reporting import ReportCase, ReportCaseFailure

from adapters.threads import in_thread
from gateway.agent.asking import named
from gateway.agent.models import Models
from gateway.config.model import Config
from gateway.errors import GatehouseError
from gateway.evals.graders import Context, Verdict, outcome_of
from gateway.evals.judge import LLMJudge, judge_model
from gateway.evals.outcome import Outcome
from gateway.evals.report import CaseResult, Run
from gateway.evals.stage import Company, Stage
from gateway.evals.task_set import Check, EvalCase
from gateway.logs import explained, first_cause
from gateway.mcp.servers import McpServers
from gateway.mcp.settings import McpSettings
from gateway.plugins.hooks import Hooks
from gateway.plugins.installed import load_plugins
from gateway.policy import Policy
from gateway.store.database import Store
from gateway.tools.tool import Tool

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
    config = config.model_copy(update={"notify": None, "voice": config.voice.model_copy(update={"echo": False})})
    wanted = {judge.model for case in cases for judge in case.judges}
    judges = {name: await in_thread(judge_model, config, options.judge or name) for name in wanted}
    policy, plugins = await in_thread(Policy, config), await in_thread(load_plugins, config)
    plugins.hooks = Hooks([], {})  # they are programs, which may do anything
    models, runs = await in_thread(Models, config), {case.name: list[tuple[str, Run]]() for case in cases}

    class Noting(CaseLifecycle[EvalCase, str, None]):
        async def teardown(self, result: ReportCase[Any, Any, Any] | ReportCaseFailure[Any, Any, Any] | None) -> None:
            if result:
                runs[self.case.inputs.name].append(judged := _judged(self.case.inputs, result))
                on_run(*judged)

    dataset = Dataset[EvalCase, str, None](name="gatehouse", cases=[_as_case(case) for case in cases])
    with TemporaryDirectory(prefix="gatehouse-eval-") as scratch:
        empty = Path(scratch, "empty")
        with await in_thread(Store, empty):
            pass
        async with _servers(config, Path(scratch, "servers"), options.servers) as tools:
            company = Company(policy=policy, models=models, plugins=plugins, tools=tools, seconds=options.seconds)

            async def play(case: EvalCase) -> str:
                return await _play(company, judges, case, empty)

            await dataset.evaluate(
                play, repeat=options.repeat, max_concurrency=options.concurrency, progress=False, lifecycle=Noting
            )
    return [CaseResult(name=done[0][0], runs=[run for _, run in done]) for done in runs.values()]


@asynccontextmanager
async def _servers(config: Config, folder: Path, wanted: bool) -> AsyncIterator[Sequence[Tool]]:
    # A second copy of a channel server could take messages that are meant for the daemon.
    chosen = {name: each for name, each in config.mcp.servers.items() if wanted and not (each.channel or each.allow)}
    if not chosen:
        yield ()
        return
    with await in_thread(Store, folder) as store:
        servers = McpServers(McpSettings(servers=chosen), folder=config.folder, store=store)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(servers.run)
            await servers.settled()
            if not (problems := [f"The MCP server {name}: {why}" for name, why in servers.problems().items()]):
                yield servers.tools()
            tasks.cancel_scope.cancel()
    if problems:
        raise GatehouseError("\n".join([*problems, "Mend that, or run with --no-servers."]))


async def _play(company: Company, judges: Mapping[str | None, Model], case: EvalCase, empty: Path) -> str:
    """On a copy of an empty database, which is far quicker to make than a new one."""
    folder = Path(await in_thread(lambda: shutil.copytree(empty, mkdtemp(dir=empty.parent), dirs_exist_ok=True)))
    try:
        with await in_thread(Store, folder) as store:
            outcome = await Stage(company, case.script, store).play(case.words)
    except Exception as error:
        raise GatehouseError(explained(error)) from None
    await in_thread(shutil.rmtree, folder)
    set_eval_attribute("outcome", outcome)
    set_eval_attribute("judges", judges)
    return outcome.answer


def _as_case(case: EvalCase) -> Case[EvalCase, str, None]:
    strict = [_Strict(str(index), check) for index, check in enumerate(case.checks)]
    return Case(name=case.name, inputs=case, expected_output=case.expected_output, evaluators=tuple(strict))


@dataclass(repr=False)
class _Strict(Evaluator[Any, Any, Any]):
    """Only a plain yes is a pass. An error is worded here, since its own text may quote anything."""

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
            return EvaluationReason(False, f"the grader failed: {named(first_cause(error))}")
        first = next(iter(said.values()), None) if isinstance(said, Mapping) else said
        value, reason = (first.value, first.reason) if isinstance(first, EvaluationReason) else (first, None)
        return EvaluationReason(value is True, reason)


def _judged(case: EvalCase, result: ReportCase[Any, Any, Any] | ReportCaseFailure[Any, Any, Any]) -> tuple[str, Run]:
    if isinstance(result, ReportCaseFailure):
        return case.name, Run(failures=[f"the case could not be run: {result.error_message.partition(': ')[2]}"])
    outcome: Outcome = result.attributes["outcome"]
    failures, last = list(outcome.problems), outcome.exchanges[-1].decision
    # Silence would satisfy every grader that only forbids something.
    if last.gate and not failures and not any(isinstance(each.grader, Verdict) for each in case.checks):
        failures.append(
            f"the gates stopped it ({last.action} by {last.gate}: {last.reason}), and no Verdict expects that"
        )
    for index, check in enumerate(case.checks):
        if not ((graded := result.assertions.get(str(index))) and graded.value):
            reason = (graded.reason or "")[:MAX_REASON] if graded else "the grader gave no verdict"
            failures.append(outcome.hidden[check.label][:MAX_REASON] + f" ({reason})" * bool(reason))
    return outcome.hidden[case.name], Run(
        failures=failures,
        answer=outcome.exchanges[-1].replied,
        verdicts=[each.decision.action for each in outcome.exchanges],
        tools=[call.tool for call in outcome.calls],
        seconds=round(result.task_duration, 3),
        spent=outcome.spent,
    )
