"""Calls that take something away, such as a reaction or a status. One that fails is tried again later."""

from dataclasses import dataclass

import anyio
from cachetools import TTLCache

from adapters.calls import CallError
from adapters.slack.api import Api, Json

RETRY_SECONDS = 5.0
GIVE_UP_SECONDS = 3600
MAX_PENDING = 1000


@dataclass(frozen=True)
class _Call:
    method: str
    arguments: Json


class Cleanup:
    """Owns the calls that are still to be made, by what they are about."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._pending: TTLCache[tuple[str, ...], _Call] = TTLCache(MAX_PENDING, GIVE_UP_SECONDS)

    async def call(self, about: tuple[str, ...], method: str, **arguments: object) -> None:
        self._pending[about] = _Call(method, arguments)
        await self._try(about)

    def cancel(self, about: tuple[str, ...]) -> None:
        self._pending.pop(about, None)

    def owed(self, method: str) -> int:
        return sum(each.method == method for each in self._pending.values())

    async def retry(self) -> None:
        for about in list(self._pending):
            await self._try(about)

    async def keep_retrying(self) -> None:
        while True:
            await anyio.sleep(RETRY_SECONDS)
            await self.retry()

    async def _try(self, about: tuple[str, ...]) -> None:
        if (call := self._pending.get(about)) is None:
            return
        try:
            await self._api.call(call.method, token=None, **call.arguments)
        except CallError as error:
            if not error.final:
                return
        if self._pending.get(about) is call:
            self.cancel(about)
