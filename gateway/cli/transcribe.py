"""`gatehouse transcribe`: the path that voice notes take, before the gates."""

from pathlib import Path
from typing import Annotated

import typer

from gateway.cli.common import AsJson, ConfigFile, configuration, say, say_aside, say_json


def transcribe(
    files: Annotated[list[str], typer.Argument(help="Audio or video files.")],
    json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """Turn audio files into text. Nothing is redacted or stored."""
    settings = configuration(config)
    from adapters.voice.transcript import AudioError
    from gateway.inbound.recordings import load_transcriber

    transcriber = load_transcriber(settings)
    failed = False
    for name in files:
        try:
            with Path(name).open("rb") as file:
                # One byte past the limit is enough for the transcriber to refuse it.
                transcript = transcriber.transcribe(file.read(settings.voice.max_bytes + 1))
        except (AudioError, OSError) as error:
            failed = True
            why = f"it cannot be read: {error.strerror}" if isinstance(error, OSError) else str(error)
            if json:
                say_json({"file": name, "error": why})
            else:
                say_aside(f"gatehouse: {name}: {why}")
            continue
        if json:
            say_json(
                {"file": name, "text": transcript.text, "language": transcript.language, "seconds": transcript.seconds}
            )
        else:
            say(f"{name}: {transcript.text or '(no speech heard)'}")
    raise typer.Exit(failed)
