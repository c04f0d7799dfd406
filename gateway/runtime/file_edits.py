"""Puts edits of the configuration's files on the admins' record, also those made while the daemon was stopped."""

import json
import logging
import tomllib
from pathlib import Path
from typing import Any

from gateway.common.keys import Keys
from gateway.common.private_files import write_private
from gateway.config.files import DEFAULT_FILE
from gateway.config.model import Config
from gateway.runtime.file_states import FileStates
from gateway.runtime.rules.sections import SECTIONS

MOST_NAMED = 12
log = logging.getLogger(__name__)
_Digests = dict[str, dict[str, str]]
"""By file, and within it by setting or table."""


class FileEdits:
    """Owns a file of keyed hashes of the settings as they last were. The record names settings, and never values."""

    def __init__(self, config: Config, keys: Keys, states: FileStates) -> None:
        """Reads a file, so call it from a worker thread. The sections with a history of their own are left out."""
        self._file = config.data_folder / "settings-seen"
        project = config.file or DEFAULT_FILE
        self._present: _Digests = {}
        for path, state in states.items():
            parts = _parts(path, state.text)
            if path == project:
                for section in SECTIONS:
                    own = ".".join(section.key)
                    parts = {name: each for name, each in parts.items() if not f"{name}.".startswith(f"{own}.")}
            self._present[str(path.absolute())] = {
                name: keys.digest("setting", repr(value)).hex()[:16] for name, value in parts.items()
            }
        try:
            self._past: _Digests | None = json.loads(self._file.read_bytes())
        except (OSError, ValueError):
            self._past = None

    def in_words(self) -> list[str]:
        """A line for each file that has changed. At the first start there is nothing to compare with."""
        lines = []
        for path in self._past | self._present if self._past is not None else ():
            was, now = ((each or {}).get(path, {}) for each in (self._past, self._present))
            if changed := [name for name in was | now if was.get(name) != now.get(name)]:
                named = ", ".join(changed[:MOST_NAMED]) + (" and more" if len(changed) > MOST_NAMED else "")
                lines.append(f"Changed {named} in {Path(path).name}" if named else f"Changed {Path(path).name}")
        return lines

    def remember(self) -> None:
        if self._present != self._past:
            try:
                write_private(self._file, json.dumps(self._present))
            except OSError as error:
                log.warning("%s cannot be written: %s", self._file, error.strerror)


def _parts(path: Path, text: str) -> dict[str, Any]:
    """A TOML file's settings, two levels deep. Any other file is one part without a name."""
    if path.suffix == ".json" or path.name == ".env":
        return {"": text}
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return {"": text}
    parts: dict[str, Any] = {}
    for name, value in table.items():
        parts |= {f"{name}.{key}": each for key, each in value.items()} if isinstance(value, dict) else {name: value}
    return parts
