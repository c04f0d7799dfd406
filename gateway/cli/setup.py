"""`gatehouse init` and `gatehouse doctor`."""

import shlex
import shutil
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gateway.cli.common import AsJson, ConfigFile, say, say_json, say_table
from gateway.common.errors import ConfigError

if TYPE_CHECKING:
    from gateway.setup.checks import Report


def init(
    channel: Annotated[str, typer.Argument(help="slack, discord, telegram, line, sms or none.")] = "",
    model: Annotated[str, typer.Option(help="anthropic, openai, google, local, or provider:model.")] = "",
    base_url: Annotated[str, typer.Option(help="Where the model's API is. Its key is then MODEL_API_KEY.")] = "",
    allow: Annotated[
        list[str] | None, typer.Option(help="A user id that may talk to the bot, or *. Repeat it.")
    ] = None,
    public_url: Annotated[str, typer.Option(help="How platforms reach the webhooks.")] = "",
    api_url: Annotated[str, typer.Option(help="Where the channel's API is, if not at the platform.")] = "",
    countries: Annotated[str, typer.Option(help="Where the team works, as in US,DE. For phones and ids.")] = "",
    all_names: Annotated[bool | None, typer.Option(help="Hide every name, and not only those in records.")] = None,
    no_input: Annotated[bool, typer.Option("--no-input", help="Ask nothing: use flags and the environment.")] = False,
    no_check: Annotated[bool, typer.Option("--no-check", help="Save the tokens without trying them.")] = False,
    config: ConfigFile = None,
) -> None:
    """Set up a channel, a model and what to hide: check the tokens, and add it all to gatehouse.toml and .env.

    Tokens are typed hidden, or read from their usual variables. What the two files already say is kept.
    """
    from gateway.common.logs import start_logging
    from gateway.config.files import DEFAULT_FILE
    from gateway.setup.init import NO_CHANNEL, ask_channel, set_up_channel, set_up_model
    from gateway.setup.interview import Interview
    from gateway.setup.privacy import set_up_countries, set_up_names
    from gateway.setup.questions import Questions
    from gateway.setup.saving import save

    start_logging("error")
    interview = Interview(config or DEFAULT_FILE, Questions(wanted=not no_input), _show, checking=not no_check)
    if (channel := ask_channel(interview, channel)) != NO_CHANNEL:
        set_up_channel(interview, channel, say, allow=allow or (), public_url=public_url, api_url=api_url)
    elif allow or public_url or api_url:
        raise ConfigError("--allow, --public-url and --api-url are for a channel. Name one, or leave them out.")
    set_up_model(interview, model, base_url)
    set_up_countries(interview, countries)
    set_up_names(interview, all_names)

    written = save(interview.file, list(interview.additions.values()), interview.typed)
    say(f"\nSaved {' and '.join(map(str, written))}." if written else "\nAll of that was saved already.")
    for name in interview.shadowed:
        say(f"Your shell still has the old {name}, which beats .env. Unset it.")
    # After `make init`, it is not on the PATH.
    program = sys.argv[0] if Path(sys.argv[0]).name == "gatehouse" and not shutil.which("gatehouse") else "gatehouse"
    option = f" --config {shlex.quote(str(config))}" if config else ""
    if any(report.has_problems for report in interview.reports):
        say(f"Fix the problems above. `{program} doctor{option}` checks again.")
    say(f"Start the bot with `{program} run{option}`.")


def doctor(
    json: AsJson = False,
    timeout: Annotated[float, typer.Option(min=0.1, max=3600, help="Seconds that each check may take.")] = 30,
    config: ConfigFile = None,
) -> None:
    """Check the configuration, tokens, models, MCP servers, database and files, and give a fix for each problem."""
    from gateway.setup.doctor import CONFIG, diagnose

    reports = diagnose(config, timeout)
    if json:
        for report in reports:
            for each in report.diagnoses:
                say_json({"check": report.name, **asdict(each)})
    else:
        _show(reports)
        statuses = [each.status for report in reports for each in report.diagnoses]
        say(f"\nProblems: {statuses.count('problem')}. Warnings: {statuses.count('warning')}.")
    failed = {report.name for report in reports if report.has_problems}
    raise typer.Exit(2 if CONFIG in failed else int(bool(failed)))


def _show(reports: list["Report"]) -> None:
    rows: list[tuple[str, str, str]] = []
    for report in reports:
        for each in report.diagnoses:
            rows.append((each.status, report.name, each.text))
            if each.fix:
                rows.append(("", "", f"Fix: {each.fix}"))
    if rows:
        say_table((), rows)
