"""The fault run: steady traffic, with one outage in each part of it, and failing sends and requests throughout."""

import itertools
import signal
import sys
import time
import traceback
from contextlib import AsyncExitStack
from random import Random

import anyio

from benchmarks.faults import planted, script
from benchmarks.faults.admin import Admin
from benchmarks.faults.checks import Evidence
from benchmarks.faults.daemons import ROOT, eventually
from benchmarks.faults.flaky import SEND_FAULTS, fault_sequence
from benchmarks.faults.models import JUDGE_FAULTS, LOOKUP, MODEL_FAULTS
from benchmarks.faults.outages import Outages
from benchmarks.faults.traffic import NUMBER
from tests.platforms.mcp_server import logged

CLUSTER = {"ingress-1": "ingress", "ingress-2": "ingress", "worker-1": "worker", "worker-2": "worker"}
DEATH = "MCP server died"
RELEASE = "answer after a release"
LEFT = """SELECT id, state FROM inbox UNION ALL SELECT id, state FROM outbox WHERE state <> 'sent'
UNION ALL SELECT id, 'in the overflow' FROM overflow
UNION ALL SELECT conversation_id, 'waiting for its draft to be deleted' FROM leftover_drafts"""
DOCUMENT_EVERY = 4
"""The admin adds a document at every so many outages, which then strike while it is indexed."""


