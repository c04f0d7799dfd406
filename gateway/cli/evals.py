"""`gatehouse eval` and `gatehouse eval-seed`."""

import logging
import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gateway.cli.common import ConfigFile, Since, configuration, existing_store, known_channel, parse_since, say
from gateway.common.errors import ConfigError, GatehouseError

if TYPE_CHECKING:
    from gateway.evals.report import Comparison, Report, Run

STARTER = Path(__file__).parents[1] / "evals" / "starter.yaml"
SHOWN_CHARACTERS = 300


def evaluate(
    tasks: Annotated[Path, typer.Argument(help="A task set in YAML or JSON, or the word starter.")],
    min_pass_rate: Annotated[str, typer.Option(help="Below it the status is 1. Such as 0.9 or 90%.")] = "1",
    repeat: Annotated[int, typer.Option(min=1, max=100, help="Runs of each case.")] = 1,
    case: Annotated[list[str] | None, typer.Option(help="Only cases of this name; * matches anything.")] = None,
    baseline: Annotated[Path | None, typer.Option(help="An earlier --json report, to compare with.")] = None,
    fail_on_regression: Annotated[
        bool, typer.Option("--fail-on-regression", help="Status 1 if any case does worse than in the baseline.")
    ] = False,
    json: Annotated[Path | None, typer.Option(help="Write the report to this file.")] = None,
    junit: Annotated[Path | None, typer.Option(help="Write it as JUnit XML.")] = None,
    judge: Annotated[str | None, typer.Option(help="The provider:model for every LLMJudge.")] = None,
    servers: Annotated[bool, typer.Option(help="Start the MCP servers, for their tools.")] = True,
    concurrency: Annotated[int, typer.Option(min=1, max=64, help="Runs at a time; a local model takes one.")] = 4,
    timeout: Annotated[int, typer.Option(min=1, max=86_400, help="Seconds that one message may take.")] = 600,
    config: ConfigFile = None,
) -> None:
    """Replay a task set through the gates and the agent, and grade the answers. Nothing is sent to any channel."""
    required_rate = _parse_rate(min_pass_rate)
    settings = configuration(config)
    if fail_on_regression and not baseline:
        raise ConfigError("--fail-on-regression needs a --baseline to compare with.")
    tasks = STARTER if str(tasks) == "starter" and not tasks.is_file() else tasks
    _check_outputs([each for each in (json, junit) if each], keep=[tasks, settings.file])
    import anyio

    from gateway.evals import report as reports
    from gateway.evals.runner import Options, run_cases
    from gateway.evals.task_set import load_cases

    cases = load_cases(tasks, partial(known_channel, settings))
    if unknown := [name for name in case or () if not any(_is_named(each.name, [name]) for each in cases)]:
        raise ConfigError(f'{tasks} has no case named "{unknown[0]}".')
    cases = [each for each in cases if _is_named(each.name, case or ["*"])]
    before = reports.read_baseline(baseline) if baseline else None
    if settings.log_level != "debug":  # the daemon's lines would point at messages that are gone
        logging.getLogger("gateway").setLevel(logging.ERROR)
        logging.getLogger("gateway.weights").setLevel(settings.log_level.upper())
    at_a_time = 1 if settings.model.is_local else concurrency
    options = Options(repeat=repeat, concurrency=at_a_time, seconds=timeout, judge=judge, servers=servers)
    results = anyio.run(run_cases, settings, cases, options, _say_run)
    compared = reports.compare(results, before) if before else None
    report = reports.Report(
        name=tasks.stem, model=settings.model.name, min_pass_rate=required_rate, cases=results, baseline=compared
    )
    _say_summary(report)
    if json:
        _write(json, report.model_dump_json(indent=2) + "\n")
    if junit:
        _write(junit, reports.junit(report))
    if fail_on_regression and compared and len(compared.new) == len(results):
        raise ConfigError(f"{baseline} has none of these cases, so nothing could regress. Save a new one with --json.")
    raise typer.Exit(report.pass_rate < required_rate or bool(fail_on_regression and compared and compared.regressed))


