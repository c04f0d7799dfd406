"""Checks the budgets before each model request, and records its cost afterwards, however it ends."""

import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from copy import copy
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Self

import anyio
from pydantic_ai.exceptions import UnexpectedModelBehavior
from pydantic_ai.messages import ModelResponse
from pydantic_ai.usage import RequestUsage

from gateway.agent.context import TurnContext
from gateway.agent.cost import budgets
from gateway.agent.cost.ledger import RunningTotal, record_usage
from gateway.agent.settings import ModelSettings
from gateway.agent.tokens import text_of
from gateway.agent.turn import Turn
from gateway.common.clock import now
from gateway.common.logs import first_cause
from gateway.config.model import Config
from gateway.config.prices import cost_of, is_free, price_of
from gateway.domain.notices.budgets import NO_PRICE
from gateway.domain.usage import TOKENS, Purpose, Usage
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, Transaction

BYTES_IN_A_TOKEN = 4
STOPPED = "stopped"


@dataclass
class MeteredRequest:
    """Times one request from its start, and works out what it used."""

    sent: Callable[[], str]
    """Its text, which is only asked for when the provider gives no count."""
    response: ModelResponse | None = None
    """As much of it as has come."""
    whole: bool = False
    error: BaseException | None = None
    started_at: datetime = field(default_factory=now)
    began: float = field(default_factory=time.monotonic)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self.error = error and first_cause(error)

    def usage(self, config: Config, model: ModelSettings, agent: str, purpose: Purpose) -> Usage:
        used, estimated = _counted(self)
        price = price_of(config, model, self.response.provider_details if self.response else None)
        return Usage(
            model=model.name,
            agent=agent,
            purpose=purpose,
            started_at=self.started_at,
            milliseconds=round((time.monotonic() - self.began) * 1000),
            failure=_failure(self.error) if self.error else "",
            **{name: getattr(used, name) for name in TOKENS},
            estimated=estimated and not (price is not None and is_free(price)),
            cost=cost_of(price, used),
        )


@dataclass(frozen=True)
class Meter:
    """Charges the requests of one turn."""

    store: Store
    live: LiveConfig
    running: RunningTotal
    turn: Turn
    purpose: Purpose

    @asynccontextmanager
    async def request(self, model: ModelSettings, sent: Callable[[], str]) -> AsyncIterator[MeteredRequest]:
        """Raises `OverBudgetError` instead of entering."""
        context = TurnContext(self.live.config, self.turn.entries)
        balances = await self._check(context, model) if context.config.budgets.any else []
        metered = MeteredRequest(sent)
        try:
            with metered:
                yield metered
        finally:
            usage = metered.usage(context.config, model, context.name, self.purpose)
            self.turn.usage.append(usage)
            self.running.add(usage)
            # The usual request is stored with its step, which saves a transaction. Other turns must see a budgeted one.
            if balances or metered.error or self.purpose != "turn":
                with anyio.CancelScope(shield=True):
                    await self.store.run(partial(self._store_now, context, balances, usage))

    async def _check(self, context: TurnContext, model: ModelSettings) -> list[budgets.Balance]:
        def read(tx: Transaction) -> list[budgets.Balance]:
            record_usage(tx, context.config, self.turn)
            balances = budgets.of_turn(tx, context)
            budgets.warn_admins(tx, context, balances)
            return balances

        if (price := price_of(context.config, model)) is None:  # an edit has priced a model that waits for a restart
            raise budgets.OverBudgetError(NO_PRICE())
        if is_free(price):
            return []
        balances = await self.store.run(read)
        budgets.refuse_if_used_up(balances, context.config.timezone)
        return balances

    def _store_now(
        self, context: TurnContext, balances: Sequence[budgets.Balance], usage: Usage, tx: Transaction
    ) -> None:
        record_usage(tx, context.config, self.turn)
        budgets.warn_admins(tx, context, balances, usage.cost or 0)


def _counted(metered: MeteredRequest) -> tuple[RequestUsage, bool]:
    """The tokens used, and whether they are an estimate."""
    response = metered.response
    # Providers charge for work that we stopped waiting for, but not for a request that they refused.
    worked = (anyio.get_cancelled_exc_class(), TimeoutError, UnexpectedModelBehavior)
    if not (response or isinstance(metered.error, worked)):
        return RequestUsage(), False
    given = response.usage if response else RequestUsage()
    used = copy(given)
    # A count that cannot be priced would slip past every budget.
    for name in TOKENS:
        setattr(used, name, max(getattr(used, name), 0))
    if (cached := used.cache_read_tokens + used.cache_write_tokens) > used.input_tokens:
        used.input_tokens += cached  # some compatible servers count the two apart
    written = partial(text_of, [response] if response else [])
    if metered.whole and used.input_tokens and (used.output_tokens or not written()):
        return used, used != given
    used.input_tokens = used.input_tokens or _tokens(metered.sent())
    used.output_tokens = max(used.output_tokens, _tokens(written()))
    return used, True


def _tokens(text: str) -> int:
    return -(-len(text.encode(errors="replace")) // BYTES_IN_A_TOKEN)


def _failure(error: BaseException) -> str:
    if isinstance(error, anyio.get_cancelled_exc_class()):
        return STOPPED
    return f"status {status}" if (status := getattr(error, "status_code", None)) else type(error).__name__
