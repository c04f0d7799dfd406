"""`gatehouse doctor`: chooses the checks that a configuration needs, and runs them."""

from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from adapters.guide import Diagnosis, ok, problem, warning
from adapters.threads import in_thread
from gateway.agent.team.instructions import contradictions
from gateway.agent.tools.tool import Tool
from gateway.common.errors import ConfigError
from gateway.common.logs import start_logging
from gateway.config.files import dotenv_files
from gateway.config.load import Traced, trace_config
from gateway.config.model import Config
from gateway.config.show import files_with_secrets
from gateway.setup.checks import Check, Report, channel_check, run_checks, split
from gateway.setup.disk import examine_database, examine_modes, examine_weights
from gateway.weights.needed import needed_models

CONFIG = "config"
_WEIGHTS_FOR = {"chat": "model", "speech": "voice"}


def diagnose(file: Path | None, seconds: float) -> list[Report]:
    start_logging("error")  # what the parts would warn of is in the reports
    try:
        traced = trace_config(file)
    except ConfigError as error:
        modes = Check("files", partial(examine_modes, dotenv_files(file), None))
        return [Report(CONFIG, list(_mistakes(error))), *run_checks([modes], seconds)]
    mcp_tools: dict[str, Sequence[Tool]] = {}
    with ExitStack() as stack:
        reports = run_checks(list(_checks(traced, stack, mcp_tools)), seconds)
    if mcp_tools and not any(each.has_problems for each in reports if each.name == "model"):
        from gateway.setup.models import mcp_schema_checks

        for tried in run_checks(list(mcp_schema_checks(traced.config, mcp_tools)), seconds):
            next(each for each in reports if each.name == tried.name).diagnoses += tried.diagnoses
    return reports


def _checks(traced: Traced, stack: ExitStack, mcp_tools: dict[str, Sequence[Tool]]) -> Iterator[Check]:
    from gateway.setup.models import hosted_model_checks

    config = traced.config
    yield Check(CONFIG, partial(_examine_config, config))
    for name, settings in config.platforms.items():
        yield channel_check(name, settings, config.http)
    yield from hosted_model_checks(config)
    for model in needed_models(config):
        yield Check(_WEIGHTS_FOR.get(model.kind, model.kind), partial(examine_weights, model))
    if config.mcp.servers:
        from gateway.setup.servers import server_checks

        yield from server_checks(config, stack, mcp_tools)
    yield Check("database", partial(examine_database, config))
    secret_files = [*dotenv_files(config.file), *files_with_secrets(traced)]
    yield Check("files", partial(examine_modes, secret_files, config.data_folder))


async def _examine_config(config: Config) -> AsyncIterator[Diagnosis]:
    for each in contradictions(config):
        yield replace(split(each, "Correct the agent's instructions."), status="warning")
    if any(rule.examples for rule in config.gates.rules):
        if any(each.kind == "names" and not each.is_ready() for each in needed_models(config)):
            yield warning("the rules' examples were not tried without the names model", "Run `gatehouse models pull`.")
        elif mistakes := await in_thread(_failed_examples, config):
            for mistake in mistakes:
                yield mistake
            return
    what = f"{config.file} is valid" if config.file else "there is no gatehouse.toml here, so the defaults apply"
    yield ok(f"{what}; rules: {len(config.gates.rules)}; channels: {', '.join(config.platforms) or 'none'}")


def _failed_examples(config: Config) -> list[Diagnosis]:
    from gateway.runtime.gates import build_pipeline

    try:
        build_pipeline(config)
    except ConfigError as error:
        return list(_mistakes(error))
    return []


def _mistakes(error: ConfigError) -> Iterator[Diagnosis]:
    """Each line has its own advice, in too many shapes to take apart."""
    return (problem(line, "Correct that, and run `gatehouse doctor` again.") for line in str(error).splitlines())
