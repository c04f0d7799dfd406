"""The fault run: steady traffic, with one outage in each part of it, and failing sends and requests throughout."""

import signal
import sys
import time
from dataclasses import dataclass
from random import Random

import anyio

from benchmarks.faults import planted
from benchmarks.faults.checks import Evidence
from benchmarks.faults.daemons import ROOT, eventually
from benchmarks.faults.flaky import MODEL_FAULTS, SEND_FAULTS, fault_sequence
from benchmarks.faults.outages import Outages
from benchmarks.faults.traffic import NUMBER, mixed
from tests.platforms.mcp_server import logged

CLUSTER = {"ingress-1": "ingress", "ingress-2": "ingress", "worker-1": "worker", "worker-2": "worker"}
DEATH = "MCP server died"
LEFT = "SELECT id, state FROM inbox UNION ALL SELECT id, state FROM outbox WHERE state <> 'sent'"


@dataclass(frozen=True)
class Size:
    messages: int = 10_000
    conversations: int = 200
    per_second: float = 20
    kills: int = 8
    rounds: int = 2
    """How often each other outage strikes: among the kills, and again in the phase without them."""
    measures_memory: bool = True
    """False leaves that phase out."""
    faults_in: int = 100
    """So many sends, or model requests, hold each of their faults once."""
    deaths_in: int = 500
    outage_seconds: float = 8
    model_timeout: float = 10
    max_seconds: float = 1800


SHORT = Size(
    messages=150,
    conversations=30,
    per_second=30,
    kills=1,
    rounds=1,
    measures_memory=False,
    faults_in=15,
    deaths_in=140,
    outage_seconds=0.5,
    model_timeout=4,
    max_seconds=400,
)


class FaultRun:
    def __init__(self, testbed, size, seed, report=lambda line: None):
        self._testbed = testbed
        self._size = size
        self._seed = seed
        self._report = report
        self._random = Random(seed)
        self._ledger = testbed.folder / "ledger.jsonl"
        self._outages = Outages(testbed, Random(f"{seed} outages"), size.outage_seconds)
        expected = [*self._outages.kills, *self._outages.kinds, DEATH, *(f"model: {each}" for each in MODEL_FAULTS)]
        expected += [f"{platform.name}: {each}" for platform in testbed.platforms for each in SEND_FAULTS]
        self._evidence = Evidence(testbed.traffic, expected, testbed.happened, self._outages.spans)
        self._words = mixed(self._random, charges_in=20, deaths_in=size.deaths_in)

    async def run(self):
        self._add_daemons()
        try:
            with anyio.fail_after(self._size.max_seconds):
                await self._play()
        except TimeoutError:
            self._evidence.problems.append("the daemons did not recover in time")
        await self._gather()
        return self._evidence

    def _add_daemons(self):
        ledger = {"command": sys.executable, "args": ["-m", "benchmarks.faults.ledger", str(self._ledger)]}
        for name, role in (CLUSTER if self._testbed.postgres else {"daemon": "both"}).items():
            self._testbed.add_daemon(
                name,
                role=role,
                model={"timeout_seconds": self._size.model_timeout},
                mcp={"servers": {"ledger": ledger | {"cwd": str(ROOT)}}},
                tools={"rules": [{"tool": "mcp__ledger__charge", "action": "allow"}]},
            )

    async def _play(self):
        testbed = self._testbed
        size = self._size
        traffic = self._testbed.traffic
        random = self._random
        await testbed.until_ready()
        # Before any outage, since Discord lets no bot fetch a person's first DM afterwards.
        conversations = await traffic.conversations(size.conversations)
        await traffic.at_pace([(each, "hello") for each in conversations], size.per_second)
        await traffic.until_answered(120)
        testbed.model.fault_sequence = fault_sequence(Random(f"{self._seed} model"), MODEL_FAULTS, size.faults_in)
        for platform in testbed.platforms:
            platform.fault_sequence = fault_sequence(
                Random(f"{self._seed} {platform.name}"), SEND_FAULTS, size.faults_in
            )

        others = [*self._outages.kinds] * size.rounds
        with_kills = [*self._outages.kills] * max(size.kills // len(self._outages.kills), 1) + others
        with_kills = random.sample(with_kills, len(with_kills))
        without_kills = random.sample(others, len(others)) if size.measures_memory else []
        script = [(random.choice(conversations), next(self._words)) for _ in range(size.messages - len(conversations))]
        cut = len(script) // 2 if without_kills else len(script)
        await self._send_through(with_kills, script[:cut])
        if without_kills:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._sample_memory)
                await self._send_through(without_kills, script[cut:])
                tasks.cancel_scope.cancel()
        await traffic.until_answered(300)
        await eventually(lambda: not testbed.rows(LEFT), 120)

    async def _send_through(self, kinds, script):
        testbed = self._testbed
        pace = self._size.per_second
        for index, kind in enumerate(kinds):
            batch = script[len(script) * index // len(kinds) : len(script) * (index + 1) // len(kinds)]
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(testbed.traffic.at_pace, batch, pace)
                await anyio.sleep(self._random.uniform(0.1, 0.4) * len(batch) / pace)
                began = time.monotonic()
                took_effect = await self._outages.strike(kind)
                await self._search()  # now, since a journal is soon written over
                await testbed.until_ready()
                seconds = time.monotonic() - began
            self._report(
                f"{kind}{'' if took_effect else ' (no effect)'}: ready after {seconds:.0f} s; "
                f"{len(testbed.traffic.messages)} sent, {len(testbed.traffic.unanswered())} waiting; "
                f"{', '.join(f'{each.megabytes():.0f}' for each in testbed.daemons if each.running)} MB"
            )

    async def _sample_memory(self):
        while True:
            for daemon in self._testbed.daemons:
                if daemon.running:
                    self._evidence.memory[daemon.name].append(daemon.megabytes())
            await anyio.sleep(1)

    async def _search(self):
        self._evidence.searched_bytes, finds = await anyio.to_thread.run_sync(planted.search, self._testbed.folder)
        self._evidence.leaks |= finds

    async def _gather(self):
        testbed = self._testbed
        evidence = self._evidence
        await self._search()
        for daemon in testbed.daemons:
            status = "no end"
            with anyio.move_on_after(60):
                status = await daemon.end(signal.SIGTERM)
            evidence.problems += [f"{daemon.name} met SIGTERM with {status}"] if status != 0 else []
            evidence.problems += [
                f"{daemon.name} exited by itself, with status {each}" for each in daemon.unexpected_exits
            ]
        await self._search()
        evidence.leaks |= testbed.model.leaks
        if testbed.postgres:  # its files hold long values compressed
            for (table,) in testbed.rows("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
                content = str(testbed.rows(f'SELECT * FROM "{table}"')).encode()
                evidence.leaks |= {f"{each} in the table {table}" for each in planted.found_in(content)}
        evidence.problems += [f"row {row} is still {state}" for row, state in testbed.rows(LEFT)]
        for text, repeats in testbed.rows("SELECT text, repeats FROM outbox WHERE repeats > 0"):
            evidence.repeats.update(dict.fromkeys(map(int, NUMBER.findall(text)), repeats))
        calls = [each["arguments"] for each in logged(self._ledger)]
        evidence.charges = [each["number"] for each in calls]
        testbed.happened[DEATH] = sum(
            "exited with status -9" in line for each in testbed.daemons for _, line in each.lines
        )
