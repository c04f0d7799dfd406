"""`gatehouse check --file`: what the model would read of an attachment."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from gateway.cli.common import say
from gateway.cli.views import say_steps
from gateway.common.errors import ConfigError

if TYPE_CHECKING:
    from gates.pipeline import Pipeline
    from gates.sample import Sample
    from gateway.admin.file_trial import FileTrial
    from gateway.config.model import Config


def show_file(config: "Config", pipeline: "Pipeline", sample: "Sample", path: Path) -> None:
    if isinstance(trial := _tried(config, pipeline, sample, path), str):
        say(f"The sender would be told: {trial}")
        raise typer.Exit(1)
    say_steps(trial.decision.steps)
    if trial.text is None:
        say(f"\nThe model would read nothing: {trial.decision.action} by {trial.decision.gate}.")
        return
    say(f"\nThe model would read:\n{trial.text}")
    for kept in trial.kept:
        if kept.kind == "document":
            say(f"\nWith read_attachment it would read:\n{kept.text}")
        elif kept.content:
            say(f"\nIt would also see the picture, {'masked' if kept.kind == 'masked_picture' else 'unredacted'}.")
    for notice in trial.notices:
        say(f"\nIt and the sender would be told: {notice}")


def file_as_json(config: "Config", pipeline: "Pipeline", sample: "Sample", path: Path) -> dict[str, Any]:
    """`text` is all that the model would read of a long document, and not only the beginning that it gets at once."""
    try:
        trial = _tried(config, pipeline, sample, path)
    except ConfigError as error:
        return {"error": str(error)}
    if isinstance(trial, str):
        return {"error": trial}
    documents = [each.text for each in trial.kept if each.kind == "document"]
    text = trial.text and "\n".join([trial.text, *documents])
    why = {"gate": trial.decision.gate or None, "reason": trial.decision.reason or None}
    return {"action": trial.decision.action, "text": text, **why, "findings": [], "notices": list(trial.notices)}


def _tried(config: "Config", pipeline: "Pipeline", sample: "Sample", path: Path) -> "FileTrial | str":
    """The trial, or what the sender would be told instead."""
    import anyio

    from adapters.files.contents import UnreadableFileError
    from gateway.admin.file_trial import try_file
    from gateway.cli.judging import judge_texts
    from gateway.domain.notices.reading import UNUSABLE_FILE

    try:
        with path.open("rb") as file:
            content = file.read(config.files.max_megabytes * 10**6 + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", "it is not a path")
        raise ConfigError(f"{path} cannot be read: {cause}. Check the path and its permissions.") from None
    try:
        return anyio.run(try_file, config, pipeline, sample, path.name, content, partial(judge_texts, config, pipeline))
    except UnreadableFileError as error:
        return UNUSABLE_FILE(reason=str(error)).text
