"""A daemon's policy and store, without the rest of it."""

from contextlib import asynccontextmanager
from dataclasses import dataclass

import anyio

from gateway.admin.rules.book import Rulebook
from gateway.config.load import load_config
from gateway.runtime.config_watcher import ConfigWatcher
from gateway.runtime.live_config import LiveConfig, Snapshot
from gateway.store.actions import Admin
from gateway.store.database import Store

AMY = Admin("amy", "console")


def rule(name, more=""):
    return f'[[gates.rules]]\nname = "{name}"\naction = "drop"\n{more}'


@dataclass
class Keeper:
    live: LiveConfig
    store: Store
    watcher: ConfigWatcher

    @property
    def book(self):
        return Rulebook(self.store, self.live.config, self.live.pipeline)

    @property
    def names(self):
        return [gate.rule.name for gate in self.live.pipeline.rules]

    async def in_force(self):
        await self.watcher.caught_up()
        return self.names

    async def save(self, text):
        return await self.book.save(text, await self.book.saved(), AMY)


@asynccontextmanager
async def keeping(file, *database):
    config = load_config(file)
    with Store(config.data_folder, *database) as store:
        live = LiveConfig(Snapshot.of(config))
        watcher = ConfigWatcher(live, store)
        await watcher.start()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(watcher.run)
            yield Keeper(live, store, watcher)
            tasks.cancel_scope.cancel()
