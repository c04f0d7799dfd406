"""What the commands share: their options, opening the store, and printing users' text safely."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gateway.common.clock import now
from gateway.common.errors import ConfigError, GatehouseError

if TYPE_CHECKING:
    from gateway.config.model import Config
    from gateway.store.database import Store, Transaction

ConfigFile = Annotated[Path | None, typer.Option("--config", help="Default: gatehouse.toml, if there is one.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, an object a line.")]
Since = Annotated[str, typer.Option(help="Such as 30m, 12h, 7d, or a date.")]

_UNITS = {"m": "minutes", "h": "hours", "d": "days"}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOURS = {"pass": "green", "rewrite": "cyan", "hold": "yellow", "drop": "red"}
_COLOURS |= {"ok": "green", "warning": "yellow", "problem": "red"}


def configuration(file: Path | None) -> "Config":
    from gateway.common.logs import start_logging
    from gateway.config.load import load_config

    config = load_config(file)
    start_logging(config.log_level)
    return config


def existing_store(file: Path | None) -> "Store":
    from gateway.store.database import FILE_NAME, Store

    config = configuration(file)
    if not (config.database or ((folder := config.data_folder) / FILE_NAME).exists()):
        raise GatehouseError(f"There is no database in {folder}. Run `gatehouse run` first, or give its --config.")
    store = Store(config.data_folder, config.database)
    store.wording = lambda: config.wording
    return store


@contextmanager
def transaction(file: Path | None, *, writing: bool = False) -> Iterator["Transaction"]:
    """A transaction with `writing` holds up every daemon until it ends, so keep it short."""
    from gateway.store.read_only import reading

    with existing_store(file) as store, store.transaction() if writing else reading(store) as tx:
        yield tx


def known_channel(config: "Config", typed: str) -> str:
    known = {*type(config.channels).model_fields, *config.access}
    if (channel := typed.strip().lower()) not in known:
        raise ConfigError(f"There is no channel named {channel}. Use one of {', '.join(sorted(known))}.")
    return channel


def split_channel_id(typed: str, example: str) -> tuple[str, str]:
    """Splits `channel:id`."""
    channel, _, name = (part.strip() for part in typed.partition(":"))
    if not (channel and name):
        raise ConfigError(f"Write the channel before the id, as in {example}.")
    return channel.lower(), name


def parse_since(since: str) -> datetime | None:
    if found := re.fullmatch(r"(\d{1,5})\s*([mhd])", since.strip().lower()):
        return now() - timedelta(**{_UNITS[found[2]]: int(found[1])})
    try:
        return datetime.fromisoformat(since.strip()).astimezone(UTC) if since else None
    except (ValueError, OverflowError):
        raise ConfigError("Write --since as 30m, 12h or 7d, or as a date such as 2026-12-01.") from None


def input_lines(name: str) -> Iterator[tuple[int, str]]:
    """The lines of a file, or with `-` of standard input, that are not blank, each with its number."""
    from gateway.common.saved_text import read_lines

    try:
        source: Any = nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb")  # noqa: SIM115
    except OSError as error:
        raise ConfigError(f"{name} cannot be read: {error.strerror}. Check the path and its permissions.") from None
    with source as stream:
        for number, line in enumerate(read_lines(stream, "The input" if name == "-" else name), 1):
            # Files that were joined end to end have a BOM at the start of each.
            if line := line.strip().removeprefix("\ufeff"):
                yield number, line


def local_time(at: datetime) -> str:
    return f"{at.astimezone():%Y-%m-%d %H:%M:%S}"


def say(text: str = "") -> None:
    print(_escape_controls(text), flush=True)


def say_aside(text: str) -> None:
    """On standard error, so that JSON output stays JSON."""
    print(_escape_controls(text), file=sys.stderr)


def say_json(value: Any) -> None:
    print(json.dumps(value, default=lambda each: each.isoformat()), flush=True)


def say_table(headers: Sequence[str], rows: Iterable[Sequence[object]], *, widths: Sequence[int] = ()) -> None:
    """Prints one row per line, never wrapped, so that grep works. `widths` keeps columns aligned across calls."""
    from rich.cells import cell_len
    from rich.console import Console
    from rich.text import Text

    lines = [[" ".join(_escape_controls(str(cell)).split()) for cell in row] for row in (headers, *rows) if row]
    widths = widths or [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    console = Console(soft_wrap=True)
    for index, line in enumerate(lines):
        cells = [
            Text(cell + " " * (width - cell_len(cell)), "bold" if headers and not index else _COLOURS.get(cell, ""))
            for cell, width in zip(line, widths, strict=True)
        ]
        joined = Text("  ").join(cells)
        joined.rstrip()
        console.print(joined)


def _escape_controls(text: str) -> str:
    """A message could otherwise move the cursor, recolour the screen or reverse a line."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)
