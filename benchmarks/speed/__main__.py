"""Gatehouse beside nanobot on the same fakes, on Linux: `python -m benchmarks.speed NANOBOTS_PYTHON`.

It exits 1 if a target is missed.
"""

import asyncio
import itertools
import json
import os
import re
import statistics
import sys
import tempfile
import time
from contextlib import asynccontextmanager
from pathlib import Path

from benchmarks.processes import cpu_seconds, megabytes
from tests.gateway.world import World
from tests.platforms.loopback import spare_port, until
from tests.platforms.platform import Person
from tests.platforms.telegram import TOKEN, Telegram

IN_A_ROW = 100
CHATS = 50
EACH = 4
SLOW_MODEL = 0.2
TARGETS = {
    "median latency, ms": 0.14,
    "CPU a message, ms": 0.2,
    "first model request, bytes": 0.25,
    "idle memory, MB": 1.6,
    "start to first answer, s": 2,
}
"""The highest ratios to nanobot's figures."""
LEAST_THROUGHPUT = 8
THROUGHPUT = f"messages a second, {CHATS} chats"
SURVIVORS = f"answered after kill -9, of {CHATS}"


class Chats(Telegram):
    """Knows which words have been answered without a search, which would take CPU from the daemon."""

    def __init__(self):
        super().__init__()
        self._answered = {}
        self._numbers = itertools.count()

    def show(self, chat, thread, message_id, text, raw, buttons=()):
        for word in re.findall(r"word\d+", text):
            self._answered[word].set()
        return super().show(chat, thread, message_id, text, raw, buttons)

    async def ask(self, chat):
        word = f"word{next(self._numbers)}"
        self._answered[word] = asyncio.Event()
        await self.say(Person(100 + chat, "Someone"), f"Please repeat {word}")
        return self._answered[word]

    async def talk(self, chat, times):
        waits = []
        for _ in range(times):
            began = time.perf_counter()
            await asyncio.wait_for((await self.ask(chat)).wait(), 120)
            waits.append(time.perf_counter() - began)
        return waits


def gatehouse(world, telegram):
    world.channels["telegram"] = telegram.settings() | {"allow": ["*"]}
    return [sys.executable, "-m", "gateway", "run", "--config", world.configure("gates.rate.per_minute = 1000")]


def nanobot(world, telegram):
    """Its defaults, without what would call out or run unasked."""
    off = {"enabled": False}
    model = world.model.settings()
    settings = {
        "providers": {"custom": {"apiBase": model["base_url"], "apiKey": model["api_key"]}},
        "agents": {"defaults": {"provider": "custom", "model": "fake", "workspace": str(world.data), "dream": off}},
        "channels": {"websocket": off, "telegram": {"enabled": True, "allowFrom": ["*"], "token": TOKEN}},
        "tools": {"web": {"enable": False}, "cliApps": {"enable": False}},
        "gateway": {"heartbeat": off, "host": "127.0.0.1", "port": spare_port()},
        "transcription": off,
    }
    (file := world.folder / "nanobot.json").write_text(json.dumps(settings))
    return [sys.argv[1], "-I", Path(__file__).with_name("nanobot_on_loopback.py"), telegram.url, file]


@asynccontextmanager
async def started(command, home):
    environment = {"HOME": str(home), "PATH": os.environ["PATH"]}
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.DEVNULL)
    process = await asyncio.create_subprocess_exec(*command, env=environment, **quiet)
    try:
        yield process.pid
    finally:
        process.kill()
        await process.wait()


async def measure(configure, folder):
    async def answer(request):
        await asyncio.sleep(delay)
        unanswered = itertools.takewhile(lambda each: each["role"] != "assistant", reversed(request.messages))
        return " ".join(re.findall(r"word\d+", str([each for each in unanswered if each["role"] == "user"]))) or "No."

    figures = {}
    delay = 0
    async with World(folder) as world, Chats() as telegram:
        command = configure(world, telegram)
        world.model.default = answer
        began = time.perf_counter()
        async with started(command, folder) as process:
            await telegram.talk(CHATS, 1)
            figures["start to first answer, s"] = time.perf_counter() - began
            figures["first model request, bytes"] = len(world.model.requests[0].everything.encode())
            await asyncio.sleep(2)
            figures["idle memory, MB"] = megabytes(process)
            used = cpu_seconds(process)

            figures["median latency, ms"] = statistics.median(await telegram.talk(CHATS + 1, IN_A_ROW)) * 1000
            figures["CPU a message, ms"] = (cpu_seconds(process) - used) * 1000 / IN_A_ROW

            delay = SLOW_MODEL
            began = time.perf_counter()
            await asyncio.gather(*(telegram.talk(chat, EACH) for chat in range(CHATS)))
            figures[THROUGHPUT] = CHATS * EACH / (time.perf_counter() - began)

            delay = 3600
            answers = [await telegram.ask(chat) for chat in range(CHATS)]
            await until(lambda: not telegram.unacknowledged)
        delay = 0
        async with started(command, folder):
            await telegram.talk(CHATS, 1)
            await asyncio.wait([asyncio.create_task(each.wait()) for each in answers], timeout=20)
        figures[SURVIVORS] = sum(each.is_set() for each in answers)
        began = time.perf_counter()
        async with started(command, folder):
            await telegram.talk(CHATS, 1)
            figures["restart to first answer, s"] = time.perf_counter() - began
        return figures


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as two:
        ours = asyncio.run(measure(gatehouse, Path(one)))
        theirs = asyncio.run(measure(nanobot, Path(two)))
    ratios = {name: ours[name] / theirs[name] for name in ours if theirs[name]}
    print(f"{'':34}{'Gatehouse':>10}{'nanobot':>10}{'ratio':>8}")
    for name in ours:
        print(f"{name:34}{ours[name]:10.1f}{theirs[name]:10.1f}{ratios.get(name, float('nan')):8.2f}")
    missed = [name for name, most in TARGETS.items() if ratios[name] > most]
    missed += [THROUGHPUT] if ratios[THROUGHPUT] < LEAST_THROUGHPUT else []
    missed += [SURVIVORS] if ours[SURVIVORS] < CHATS else []
    sys.exit(f"Missed: {'; '.join(missed)}" if missed else 0)


main()
