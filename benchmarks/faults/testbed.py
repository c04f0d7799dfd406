"""What a run needs: the fakes, a disk, a database and the daemons."""

import sqlite3
from collections import Counter
from contextlib import AsyncExitStack, asynccontextmanager, closing

import anyio
import psycopg

import tests.conftest  # noqa: F401 - keeps the real tokens of whoever runs this from the daemons
from benchmarks.faults.daemons import Daemon
from benchmarks.faults.disks import SizeLimit
from benchmarks.faults.flaky import FlakyDiscord, FlakyModel, FlakySlack, FlakyTelegram
from benchmarks.faults.network import DistantPostgres
from benchmarks.faults.traffic import Traffic
from tests.platforms.postgres import PostgresServer

READY_SECONDS = 300
PLATFORMS = (FlakySlack, FlakyDiscord, FlakyTelegram)


class Testbed:
    def __init__(self, folder, platforms):
        self.folder = folder
        self.happened = Counter()
        self.daemons = []
        self.model = FlakyModel(self.happened)
        self.platforms = [kind(self.happened) for kind in platforms]
        self.traffic = Traffic(self.platforms)
        self.disk = self.postgres = self.database = None

    def add_daemon(self, name, *, model=None, **settings):
        settings |= {
            "model": self.model.settings() | (model or {}),
            "channels": {each.name: each.settings() | {"allow": ["*"]} for each in self.platforms},
            "gates": {"rate": {"per_minute": 0}},  # so that every message is owed an answer
        }
        if isinstance(self.postgres, DistantPostgres):
            settings["database"] = self.postgres.url_for(name, self.database)
        elif self.database:
            settings["database"] = self.database
        self.daemons.append(Daemon(name, self.disk.folder / name, self.folder / f"{name}.log", settings))
        return self.daemons[-1]

    async def until_ready(self, *daemons):
        """Starts those that are not running. Without names, it means all."""
        with anyio.fail_after(READY_SECONDS):
            async with anyio.create_task_group() as tasks:
                for daemon in daemons or self.daemons:
                    tasks.start_soon(daemon.until_ready)

    def rows(self, query):
        file = self.daemons[0].folder / "data/gatehouse.db"
        with closing(psycopg.connect(self.database) if self.database else sqlite3.connect(file, timeout=30)) as db:
            return db.execute(query).fetchall()


@asynccontextmanager
async def open_testbed(folder, database, disk=SizeLimit, platforms=PLATFORMS, server=PostgresServer):
    """The logs stay in `folder`, beside the disk and not on it."""
    testbed = Testbed(folder, platforms)
    (folder / "disk").mkdir(parents=True)
    async with AsyncExitStack() as stack:
        testbed.disk = stack.enter_context(disk(folder / "disk"))
        for fake in (testbed.model, *testbed.platforms):
            await stack.enter_async_context(fake)
        if database == "postgres":
            log = stack.enter_context((folder / "postgres.log").open("ab"))
            testbed.postgres = stack.enter_context(server(durable=True, within=testbed.disk.folder, log=log))
            testbed.database = testbed.postgres.new_database()
        try:
            yield testbed
        finally:
            with anyio.CancelScope(shield=True):
                for daemon in testbed.daemons:
                    await daemon.end()
