"""Stores what a turn's requests cost, and keeps the total of this run for the terminal."""

import logging

import anyio

from gateway.agent.context import TurnContext
from gateway.agent.cost.budgets import payer_of
from gateway.agent.turn import Turn
from gateway.config.model import Config
from gateway.domain.usage import Total, Usage, today
from gateway.store.database import Transaction

SHOW_SECONDS = 5
log = logging.getLogger(__name__)


def record_usage(tx: Transaction, config: Config, turn: Turn, *, kept: bool = False) -> None:
    """`kept` says that the turn's first message is known to be still stored."""
    if turn.usage:
        payer = payer_of(TurnContext(config, turn.entries))
        tx.spending.add(turn.ids[0], payer, today(config.timezone), turn.usage, kept=kept)
        for each in turn.usage:
            tx.traces.model_call(turn.ids[0], vars(each))
        tx.on_commit(turn.usage.clear)


class RunningTotal:
    """What this process has spent since it started."""

    def __init__(self) -> None:
        self.total = Total()
        self._changed = anyio.Event()

    def add(self, usage: Usage) -> None:
        self.total += Total.of(usage)
        self._changed.set()

    async def keep_showing(self) -> None:
        while True:
            await self._changed.wait()
            self._changed = anyio.Event()
            log.info("Spent so far in this run: %s", self.total.in_words)
            await anyio.sleep(SHOW_SECONDS)
