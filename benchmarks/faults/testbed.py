"""What a run needs: the fakes, a disk, a database and the daemons."""

import sqlite3
from collections import Counter
from contextlib import AsyncExitStack, asynccontextmanager, closing

import anyio
import psycopg

import tests.conftest  # noqa: F401 - keeps the real tokens of whoever runs this from the daemons
from benchmarks.faults.clocks import Clocks
from benchmarks.faults.daemons import Daemon
from benchmarks.faults.disks import SizeLimit
from benchmarks.faults.flaky import FlakyDiscord, FlakySlack, FlakyTelegram
from benchmarks.faults.models import FlakyJudge, FlakyModel
from benchmarks.faults.network import DistantPostgres
from benchmarks.faults.traffic import Traffic
from gateway.weights.cache import models_cache
from tests.platforms.postgres import PostgresServer

READY_SECONDS = 300
NO_RATE_LIMIT = {"rate": {"per_minute": 0}}
"""So that every message is owed an answer."""
PLATFORMS = (FlakySlack, FlakyDiscord, FlakyTelegram)


class Testbed:
    def __init__(self, folder, platforms):
        self.folder = folder
        self.happened = Counter()
        self.daemons = []
        self.tokens = []
        """Secrets that are made during the run, and are searched for like the planted values."""
        self.model = FlakyModel(self.happened, self.tokens)
        self.judge = FlakyJudge(self.happened, self.tokens)
        self.documents = folder / "documents"
        """The team's own files. Everything that the daemons write is under `self.written`."""
        self.written = folder / "written"
        self.platforms = [kind(self.happened) for kind in platforms]
        self.traffic = Traffic(self.platforms)
        self.disk = self.postgres = self.database = self.clocks = None

    def add_daemon(self, name, *, model=None, **settings):
        settings |= {
            "model": self.model.settings() | (model or {}),
            "channels": {each.name: each.settings() | {"allow": ["*"]} for each in self.platforms},
            "gates": settings.get("gates", {}) | NO_RATE_LIMIT,
        }
        if isinstance(self.postgres, DistantPostgres):
            settings["database"] = self.postgres.url_for(name, self.database)
        elif self.database:
            settings["database"] = self.database
        environment = {"GATEHOUSE_CACHE": str(models_cache().parent)}
        environment |= self.clocks.environment(name) if self.clocks else {}
        self.daemons.append(Daemon(name, self.disk.folder / name, self.written / f"{name}.log", settings, environment))
        return self.daemons[-1]

    async def until_ready(self, *daemons):
        """Starts those that are not running. Without names, it means all."""
        with anyio.fail_after(READY_SECONDS):
            async with anyio.create_task_group() as tasks:
                for daemon in daemons or self.daemons:
                    tasks.start_soon(daemon.until_ready)

    def rows(self, query):
        # Read-only, or closing it would recover and empty the journal that a killed daemon has left.
        file = f"{(self.daemons[0].folder / 'data/gatehouse.db').as_uri()}?mode=ro"
        db = psycopg.connect(self.database) if self.database else sqlite3.connect(file, timeout=30, uri=True)
        with closing(db):
            return db.execute(query).fetchall()

    async def rows_if_up(self, query):
        try:
            return await anyio.to_thread.run_sync(self.rows, query)
        except (psycopg.OperationalError, sqlite3.OperationalError):
            return []

    def table_names(self):
        if self.postgres:
            return [name for (name,) in self.rows("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")]
        return [name for (name,) in self.rows("SELECT name FROM sqlite_master WHERE type = 'table'")]


@asynccontextmanager
async def open_testbed(folder, database, disk=SizeLimit, platforms=PLATFORMS, server=PostgresServer, *, clocks=False):
    """The logs are beside the disk and not on it. With `clocks`, each process gets one that can be set."""
    testbed = Testbed(folder, platforms)
    (testbed.written / "disk").mkdir(parents=True)
    testbed.documents.mkdir()
    testbed.clocks = Clocks(folder / "clocks") if clocks else None
    async with AsyncExitStack() as stack:
        testbed.disk = stack.enter_context(disk(testbed.written / "disk"))
        for fake in (testbed.model, testbed.judge, *testbed.platforms):
            await stack.enter_async_context(fake)
        if database == "postgres":
            log = stack.enter_context((testbed.written / "postgres.log").open("ab"))
            testbed.postgres = server(durable=True, within=testbed.disk.folder, log=log)
            if clocks:
                testbed.postgres.environment = testbed.clocks.environment("postgres")
            stack.enter_context(testbed.postgres)
            testbed.database = testbed.postgres.new_database()
        try:
            yield testbed
        finally:
            with anyio.CancelScope(shield=True):
                for daemon in testbed.daemons:
                    await daemon.end()
