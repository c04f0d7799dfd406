"""A daemon's policy and store, without the rest of it."""

from contextlib import asynccontextmanager
from dataclasses import dataclass

import anyio

from gateway.admin.rules.book import Rulebook
from gateway.config.load import load_config
from gateway.runtime.live_config import LiveConfig
from gateway.store.actions import Admin
from gateway.store.database import Store

AMY = Admin("amy", "console")


def rule(name, more=""):
    return f'[[gates.rules]]\nname = "{name}"\naction = "drop"\n{more}'


@dataclass
class Keeper:
    live: LiveConfig
    store: Store

    @property
    def book(self):
        return Rulebook(self.store, self.live.config, self.live.pipeline)

    @property
    def names(self):
        return [gate.rule.name for gate in self.live.pipeline.rules]

    async def in_force(self):
        await self.live.caught_up()
        return self.names

    async def save(self, text):
        return await self.book.save(text, await self.book.saved(), AMY)


@asynccontextmanager
async def keeping(file, *database):
    config = load_config(file)
    with Store(config.data_folder, *database) as store:
        live = LiveConfig(config)
        await live.start(store)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(live.watch, store)
            yield Keeper(live, store)
            tasks.cancel_scope.cancel()
