"""Checks on what is kept on this machine: the database, its key, local models, and who may read the files."""

import os
import shlex
import stat
from collections.abc import AsyncIterator, Iterable, Iterator
from pathlib import Path

from adapters.guide import Diagnosis, ok, problem, warning
from adapters.threads import in_thread
from gateway.common.errors import ConfigError
from gateway.common.keys import UserKey, long_enough
from gateway.config.model import Config
from gateway.store.checkup import check_up
from gateway.weights.needed import NeededModel


async def examine_database(config: Config) -> AsyncIterator[Diagnosis]:
    folder = config.data_folder
    key = UserKey(config.data_folder / "key")
    nearest = next(each for each in (folder, *folder.parents) if each.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        yield problem(f"{nearest} is not a folder that this user can write to", "Fix that, or set another data_dir.")
        return
    state = await in_thread(lambda: check_up(folder, config.database, every_page=True))
    where = "PostgreSQL" if config.database else f"the database in {folder}"
    if not state.exists:
        yield ok(f"{'PostgreSQL answers; its tables' if config.database else where} will be made at the first start")
    elif state.current:
        yield ok(f"{where} is readable and up to date")
    else:
        yield warning(f"{where} is from an older version", "Start `gatehouse run`, which migrates it.")

    if state.locked_because:
        raise ConfigError(state.locked_because)
    if state.exists:
        yield ok(f"the key in {key.source} opens the vault")
    elif secret := key.read():
        long_enough(secret, key.source)
        yield ok(f"the key in {key.source} will encrypt the vault")
    else:
        yield ok(f"a key will be made in {key.source}")


async def examine_weights(model: NeededModel) -> AsyncIterator[Diagnosis]:
    if model.is_ready():
        yield ok(f"the {model.kind} model {model.name} is on disk")
    else:
        yield warning(
            f"the {model.kind} model {model.name} is not ready, so its first use will wait for it",
            "Run `gatehouse models pull`.",
        )


async def examine_modes(secret_files: Iterable[Path], data_folder: Path | None) -> AsyncIterator[Diagnosis]:
    for diagnosis in await in_thread(lambda: list(_modes(secret_files, data_folder))):
        yield diagnosis


def _modes(secret_files: Iterable[Path], data_folder: Path | None) -> Iterator[Diagnosis]:
    """A group may have been given access on purpose, as to a service's account, so that is only a warning."""
    paths = list(secret_files)
    if data_folder and data_folder.is_dir():
        for pattern in ("key", "token", "gatehouse.db*", "mcp-tokens", "mcp-requests", "mcp-waiting-*", "backups/*"):
            paths += sorted(data_folder.glob(pattern))
        paths.append(data_folder)
    modes = {path: stat.S_IMODE(path.stat().st_mode) for path in paths if path.exists()}
    loose = {path: mode for path, mode in modes.items() if mode & 0o077}
    for path, mode in loose.items():
        is_folder = path.is_dir()
        who = "every user" if mode & 0o007 else "its group"
        yield Diagnosis(
            "problem" if mode & 0o007 and not is_folder else "warning",
            f"{path} holds secrets, and is open to {who} (mode {mode:o})",
            f"chmod {700 if is_folder else 600} {shlex.quote(str(path))}",
        )
    if not loose:
        yield ok("only their owner can read the files that hold secrets" if modes else "no file holds a secret yet")