class FaultRun:
    def __init__(self, testbed, size, seed, report=lambda line: None):
        self._testbed = testbed
        self._size = size
        self._seed = seed
        self._report = report
        self._random = Random(seed)
        self._ledger = testbed.written / "ledger.jsonl"
        self._outages = Outages(testbed, Random(f"{seed} outages"), size.outage_seconds)
        self._admin = Admin(testbed)
        self._mail = None
        self._judges_messages = False
        self._evidence = Evidence(testbed.traffic, self._expected(), testbed.happened, self._outages.spans)

    async def run(self):
        async with AsyncExitStack() as stack:
            if self._size.mix.mail:
                from benchmarks.faults.accounts import Mail

                self._mail = await stack.enter_async_context(Mail(self._testbed.written / "mail", self._testbed.tokens))
            try:
                with anyio.fail_after(self._size.max_seconds):
                    await self._play()
            except TimeoutError:
                self._evidence.problems.append("the daemons did not recover in time")
            except Exception:  # what has happened so far is still worth checking
                self._evidence.problems.append(f"the run broke off: {traceback.format_exc()}")
            await self._gather()
        return self._evidence

    def _expected(self):
        expected = [*self._outages.kills, *self._outages.kinds, DEATH, "judged: pay", RELEASE]
        expected += [f"model: {each}" for each in MODEL_FAULTS]
        expected += [f"{platform.name}: {each}" for platform in self._testbed.platforms for each in SEND_FAULTS]
        expected += ["sign-in"] if self._size.mix.mail else []
        if self._size.is_full:
            expected += ["model: 503", "judged: threats", *(f"judge: {each}" for each in JUDGE_FAULTS)]
        return expected

    def _add_daemons(self):
        testbed = self._testbed
        ledger = {"command": sys.executable, "args": ["-m", "benchmarks.faults.ledger", str(self._ledger)]}
        servers = {"ledger": ledger | {"cwd": str(ROOT)}}
        allowed = ["mcp__ledger__charge"]
        if self._mail:
            servers["mail"] = self._mail.settings(oauth={"per_person": True})
            allowed.append(LOOKUP)
        for name, role in (CLUSTER if testbed.postgres else {"daemon": "both"}).items():
            testbed.add_daemon(
                name,
                role=role,
                model={"timeout_seconds": self._size.model_timeout},
                judge={"model": testbed.judge.settings()},
                gates={"rules": self._rules()},
                mcp={"servers": servers},
                tools={"rules": [{"tool": each, "action": "allow"} for each in allowed]},
                knowledge={"handbook": {"path": str(testbed.documents)}} if self._size.mix.searches else {},
                http={"public_url": testbed.daemons[0].url} if testbed.daemons else {},
            )

    def _rules(self):
        chats = sorted({f"{each.platform.name}:{each.root.chat}" for each in self._reviewed})
        pay = {"name": "pay", "about": "what a person earns", "on": ["reply"], "chats": chats, "action": "hold"}
        threats = {"name": "threats", "about": "a threat", "when": 'text.contains("then?")', "action": "hold"}
        return [pay, threats] if self._judges_messages else [pay]

    async def _play(self):
        testbed = self._testbed
        size = self._size
        traffic = testbed.traffic
        self._conversations = await traffic.conversations(size.conversations)
        # Half of the groups, since no answer is streamed where a rule could hold it.
        self._reviewed = [each for each in self._conversations if each.root and each.room < 2]
        self._add_daemons()
        await testbed.until_ready()
        # Before any outage, since Discord lets no bot fetch a person's first DM afterwards.
        await traffic.at_pace([(each, "hello") for each in self._conversations], size.per_second)
        await traffic.until_answered(120)
        self._start_failing()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._admin.keep_releasing, size.release_seconds)
            if self._mail:
                from benchmarks.faults.accounts import follow_links

                tasks.start_soon(follow_links, testbed, self._conversations)
            await self._phases()
            await traffic.until_answered(300)
            await eventually(lambda: not testbed.rows(LEFT), 120)
            tasks.cancel_scope.cancel()

    def _start_failing(self):
        testbed = self._testbed
        faults = {testbed.model: MODEL_FAULTS} | dict.fromkeys(testbed.platforms, SEND_FAULTS)
        faults |= {testbed.judge: JUDGE_FAULTS} if self._size.is_full else {}
        for index, (fake, kinds) in enumerate(faults.items()):
            drawn = fault_sequence(Random(f"{self._seed} {index}"), kinds, self._size.faults_in)
            fake.fault_sequence = itertools.chain(itertools.islice(drawn, self._size.faulty), itertools.repeat(None))

    async def _phases(self):
        size = self._size
        random = self._random
        lines = iter(script.Script(random, size.mix, self._conversations, self._reviewed))
        others = [*self._outages.kinds] * size.rounds
        with_kills = [*self._outages.kills] * max(size.kills // len(self._outages.kills), 1) + others
        with_kills = random.sample(with_kills, len(with_kills))
        count = size.messages - size.conversations
        if not size.is_full:
            await self._send_through(with_kills, list(itertools.islice(lines, count)))
            return
        await self._send_through(with_kills, list(itertools.islice(lines, count * 45 // 100)))
        await self._outlast_the_model(list(itertools.islice(lines, min(count // 20, 500))))
        left = size.messages - len(self._testbed.traffic.messages) - len(others) // DOCUMENT_EVERY - 1
        left -= len(self._admin.code_words)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._sample_memory)
            await self._send_through(random.sample(others, len(others)), list(itertools.islice(lines, left)))
            tasks.cancel_scope.cancel()
        await self._look_up_each_document()
        missing = size.messages - len(self._testbed.traffic.messages)
        await self._testbed.traffic.at_pace(itertools.islice(lines, max(missing, 0)), size.per_second)

    async def _send_through(self, kinds, lines):
        testbed = self._testbed
        pace = self._size.per_second
        for index, kind in enumerate(kinds):
            batch = lines[len(lines) * index // len(kinds) : len(lines) * (index + 1) // len(kinds)]
            if self._size.is_full and index in (len(kinds) // 3, 2 * len(kinds) // 3):
                self._switch_judging_of_messages()
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(testbed.traffic.at_pace, batch, pace)
                if self._size.mix.searches and index % DOCUMENT_EVERY == 0:
                    self._admin.add_document()
                await anyio.sleep(self._random.uniform(0.1, 0.4) * len(batch) / pace)
                outcome = await self._strike(kind)
            self._report_state(outcome)

    def _switch_judging_of_messages(self):
        """With a judged rule on messages, none is screened before it is acknowledged. The run takes both ways."""
        self._judges_messages = not self._judges_messages
        self._testbed.daemons[0].configure_rules(self._rules())

    async def _strike(self, kind):
        began = time.monotonic()
        took_effect = await self._outages.strike(kind)
        if kind in self._outages.kills or kind == "full disk":
            await self._search()  # now, since a journal is soon written over
        await self._testbed.until_ready()
        self._evidence.disruptions.append((began, time.monotonic()))
        return f"{kind}{'' if took_effect else ' (no effect)'}: ready after {time.monotonic() - began:.0f} s"

    async def _outlast_the_model(self, lines):
        """It answers 503 for minutes. Halfway through, a daemon is killed."""
        testbed = self._testbed
        seconds = self._size.model_outage_seconds
        await testbed.traffic.until_answered(60)  # so that a late notice is not merely behind a backlog
        began = time.monotonic()
        testbed.model.is_down = True
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(testbed.traffic.at_pace, lines, len(lines) / seconds)
            await anyio.sleep(seconds / 2)
            await self._strike(next(iter(self._outages.kills)))
            await anyio.sleep(max(began + seconds - time.monotonic(), 0))
        testbed.model.is_down = False
        self._evidence.model_outage = (began, ended := time.monotonic())
        await testbed.traffic.until_answered(120)
        self._report_state(f"model outage of {ended - began:.0f} s: caught up after {time.monotonic() - ended:.0f} s")

    async def _look_up_each_document(self):
        await eventually(self._admin.is_all_indexed, 180, every=2)
        asking = itertools.cycle(each for each in self._conversations if "deletions" not in each.platform.features)
        lines = [(next(asking), f"{script.SEARCH}{word}") for word in self._admin.code_words]
        await self._testbed.traffic.at_pace(lines, self._size.per_second)

    def _report_state(self, what):
        testbed = self._testbed
        memory = ", ".join(f"{each.megabytes():.0f}" for each in testbed.daemons if each.running)
        waiting = len(testbed.traffic.unanswered())
        self._report(f"{what}; {len(testbed.traffic.messages)} sent, {waiting} waiting; {memory} MB")

    async def _sample_memory(self):
        while True:
            for daemon in self._testbed.daemons:
                if daemon.running:
                    self._evidence.memory[daemon.name].append(daemon.megabytes())
            await anyio.sleep(1)

    async def _search(self):
        testbed = self._testbed
        size, finds = await anyio.to_thread.run_sync(planted.search, testbed.written, tuple(testbed.tokens))
        self._evidence.searched_bytes = size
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
        evidence.leaks |= testbed.model.leaks | testbed.judge.leaks
        self._read_tables()
        evidence.charges = [each["arguments"]["number"] for each in logged(self._ledger)]
        evidence.released_at = self._admin.released_at
        shown = (post.text for posts in testbed.traffic.posts().values() for post in posts)
        answered = {int(number) for text in shown for number in NUMBER.findall(text)}
        testbed.happened[RELEASE] = len(answered & evidence.released_at.keys())
        evidence.parked = testbed.model.parked
        evidence.lookups = self._mail.lookups if self._mail else []
        evidence.unfound_documents = set(self._admin.code_words) - testbed.model.code_words
        testbed.happened[DEATH] = sum(
            "exited with status -9" in line for each in testbed.daemons for _, line in each.lines
        )

    def _read_tables(self):
        """Row by row, since a long value is split over SQLite's pages, and compressed in PostgreSQL's."""
        testbed = self._testbed
        evidence = self._evidence
        for table in testbed.table_names():
            content = str(testbed.rows(f'SELECT * FROM "{table}"'))
            found = planted.found_in(content.encode(), testbed.tokens)
            evidence.leaks |= {f"{each} in the table {table}" for each in found}
            evidence.withdrawn |= dict.fromkeys(map(int, script.WITHDRAWN.findall(content)), table)
        evidence.problems += [f"row {row} is still {state}" for row, state in testbed.rows(LEFT)]
        for text, repeats in testbed.rows("SELECT text, repeats FROM outbox WHERE repeats > 0"):
            evidence.repeats.update(dict.fromkeys(map(int, NUMBER.findall(text)), repeats))
