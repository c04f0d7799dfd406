"""One `gatehouse run`, as a process that can be killed, paused and started again."""

import asyncio
import os
import re
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import aiohttp
import anyio
import tomlkit

from benchmarks.processes import megabytes
from tests.platforms.loopback import spare_port

ROOT = Path(__file__).parents[2]
KEY = "a-key-that-the-daemons-of-one-run-share"


async def eventually(condition, seconds, every=0.1):
    """Whether it came true in time. It polls, since other processes raise no event here."""
    with anyio.move_on_after(seconds):
        while not condition():  # noqa: ASYNC110
            await anyio.sleep(every)
        return True
    return False


class Daemon:
    def __init__(self, name, folder, log_file, settings, environment):
        self.name = name
        self.folder = folder
        self.role = settings.get("role", "both")
        self.lines = []
        """Each line of its log, with the monotonic time."""
        self.unexpected_exits = []
        """The statuses of exits that nobody asked for."""
        self._log_file = log_file
        listen = f"127.0.0.1:{spare_port()}"
        self.url = f"http://{listen}"
        self._settings = settings | {"http": settings.get("http", {}) | {"listen": listen}}
        # Whatever it writes, even to a temporary file, lands where it will be searched.
        own = {"HOME": str(folder), "TMPDIR": str(folder), "GATEHOUSE_KEY": KEY, "PYTHONPATH": str(ROOT)}
        self._environment = os.environ | own | environment
        self._process = self._watching = None
        folder.mkdir()
        self._save_settings()

    def configure_rules(self, rules):
        self._settings["gates"]["rules"] = rules
        self._save_settings()

    def _save_settings(self):
        (draft := self.folder / "draft.toml").write_text(tomlkit.dumps(self._settings))
        draft.replace(self.folder / "gatehouse.toml")

    @property
    def pid(self):
        return self._process.pid

    @property
    def running(self):
        return self._process is not None and self._process.returncode is None

    async def start(self):
        self._process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "gateway", "run"),
            cwd=self.folder,
            env=self._environment,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        self._ending = False
        self._watching = asyncio.create_task(self._watch())

    async def end(self, how=signal.SIGKILL):
        """Returns its status, or None if it was not running."""
        if not self.running:
            return None
        self._ending = True
        self.signal(how)
        await self._watching
        return self._process.returncode

    def signal(self, which):
        with suppress(ProcessLookupError):
            self._process.send_signal(which)

    async def until_ready(self):
        """Starts it again if it has exited, as a service manager would."""
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(5)) as http:
            while True:
                if not self.running:
                    await self.start()
                with suppress(aiohttp.ClientError, TimeoutError):
                    async with http.get(f"{self.url}/readyz") as response:
                        if response.ok:
                            return
                await anyio.sleep(0.25)

    async def command(self, *words):
        """Runs a subcommand in its folder. The output goes to its log."""
        with self._log_file.open("ab") as log:
            done = await anyio.run_process(
                [sys.executable, "-m", "gateway", *words], cwd=self.folder, env=self._environment, check=False
            )
            log.write(done.stdout + done.stderr)

    def seconds_ahead(self):
        """How far its clock was from ours when it last logged the time."""
        at, line = next(each for each in reversed(self.lines) if re.match(r"\d{4}-\d\d-\d\d ", each[1]))
        return time.mktime(time.strptime(line[:19], "%Y-%m-%d %H:%M:%S")) - time.time() + time.monotonic() - at

    def last_logged(self, pattern, since=0):
        """When, or 0."""
        return next((at for at, line in reversed(self.lines) if at > since and re.search(pattern, line)), 0)

    def megabytes(self, *, peak=False):
        return megabytes(self.pid, peak=peak)

    async def _watch(self):
        process = self._process
        with self._log_file.open("ab", buffering=0) as log:
            async for line in process.stdout:
                log.write(line)
                self.lines.append((time.monotonic(), line.decode(errors="replace").rstrip()))
        await process.wait()
        if not self._ending:
            self.unexpected_exits.append(process.returncode)
