"""The chat page's conversation in a terminal: through the running daemon, or else through one of its own."""

import signal
import sys
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, nullcontext, suppress
from io import BufferedReader
from typing import Any, cast

import aiohttp
import anyio
from rich.console import Console

from adapters.threads import in_thread
from gateway.cli.common import say
from gateway.common.errors import GatehouseError
from gateway.common.logs import start_logging
from gateway.common.saved_text import read_lines
from gateway.config.model import Config
from gateway.domain.usage import Total
from gateway.runtime.daemon_lock import AlreadyRunningError, address_file, only_daemon
from gateway.web.admin_token import admin_token
from gateway.web.settings import HttpSettings

START_SECONDS = 120


def converse(config: Config) -> None:
    with ExitStack() as stack:
        try:
            stack.enter_context(only_daemon(config.data_folder))
            own_daemon = True
        except AlreadyRunningError:
            own_daemon = False
        anyio.run(_until_signalled, config, own_daemon)


async def _until_signalled(config: Config, own_daemon: bool) -> None:
    """The first signal ends the chat, and lets this command's own daemon wind down. A second stops it at once."""
    chatting = anyio.CancelScope()
    has_started = False

    async def watch_signals() -> None:
        await anext(signals)
        if has_started:
            chatting.cancel()
            await anext(signals)
        tasks.cancel_scope.cancel()

    with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(watch_signals)
            async with _own_daemon(config) if own_daemon else nullcontext():
                has_started = True
                with chatting:
                    await _talk(config)
            tasks.cancel_scope.cancel()


@asynccontextmanager
async def _own_daemon(config: Config) -> AsyncIterator[None]:
    """Runs a daemon on a spare port, with no platform and no API. Their pending work is left for `gatehouse run`."""
    from gateway.app.daemon import Daemon
    from gateway.store.database import Store
    from gateway.web.listener import Listener

    start_logging("debug" if config.log_level == "debug" else "error")
    http = HttpSettings(listen="127.0.0.1:0", token=config.http.token)
    off = {key: type(getattr(config, key))() for key in ("api", "a2a", "channels")}
    config = config.model_copy(update={"http": http, **off})
    with await in_thread(Store, config.data_folder, config.database) as store:
        daemon = Daemon(config, store, Listener(http), lambda _: None)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(daemon.run)
            await daemon.loaded.wait()
            yield
            await daemon.wind_down()
            tasks.cancel_scope.cancel()


async def _talk(config: Config) -> None:
    url = await _address(config)
    token = await in_thread(admin_token, config)
    interactive = sys.stdin.isatty() and sys.stdout.isatty()
    if interactive:
        say(f"Model: {config.model.label}. /help lists the commands, and Ctrl-D leaves.")
    lines = iter(sys.stdin) if interactive else read_lines(cast(BufferedReader, sys.stdin.buffer), "The input")
    paused: dict[int, list[str]] = {}
    async with aiohttp.ClientSession(url, headers={"Authorization": f"Bearer {token}"}) as http:
        before = await _spent(http) if interactive else Total()
        spent = Total()
        try:
            while True:
                if interactive:
                    spent = await _spent(http) - before
                    print(f"\n{spent} > " if spent.requests else "\n> ", end="", flush=True)
                if (line := await in_thread(next, lines, None)) is None:
                    break
                if line.strip():
                    await _exchange(http, line, interactive, paused)
        finally:
            if interactive:
                with anyio.move_on_after(2, shield=True), suppress(GatehouseError):
                    spent = await _spent(http) - before
                say(f"\nSpent in this chat: {spent.in_words}.")


async def _spent(http: aiohttp.ClientSession) -> Total:
    return Total(**(await _call(http, "GET", "/web/cost"))["total"])


async def _address(config: Config) -> str:
    """Waits for the address file, which a daemon writes a moment after it has taken the lock."""
    file = anyio.Path(address_file(config.data_folder))
    with anyio.move_on_after(START_SECONDS):
        while not await file.exists():  # noqa: ASYNC110 - another process writes it
            await anyio.sleep(0.1)
        return await file.read_text()
    raise GatehouseError(f"The Gatehouse on {config.data_folder} has not come up. Look at its log.")


async def _exchange(http: aiohttp.ClientSession, text: str, interactive: bool, paused: dict[int, list[str]]) -> None:
    """`paused` holds the messages that wait for someone, with what has been printed of each."""
    report = await _call(http, "POST", "/web/messages?wait=0", text)
    for line in report.get("gates", ()):
        say(f"  [{line}]")
    earlier = list(paused)
    await _print_outcome(http, report, interactive, paused)
    for message_id in earlier:  # this line may have been their approval
        await _print_outcome(http, await _call(http, "GET", f"/web/messages/{message_id}?wait=0"), interactive, paused)


async def _print_outcome(
    http: aiohttp.ClientSession, report: dict[str, Any], interactive: bool, paused: dict[int, list[str]]
) -> None:
    with Console().status("") if interactive else nullcontext():
        while report.get("status") == "waiting":
            report = await _call(http, "GET", f"/web/messages/{report['id']}?wait=1")
    texts = [*report.get("notices", ()), report.get("answer")]
    texts += [f"{each['name']} can be downloaded on the chat page." for each in report.get("files", ())]
    printed = paused.pop(report.get("id", 0), [])
    for each in filter(None, texts if any(texts) else [report.get("cause")]):
        if each not in printed:
            say(each)
    if report.get("status") == "held":
        paused[report["id"]] = list(filter(None, texts))


async def _call(http: aiohttp.ClientSession, method: str, path: str, text: str | None = None) -> dict[str, Any]:
    try:
        async with http.request(method, path, data=text) as response:
            report: dict[str, Any] = await response.json()
    except (aiohttp.ClientError, TimeoutError):
        raise GatehouseError("The daemon no longer answers. Run `gatehouse chat` again.") from None
    if response.status == 401:
        raise GatehouseError("The running daemon has another admin token. Give its --config, or restart it.")
    if not report.keys() & {"id", "total"} and response.status != 413:
        raise GatehouseError(f"{report['cause']} {report['fix']}")
    return report
