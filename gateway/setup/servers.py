"""Checks on MCP servers: each is started and asked for its tools, and none is called."""

import os
import shutil
import tempfile
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import anyio

from adapters.guide import Diagnosis, ok, problem
from gateway.agent.mcp.server import Server
from gateway.agent.mcp.settings import ServerSettings
from gateway.agent.tools.tool import Tool
from gateway.common.errors import GatehouseError
from gateway.config.model import Config
from gateway.setup.checks import Check, split
from gateway.store.checkup import check_up
from gateway.store.database import Store


def server_checks(config: Config, stack: ExitStack, tools: dict[str, Sequence[Tool]]) -> Iterator[Check]:
    """The checks put what each server lists in `tools`."""
    store = stack.enter_context(_store_for_sign_ins(config, stack))
    for name, settings in config.mcp.servers.items():
        if settings.enabled and settings.is_personal:
            yield Check(f"mcp:{name}", partial(_examine_personal, name, config))
        elif settings.enabled:
            yield Check(f"mcp:{name}", partial(_examine, name, settings, config.folder, store, tools))


def _store_for_sign_ins(config: Config, stack: ExitStack) -> Store:
    """OAuth tokens are encrypted with the store's keys. If opening the store would change it, use a temporary one."""
    with suppress(GatehouseError, OSError):  # the database's own check says why
        state = check_up(config.data_folder, config.database)
        if state.current and not state.locked_because and config.data_folder.is_dir():
            return Store(config.data_folder, config.database)
    return Store(Path(stack.enter_context(tempfile.TemporaryDirectory())))


async def _examine(
    name: str, settings: ServerSettings, folder: Path, store: Store, tools: dict[str, Sequence[Tool]]
) -> AsyncIterator[Diagnosis]:
    # A second copy of a channel server could take messages that are meant for the daemon.
    if settings.channel or settings.allow:
        if settings.command and not _installed(settings, folder):
            yield problem("its command was not found", "Install it, or give its full path in command.")
        else:
            yield ok("it is a channel, so it was not started")
        return
    reported = anyio.Event()
    server = Server(name, settings.model_copy(update={"channel": False}), folder, store, reported.set)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(server.connection.run)
        await reported.wait()
        trouble = server.problem
        tools[name] = server.tools
        tasks.cancel_scope.cancel()
    yield (
        split(trouble, "Check its entry, and run it by hand.")
        if trouble
        else ok(f"connected; tools: {len(tools[name])}")
    )


async def _examine_personal(name: str, config: Config) -> AsyncIterator[Diagnosis]:
    """It answers only those who have signed in, so all that can be checked is that they can."""
    url = config.http.public_url
    if url and (url.scheme == "https" or url.host in ("localhost", "127.0.0.1")):
        yield ok(f"each person signs in; the redirect URI is {str(url).rstrip('/')}/accounts/{name}/callback")
    else:
        yield problem("people on other machines cannot sign in", "Set [http] public_url to an https:// address.")


def _installed(settings: ServerSettings, folder: Path) -> bool:
    command = settings.command
    path = settings.env.get("PATH")
    where = folder / Path(settings.cwd).expanduser() / Path(command).expanduser() if os.sep in command else command
    return shutil.which(where, path=path.get_secret_value() if path else None) is not None
