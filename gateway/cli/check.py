"""`gatehouse check`: what the gates would do. It stores no text, and calls no model but a rule's judge."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gateway.cli.check_file import file_as_json, show_file
from gateway.cli.common import ConfigFile, configuration, input_lines, known_channel, say, say_aside, say_json
from gateway.cli.views import say_steps
from gateway.common.errors import ConfigError

if TYPE_CHECKING:
    from gates.pipeline import Pipeline
    from gates.sample import Sample
    from gates.sources import Direction
    from gateway.config.model import Config


def check(
    text: Annotated[str | None, typer.Argument(help="A message.")] = None,
    jsonl: Annotated[str | None, typer.Option(help="A file of messages, a JSON object a line; - is stdin.")] = None,
    file: Annotated[Path | None, typer.Option(help="A document, table or picture, as if it were attached.")] = None,
    rules: Annotated[bool, typer.Option("--rules", help="Verify the rules and their examples.")] = False,
    channel: Annotated[str, typer.Option(help="Where the message is written.")] = "web",
    chat: Annotated[str, typer.Option(help="The id of a group in which it is written. Default: a DM.")] = "",
    user: Annotated[str, typer.Option(help="The sender's id. Without it, access and rate are skipped.")] = "",
    voice: Annotated[bool, typer.Option("--voice", help="Treat the text as a transcript.")] = False,
    on: Annotated[Literal["message", "reply", "tool_result"], typer.Option(help="What the text is.")] = "message",
    config: ConfigFile = None,
) -> None:
    """Show what the gates would do to a message."""
    if [text is not None, jsonl is not None, file is not None, rules].count(True) != 1:
        raise ConfigError(
            'Give one of: a text, as in gatehouse check "mail amy@example.com"; --file PATH; --jsonl FILE; --rules.'
        )
    if file is not None and on != "message":
        raise ConfigError("--file is checked as a message's attachment, so leave --on out.")
    settings = configuration(config)
    from gates.sample import Sample
    from gateway.cli.judging import tried, verify_judged_examples
    from gateway.runtime.gates import build_pipeline

    pipeline = build_pipeline(settings)
    if rules:
        verify_judged_examples(settings, pipeline)
        examples = sum(len(rule.examples) for rule in settings.gates.rules)
        say(f"Rules: {len(settings.gates.rules)}, all valid. Examples: {examples}, all hold.")
    elif jsonl is not None:
        _check_lines(settings, pipeline, jsonl, on)
    else:
        sample = Sample.model_construct(
            text=text or "",
            channel=known_channel(settings, channel),
            chat_id=chat,
            user_id=user,
            direct=not chat,
            voice=voice,
        )
        if file is not None:
            show_file(settings, pipeline, sample, file)
            return
        trial = tried(settings, pipeline, sample, on)
        say_steps(trial.decision.steps)
        reader = "The chat" if on == "reply" else "The model"
        if trial.text is None:
            say(f"\n{reader} would read nothing: {trial.decision.action} by {trial.decision.gate}.")
        else:
            say(f"\n{reader} would read:\n{trial.text}")


def _check_lines(settings: "Config", pipeline: "Pipeline", name: str, on: "Direction") -> None:
    from gateway.cli.judging import tried

    failed = False
    for sample in _samples(name):
        if isinstance(sample, str):
            failed = True
            say_json({"error": sample})
            say_aside(f"gatehouse: {sample}")
            continue
        if isinstance(sample, tuple):
            say_json(line := file_as_json(settings, pipeline, *sample))
            failed |= "error" in line
            continue
        trial = tried(settings, pipeline, sample, on)
        findings = [{"type": each.type, "start": each.start, "end": each.end} for each in trial.findings]
        why = {"gate": trial.decision.gate or None, "reason": trial.decision.reason or None}
        say_json({"action": trial.decision.action, "text": trial.text, **why, "findings": findings})
    raise typer.Exit(failed)


def _samples(name: str) -> Iterator["Sample | tuple[Sample, Path] | str"]:
    """Each line's message, with its file if it has one, or what is wrong with it. Blank lines are skipped."""
    import json

    from pydantic import ValidationError

    from gates.sample import Sample

    for number, line in input_lines(name):
        try:
            match json.loads(line):
                case {"file": str(path), **others} if others.get("text") is None:
                    yield Sample.model_validate(others | {"text": ""}), Path(path)
                case given:
                    yield Sample.model_validate(given)
        except ValidationError as error:
            first = error.errors()[0]
            problem = f"{first['loc'][0]}: {first['msg']}" if first["loc"] else "not an object"
            yield f'line {number}: {problem}; write it like {{"text": "..."}}'
        except (ValueError, RecursionError):
            yield f'line {number}: not JSON; write one object a line, such as {{"text": "..."}}'
