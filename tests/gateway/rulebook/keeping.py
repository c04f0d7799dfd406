"""A daemon's policy and store, without the rest of it."""

from contextlib import asynccontextmanager
from dataclasses import dataclass

import anyio

from gateway.config.load import load_config
from gateway.policy import Policy
from gateway.rulebook.book import Rulebook
from gateway.store.actions import Admin
from gateway.store.database import Store

AMY = Admin("amy", "console")


def rule(name, more=""):
    return f'[[gates.rules]]\nname = "{name}"\naction = "drop"\n{more}'


@dataclass
class Keeper:
    policy: Policy
    store: Store

    @property
    def book(self):
        return Rulebook(self.store, self.policy.config, self.policy.pipeline)

    @property
    def names(self):
        return [gate.rule.name for gate in self.policy.pipeline.rules]

    async def in_force(self):
        await self.policy.caught_up()
        return self.names

    async def save(self, text):
        return await self.book.save(text, await self.book.saved(), AMY)


@asynccontextmanager
async def keeping(file, *database):
    config = load_config(file)
    with Store(config.data_folder, *database) as store:
        policy = Policy(config)
        await policy.start(store)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(policy.watch, store)
            yield Keeper(policy, store)
            tasks.cancel_scope.cancel()