def eval_seed(
    out: Annotated[Path | None, typer.Argument(help="A new YAML file. Default: print the cases.")] = None,
    marked: Annotated[bool, typer.Option("--marked", help="Only answers that have a thumbs-down.")] = False,
    since: Since = "",
    channel: Annotated[str, typer.Option(help="Only on this channel.")] = "",
    chat: Annotated[str, typer.Option(help="Only in the chat with this id.")] = "",
    limit: Annotated[int, typer.Option(min=1, max=5000, help="The most cases, marked and newest first.")] = 50,
    turns: Annotated[int, typer.Option(min=1, max=200, help="The most messages in a case.")] = 5,
    starter: Annotated[bool, typer.Option("--starter", help="Give the starter set instead.")] = False,
    config: ConfigFile = None,
) -> None:
    """Turn stored, redacted conversations into a task set."""
    if out and out.exists():
        raise ConfigError(f"{out} exists, and may hold your edits. Name a new file.")
    if out and out.suffix.lower() == ".json":
        raise ConfigError("The cases are written as YAML. Name a file that ends in .yaml.")
    if starter:
        text = STARTER.read_text(encoding="utf-8")
    else:
        from gateway.evals.seed import as_yaml, seed_cases
        from gateway.store.verdicts import Filter

        channel = channel and known_channel(configuration(config), channel)
        wanted = Filter(channel=channel, chat_id=chat.strip(), since=parse_since(since))
        with existing_store(config) as store:
            cases = seed_cases(store, wanted, only_marked=marked, limit=limit, turns=turns)
        if not cases:
            raise GatehouseError(f"No stored {'answer with a thumbs-down' if marked else 'conversation'} matches.")
        text = as_yaml(cases)
    if out:
        _write(out, text)
        say(f"Wrote {out}. Read it, then run: gatehouse eval {out}")
    else:
        say(text.rstrip("\n"))


def _parse_rate(typed: str) -> float:
    number = typed.strip().removesuffix("%")
    try:
        # With an exponent, since dividing 57.1 by 100 would not give the same float as 0.571.
        if 0 <= (rate := float(number if number == typed.strip() else f"{number.strip()}e-2")) <= 1:
            return rate
    except ValueError:
        pass
    raise ConfigError("Write --min-pass-rate from 0 to 1, as in 0.9, or as a percentage, as in 90%.")


def _is_named(name: str, patterns: Iterable[str]) -> bool:
    return any(name == each or fnmatchcase(name.casefold(), each.casefold()) for each in patterns)


def _check_outputs(paths: list[Path], keep: list[Path | None]) -> None:
    """Checks the reports' paths before the run, which may take long and cost money."""
    taken = [each.resolve() for each in keep if each]
    for path in paths:
        if path.resolve() in taken:
            raise ConfigError(f"The report would overwrite {path}. Name another file.")
        taken.append(path.resolve())
        nearest = next(each for each in (path, *path.absolute().parents) if each.exists())
        if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
            raise ConfigError(f"The report cannot be written to {path}. Name a file in a folder that you may write to.")


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def _say_run(name: str, run: "Run") -> None:
    say(f"{'FAIL' if run.failures else 'pass'}  {_one_line(name)}")
    if run.failures:
        for line in (*run.failures, f"The answer: {run.answer[:SHOWN_CHARACTERS] or '(none)'}"):
            say(f"        {_one_line(line)}")


def _say_summary(report: "Report") -> None:
    if report.baseline:
        _say_comparison(report.baseline)
    verdict = "below" if report.pass_rate < report.min_pass_rate else "which meets"
    say(
        f"\nPassed {report.passed} of {len(report.runs)}: {report.pass_rate:.1%}, {verdict} {report.min_pass_rate:.1%}."
    )
    judging = f" Judging: {report.judging.in_words}." if report.judging.requests else ""
    say(f"Cost: {report.spent.in_words}.{judging}")


def _say_comparison(compared: "Comparison") -> None:
    say(f"\nAgainst the baseline: {len(compared.regressed)} regressed, {len(compared.improved)} improved.")
    for heading, changes in (("regressed", compared.regressed), ("improved", compared.improved)):
        for each in changes:
            say(f"  {heading}: {_one_line(each.name)}, from {each.was:.0%} to {each.now:.0%}")
    for heading, names in (("new", compared.new), ("not run", compared.not_run)):
        if names:
            say(f"  {heading}: {_one_line(', '.join(names))}")


def _one_line(text: str) -> str:
    return " ".join(text.split())
