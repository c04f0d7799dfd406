"""A real daemon among fakes: in this process, which is quick, or in one of its own, which can be killed."""

import asyncio
import contextlib
import json
import logging
import os
import signal
import sys
from contextlib import AsyncExitStack, asynccontextmanager

import aiohttp
import anyio
import pytest
from pydantic import SecretStr
from typer.testing import CliRunner

from gateway.app.daemon import Daemon
from gateway.cli.main import app
from gateway.config.load import load_config
from gateway.store.database import Store
from gateway.store.verdicts import Filter
from gateway.web.listener import Listener
from tests.adapters.contract import FAKES
from tests.platforms.loopback import changed, spare_port, until
from tests.platforms.model import Model

ADMIN_TOKEN = "fake-but-long-admin-token"
on_both_databases = pytest.mark.parametrize("database", ["sqlite", "postgres"], indirect=True)


class WatchedStore(Store):
    async def run(self, work, **how):
        try:
            return await super().run(work, **how)
        finally:
            changed()


class _Lines(logging.Handler):
    def __init__(self, lines):
        super().__init__()
        self.lines = lines
        self.loop = asyncio.get_running_loop()

    def emit(self, record):
        self.lines.append(record.getMessage())
        self.loop.call_soon_threadsafe(changed)


def table(header, keys):
    return f"[{header}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())


class World:
    """`log` is the daemon's lines. `channels` and `model_keys` hold config keys, to change before a start."""

    def __init__(self, folder, database=None):
        self.database = database
        self.folder = folder
        self.config_file = folder / "gatehouse.toml"
        self.data = folder / "data"
        self.model = Model()
        self.platforms = []
        self.channels = {}
        self.log = []
        self._stack = AsyncExitStack()
        self.listen = f"127.0.0.1:{spare_port()}"
        self.url = f"http://{self.listen}"

    async def __aenter__(self):
        await self._stack.enter_async_context(self.model)
        self.model_keys = self.model.settings()
        self.http = await self._stack.enter_async_context(aiohttp.ClientSession(self.url))
        return self

    async def __aexit__(self, *_):
        await self._stack.aclose()

    async def add(self, name, allow=("*",), **keys):
        platform = await self._stack.enter_async_context(FAKES[name]())
        platform.webhook_url = f"{self.url}/webhooks/{platform.name}"
        self.platforms.append(platform)
        self.channels[platform.name] = {**platform.settings(), "allow": list(allow), **keys}
        return platform

    def beside(self, name):
        """Another daemon's world, with the same database and fakes. Both need one GATEHOUSE_KEY."""
        (self.folder / name).mkdir()
        other = World(self.folder / name, self.database)
        other.model = self.model
        other.model_keys = self.model_keys
        other.platforms = self.platforms
        other.channels = self.channels
        return other

    def configure(self, extra="", file=None):
        """`extra` is TOML, and may begin with top-level keys."""
        tables = [table("http", {"listen": self.listen, "token": ADMIN_TOKEN}), table("model", self.model_keys)]
        tables += [table(f"channels.{name}", keys) for name, keys in self.channels.items()]
        database = [f'database = "{self.database}"'] if self.database else []
        (file or self.config_file).write_text("\n".join([*database, extra, *tables]))
        return file or self.config_file

    @asynccontextmanager
    async def running(self, extra="", *, wait=True):
        config = load_config(self.configure(extra))
        logger = logging.getLogger("gateway")
        logger.setLevel(logging.INFO)
        logger.addHandler(handler := _Lines(self.log))

        def announce(line):
            self.log.append(line)
            changed()

        try:
            with WatchedStore(config.data_folder, config.database) as self.store:
                self.daemon = Daemon(config, self.store, Listener(config.http), announce)
                async with anyio.create_task_group() as tasks:
                    tasks.start_soon(self.daemon.run)
                    await until(lambda: self.daemon.ready if wait else self.daemon.loaded.is_set(), 300)
                    yield self.daemon
                    await self.daemon.wind_down()
                    tasks.cancel_scope.cancel()
        finally:
            logger.removeHandler(handler)

    @asynccontextmanager
    async def process(self, extra="", *, environment=None, wait=True, command=None):
        """`gatehouse run`, or another command that starts the daemon. It is killed at the end if it still runs."""
        config_file = self.configure(extra)
        command = command or [sys.executable, "-m", "gateway", "run", "--config", str(config_file)]
        first = len(self.log)
        pipes = {"stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.STDOUT}
        process = await asyncio.create_subprocess_exec(*command, env=os.environ | (environment or {}), **pipes)

        async def read():
            async for line in process.stdout:
                self.log.append(line.decode().rstrip())
                changed()

        reading = asyncio.create_task(read())
        reading.add_done_callback(lambda _: changed())
        try:
            wanted = ["Gatehouse is running", *(f"{name} is connected" for name in self.channels)] if wait else []

            def is_up():
                return all(any(each in line for line in self.log[first:]) for each in wanted)

            await until(lambda: is_up() or reading.done(), 300)
            assert is_up(), "The daemon exited:\n" + "\n".join(self.log[first:])
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                process.send_signal(signal.SIGKILL)
            await process.wait()
            await reading

    async def logged(self, containing):
        return await until(lambda: next((line for line in self.log if containing in line), None))

    async def poll(self, condition):
        """For what another process writes to the database, which raises no event here."""
        with anyio.fail_after(30):
            while not condition():  # noqa: ASYNC110
                await anyio.sleep(0.05)

    def open_store(self):
        """For when the daemon is another process, or has stopped."""
        return Store(self.data, self.database and SecretStr(self.database))

    def records(self):
        with self.store.transaction() as tx:
            return tx.verdicts.find(Filter(), limit=10_000)

    async def taken_in(self, count):
        """Waits until that many messages have a verdict, and returns the records."""
        return await until(lambda: len(records := self.records()) >= count and records)

    async def settled(self, seconds=30):
        """Waits until nothing is left to answer or to send, so that a test may say what did not happen."""

        def idle():
            with self.store.transaction() as tx:
                names = [*self.channels, "web", "api", "a2a"]
                return not tx.inbox.conversations_waiting(names) and not tx.outbox.chats_waiting(names)

        await until(idle, seconds)

    async def command(self, *words):
        """Runs a subcommand beside the daemon, and returns what it printed. Its errors pass through."""
        root = logging.getLogger()
        handlers = root.handlers[:]
        arguments = [*map(str, words), "--config", str(self.config_file)]
        try:
            result = await anyio.to_thread.run_sync(lambda: CliRunner().invoke(app, arguments, catch_exceptions=False))
        finally:
            root.handlers[:] = handlers
        assert result.exit_code == 0, result.output
        return result.stdout

    def on_disk(self):
        return b"\n".join(path.read_bytes() for path in self.data.rglob("*") if path.is_file())
