"""The faults that strike a whole process, connection or disk. Each is counted only once its effect has been seen."""

import itertools
import signal
import time
from contextlib import contextmanager
from functools import partial

import anyio

from benchmarks.faults.daemons import eventually

NOTICE_SECONDS = 60
HOUR = 3600
CLOCK_JUMPS = (2 * HOUR, -2 * HOUR, 100 * 24 * HOUR)
NO_SPACE = r"disk is full|disk I/O error|No space left|could not (extend|write)"


class Outages:
    def __init__(self, testbed, random, seconds):
        """An outage lasts up to `seconds` from when it is noticed."""
        self._testbed = testbed
        self._random = random
        self._seconds = seconds
        self.spans = []
        """From when to when a daemon could not have recorded how a send ended."""
        self.kinds = {"dropped sockets": self._drop, "full disk": self._fill_disk}
        self._jumps = itertools.cycle(CLOCK_JUMPS)
        if testbed.clocks:
            self.kinds["clock jump"] = self._jump_daemons_clock
        if testbed.clocks and testbed.postgres:
            self._database_jumps = itertools.cycle(CLOCK_JUMPS)
            self.kinds["database's clock jump"] = self._jump_databases_clock
        if testbed.postgres:
            self.kinds |= {
                "database restart": self._restart_database,
                "paused worker": partial(self._replace_worker, self._paused),
                "paused holder": partial(self._replace_holder, self._paused),
                "cut-off worker": partial(self._replace_worker, self._cut_off),
                "cut-off holder": partial(self._replace_holder, self._cut_off),
            }
            self.kills = {"killed worker": self._kill_worker, "killed holder": self._kill_holder}
        else:
            self.kills = {"killed daemon": self._kill_holder}

    async def strike(self, kind):
        took_effect = await (self.kinds | self.kills)[kind]()
        self._testbed.happened[kind] += bool(took_effect)
        return took_effect

    async def _kill_worker(self):
        return await self._kill(self._worker())

    async def _kill_holder(self):
        return await self._kill(self._holder(self._random.choice(self._testbed.platforms)))

    async def _kill(self, daemon):
        with self._span():
            return await daemon.end() == -signal.SIGKILL

    async def _replace_worker(self, outage):
        """Until the database has taken its turns away, and it has found that out."""
        with outage(worker := self._worker()) as began:
            await anyio.sleep(12)
            await self._let_it_last()
        return await eventually(lambda: worker.last_logged("stalled|too slow|out of reach", began), 10)

    async def _replace_holder(self, outage):
        """Until the other ingress has connected in its place."""
        holder = self._holder(platform := self._random.choice(self._testbed.platforms))
        with outage(holder):
            replaced = await eventually(lambda: self._holder(platform) is not holder, NOTICE_SECONDS)
            await self._let_it_last()
        return replaced

    async def _drop(self):
        before = {platform: platform.connections for platform in self._testbed.platforms}
        for platform in before:
            if platform.name == "discord" and self._random.random() < 0.5:
                platform.gateway.drop(resumable=True)
            else:
                await platform.drop_connections()
        return await eventually(lambda: all(each.connections > count for each, count in before.items()), 180)

    async def _fill_disk(self):
        with self._span() as began:
            with self._testbed.disk.full(self._testbed.daemons):
                noticed = await self._noticed(NO_SPACE, began)
                await self._let_it_last()
            if (server := self._testbed.postgres) and not server.running:  # it gives up if its own log cannot grow
                await anyio.to_thread.run_sync(server.crash)
                await anyio.to_thread.run_sync(server.start)
        return noticed

    async def _restart_database(self):
        with self._span() as began:
            await anyio.to_thread.run_sync(self._testbed.postgres.crash)
            noticed = await self._noticed("PostgreSQL", began)
            await self._let_it_last()
            await anyio.to_thread.run_sync(self._testbed.postgres.start)
        return noticed

    async def _jump_daemons_clock(self):
        """The clock jumps twice, since it is then corrected. The daemon is Slack's holder, or a worker."""
        daemon = self._random.choice([self._holder(self._testbed.platforms[0]), *self._testbed.daemons[-1:]])
        with self._testbed.clocks.shifted(daemon.name, seconds := next(self._jumps)):
            noticed = await eventually(lambda: abs(daemon.seconds_ahead() - seconds) < HOUR / 2, NOTICE_SECONDS)
            await anyio.sleep(2 + self._seconds)
        await anyio.sleep(5)  # Slack's SDK takes a jump forward for missed pongs, and drops its socket
        return noticed

    async def _jump_databases_clock(self):
        """Every daemon then looks stalled, and loses its work to another."""
        with self._span(), self._testbed.clocks.shifted("postgres", seconds := next(self._database_jumps)):
            await anyio.sleep(2 + self._seconds)
            [(reading,)] = self._testbed.rows("SELECT now()")
        await anyio.sleep(5)  # the channels may change hands at the correction, too
        return abs(reading.timestamp() - time.time() - seconds) < HOUR / 2

    def _worker(self):
        return self._random.choice([each for each in self._testbed.daemons if each.role == "worker"])

    def _holder(self, platform):
        return max(self._testbed.daemons, key=lambda each: each.last_logged(f"{platform.name} is connected"))

    async def _noticed(self, pattern, since):
        daemons = self._testbed.daemons
        return await eventually(lambda: any(each.last_logged(pattern, since) for each in daemons), NOTICE_SECONDS)

    async def _let_it_last(self):
        await anyio.sleep(self._random.uniform(0.2, 1) * self._seconds)

    @contextmanager
    def _paused(self, daemon):
        with self._span() as began:
            daemon.signal(signal.SIGSTOP)
            try:
                yield began
            finally:
                daemon.signal(signal.SIGCONT)

    @contextmanager
    def _cut_off(self, daemon):
        """From the database alone: it still reaches the platforms and the model."""
        with self._span() as began, self._testbed.postgres.cut_off(daemon.name):
            yield began

    @contextmanager
    def _span(self):
        yield (began := time.monotonic())
        self.spans.append((began, time.monotonic()))
