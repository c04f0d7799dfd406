"""Where the configuration's files are, and how one is parsed."""

import json
import os
import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from platformdirs import user_config_path

from gateway.common.errors import ConfigError
from gateway.common.saved_text import read_text
from gateway.config.variables import Expansion

DEFAULT_FILE = Path("gatehouse.toml")
TEAM_FOLDER = ("team", "folder")
MAX_CHARACTERS = 1_000_000
MAX_NESTING = 32
_MISQUOTED = {
    r'^\s*when\s*=\s*"[^"]*"[^"#]*"': """Put the condition in single quotes, as in when = 'text.contains("x")'.""",
    r"^\s*when\s*=\s*'[^']*'[^'#]*'": """Use double quotes inside the condition, as in when = 'text.contains("x")'.""",
    r"""^\s*when\s*=\s*[^\s"']""": """Put the condition in single quotes, as in when = 'text.contains("x")'.""",
    r"^\s*(?:action|on|about|recipe)\s*=\s*\[?\s*[A-Za-z]": 'Put the text in quotes, as in action = "drop".',
}
_PASTED = {
    "^```": "Remove the ``` lines around it.",
    "[\u00a0\u200b\u3000]": "That line has a no-break, wide or invisible space: type its spaces again.",
    "[“”‘’]": "That line has curly quotes: type straight ones.",
}


def layer_files(file: Path | None) -> list[tuple[str, Path]]:
    """Each layer's name and file, whether or not that exists. The weakest comes first."""
    project = file or DEFAULT_FILE
    return [
        ("user", user_config_path("gatehouse") / DEFAULT_FILE),
        ("project", project.parent / ".mcp.json"),
        ("project", project),
        ("local", project.parent / "gatehouse.local.toml"),
    ]


def dotenv_files(file: Path | None) -> list[Path]:
    """The weakest comes first."""
    return list(dict.fromkeys(path.parent / ".env" for _, path in layer_files(file)))


def config_files(file: Path | None) -> list[Path]:
    """Every path whose appearance, change or removal changes the configuration. Plugins wait for a restart."""
    files = [*(path for _, path in layer_files(file)), *dotenv_files(file)]
    with suppress(ConfigError):  # the reload will say what is wrong
        if folder := named_path(file, TEAM_FOLDER)[1]:
            files += [folder, *agent_files(folder)]  # a renamed file shows only in its folder's time
    return files


def named_path(file: Path | None, key: tuple[str, ...]) -> tuple[str | None, Path | None]:
    """The strongest layer that sets `key`, and its value if that is a path. It works before the layers are merged."""
    for layer, path in reversed(layer_files(file)):
        if path.name == ".mcp.json" or not path.exists():
            continue
        if (value := value_at(_last_parsed(path, bounded_text(path)), key)) is not None:
            expansion = Expansion(os.environ)
            text = as_path(expansion.of(value)) if isinstance(value, str) else None
            return layer, None if text is None or expansion.unset else path.parent / text
    return None, None


def value_at(table: Any, key: Sequence[str | int]) -> Any:
    for part in key:
        table = table.get(part) if isinstance(table, dict) else None
    return table


def as_path(text: str) -> str | None:
    # pathlib's expanduser raises on an unknown user.
    return None if any(each < " " for each in text) or (path := os.path.expanduser(text)).startswith("~") else path  # noqa: PTH111


def agent_files(folder: Path) -> list[Path]:
    """Not hidden ones, such as an editor's lock or macOS's `._writer.json`. Loading reports a missing folder."""
    try:
        files = [each for each in folder.iterdir() if each.suffix.lower() == ".json" and not each.name.startswith(".")]
        return sorted(filter(Path.is_file, files), key=lambda each: (each.stem.lower(), each.name))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise ConfigError(f"{folder} cannot be read: {error.strerror}. Check the path and its permissions.") from None


def parse_toml(file: Path) -> dict[str, Any]:
    return toml_table(file, bounded_text(file))


def toml_table(file: Path | str, text: str) -> dict[str, Any]:
    try:
        return _shallow(file, tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        fix = "Check its quotes and brackets."
        if "\\" in str(error) or "hex value" in str(error):
            fix = "Put text with backslashes in 'single quotes'."
        elif "twice" in str(error) or "overwrite" in str(error):
            fix = "Give each key and [header] once."
        elif (line := re.search(r"at line (\d+)", str(error))) and (known := _fix_for_line(text, int(line[1]))):
            fix = known
        raise ConfigError(f"{file} is not valid TOML: {error}. {fix}") from None
    except (RecursionError, ValueError):
        raise _too_much(file) from None


_last_parsed = lru_cache(maxsize=4)(toml_table)  # the watcher asks twice a second


def parse_json(file: Path) -> dict[str, Any]:
    try:
        table = json.loads(bounded_text(file))
    except json.JSONDecodeError as error:
        if not error.doc.strip():
            return {}
        fix = "Check its quotes, commas and brackets; JSON has no comments, and a backslash is written twice."
        fix = _fix_for_line(error.doc, error.lineno) or fix
        raise ConfigError(f"{file}, line {error.lineno}: it is not valid JSON. {fix}") from None
    except (RecursionError, ValueError):
        raise _too_much(file) from None
    if not isinstance(table, dict):
        raise ConfigError(f"{file} should hold one JSON object, in braces.")
    return _shallow(file, table)


def servers_in(table: dict[str, Any]) -> Any:
    """An `.mcp.json` may wrap its servers or not."""
    return table.get("mcpServers", {name: entry for name, entry in table.items() if name != "$schema"})


def bounded_text(file: Path) -> str:
    # No encoding takes more than four bytes a character, so a huge file is refused unread.
    if (file.is_file() and file.stat().st_size > 4 * MAX_CHARACTERS) or len(text := read_text(file)) > MAX_CHARACTERS:
        raise ConfigError(f"{file} is longer than the limit of {MAX_CHARACTERS:,} characters. Is it the right file?")
    return text


def _fix_for_line(text: str, number: int) -> str | None:
    """For characters that a paste from a web page or word processor left in the line, and for slips with quotes."""
    line = text.split("\n")[number - 1]
    return next((fix for signs, fix in (_PASTED | _MISQUOTED).items() if re.search(signs, line)), None)


def _shallow(file: Path | str, table: dict[str, Any]) -> dict[str, Any]:
    level: list[Any] = [table]
    for _ in range(MAX_NESTING):
        groups = (each.values() if isinstance(each, dict) else each for each in level)
        level = [value for group in groups for value in group if isinstance(value, dict | list)]
    if level:
        raise _too_much(file)
    return table


def _too_much(file: Path | str) -> ConfigError:
    return ConfigError(
        f"{file} nests past {MAX_NESTING} levels or has a number that is too long. Is it the right file?"
    )
