"""The fault run: steady traffic, with one outage in each stretch of it, and failing sends and requests throughout."""

import signal
import sys
import time
from dataclasses import dataclass
from random import Random

import anyio

from benchmarks.faults import planted
from benchmarks.faults.checks import Evidence
from benchmarks.faults.daemons import ROOT, eventually
from benchmarks.faults.flaky import MODEL_FAULTS, SEND_FAULTS, deck
from benchmarks.faults.outages import Outages
from benchmarks.faults.traffic import NUMBER, mixed
from tests.platforms.mcp_server import logged

FLEET = {"ingress-1": "ingress", "ingress-2": "ingress", "worker-1": "worker", "worker-2": "worker"}
DEATH = "MCP server died"
LEFT = "SELECT id, state FROM inbox UNION ALL SELECT id, state FROM outbox WHERE state <> 'sent'"


@dataclass(frozen=True)
class Size:
    messages: int = 10_000
    conversations: int = 200
    per_second: float = 20
    kills: int = 8
    rounds: int = 2
    """How often each other outage strikes: among the kills, and again in the stretch without them."""
    measures_memory: bool = True
    """False leaves that stretch out."""
    faults_in: int = 100
    """So many sends, or model requests, hold each of their faults once."""
    deaths_in: int = 500
    outage_seconds: float = 8
    model_timeout: float = 10
    most_seconds: float = 1800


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
    most_seconds=400,
)


class FaultRun:
    def __init__(self, stage, size, seed, report=lambda line: None):
        self._stage, self._size, self._seed, self._report = stage, size, seed, report
        self._random, self._ledger = Random(seed), stage.folder / "ledger.jsonl"
        self._outages = Outages(stage, Random(f"{seed} outages"), size.outage_seconds)
        expected = [*self._outages.kills, *self._outages.kinds, DEATH, *(f"model: {each}" for each in MODEL_FAULTS)]
        expected += [f"{platform.name}: {each}" for platform in stage.platforms for each in SEND_FAULTS]
        self._evidence = Evidence(stage.traffic, expected, stage.happened, self._outages.spans)
        self._words = mixed(self._random, charges_in=20, deaths_in=size.deaths_in)

    async def run(self):
        self._add_daemons()
        try:
            with anyio.fail_after(self._size.most_seconds):
                await self._play()
        except TimeoutError:
            self._evidence.troubles.append("the daemons did not recover in time")
        await self._gather()
        return self._evidence

    def _add_daemons(self):
        ledger = {"command": sys.executable, "args": ["-m", "benchmarks.faults.ledger", str(self._ledger)]}
        for name, role in (FLEET if self._stage.postgres else {"daemon": "both"}).items():
            self._stage.add_daemon(
                name,
                role=role,
                model={"timeout_seconds": self._size.model_timeout},
                mcp={"servers": {"ledger": ledger | {"cwd": str(ROOT)}}},
                tools={"rules": [{"tool": "mcp__ledger__charge", "action": "allow"}]},
            )

    async def _play(self):
        stage, size, traffic, random = self._stage, self._size, self._stage.traffic, self._random
        await stage.until_ready()
        # Before any outage, since Discord lets no bot fetch a person's first DM afterwards.
        conversations = await traffic.conversations(size.conversations)
        await traffic.at_pace([(each, "hello") for each in conversations], size.per_second)
        await traffic.until_answered(120)
        stage.model.deck = deck(Random(f"{self._seed} model"), MODEL_FAULTS, size.faults_in)
        for platform in stage.platforms:
            platform.deck = deck(Random(f"{self._seed} {platform.name}"), SEND_FAULTS, size.faults_in)

        others = [*self._outages.kinds] * size.rounds
        rough = [*self._outages.kills] * max(size.kills // len(self._outages.kills), 1) + others
        rough, calm = random.sample(rough, len(rough)), random.sample(others, len(others) * size.measures_memory)
        script = [(random.choice(conversations), next(self._words)) for _ in range(size.messages - len(conversations))]
        cut = len(script) // 2 if calm else len(script)
        await self._endure(rough, script[:cut])
        if calm:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._weigh)
                await self._endure(calm, script[cut:])
                tasks.cancel_scope.cancel()
        await traffic.until_answered(300)
        await eventually(lambda: not stage.rows(LEFT), 120)

    async def _endure(self, kinds, script):
        stage, pace = self._stage, self._size.per_second
        for index, kind in enumerate(kinds):
            gate_set = script[len(script) * index // len(kinds) : len(script) * (index + 1) // len(kinds)]
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(stage.traffic.at_pace, gate_set, pace)
                await anyio.sleep(self._random.uniform(0.1, 0.4) * len(gate_set) / pace)
                began, took_effect = time.monotonic(), await self._outages.strike(kind)
                await self._search()  # now, since a journal is soon written over
                await stage.until_ready()
                seconds = time.monotonic() - began
            self._report(
                f"{kind}{'' if took_effect else ' (no effect)'}: ready after {seconds:.0f} s; "
                f"{len(stage.traffic.messages)} sent, {len(stage.traffic.unanswered())} waiting; "
                f"{', '.join(f'{each.megabytes():.0f}' for each in stage.daemons if each.running)} MB"
            )

    async def _weigh(self):
        while True:
            for daemon in self._stage.daemons:
                if daemon.running:
                    self._evidence.memory[daemon.name].append(daemon.megabytes())
            await anyio.sleep(1)

    async def _search(self):
        self._evidence.searched_bytes, finds = await anyio.to_thread.run_sync(planted.search, self._stage.folder)
        self._evidence.leaks |= finds

    async def _gather(self):
        stage, evidence = self._stage, self._evidence
        await self._search()
        for daemon in stage.daemons:
            status = "no end"
            with anyio.move_on_after(60):
                status = await daemon.end(signal.SIGTERM)
            evidence.troubles += [f"{daemon.name} met SIGTERM with {status}"] if status != 0 else []
            evidence.troubles += [f"{daemon.name} exited by itself, with status {each}" for each in daemon.surprises]
        await self._search()
        evidence.leaks |= stage.model.leaks
        if stage.postgres:  # its files hold long values compressed
            for (table,) in stage.rows("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
                content = str(stage.rows(f'SELECT * FROM "{table}"')).encode()
                evidence.leaks |= {f"{each} in the table {table}" for each in planted.found_in(content)}
        evidence.troubles += [f"row {row} is still {state}" for row, state in stage.rows(LEFT)]
        for text, repeats in stage.rows("SELECT text, repeats FROM outbox WHERE repeats > 0"):
            evidence.repeats.update(dict.fromkeys(map(int, NUMBER.findall(text)), repeats))
        calls = [each["arguments"] for each in logged(self._ledger)]
        evidence.charges = [each["number"] for each in calls]
        stage.happened[DEATH] = sum("exited with status -9" in line for each in stage.daemons for _, line in each.lines)
