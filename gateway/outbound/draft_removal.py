"""Deletes drafts from chats. One that cannot go at once is stored and tried again, so that no answer waits for it."""

from collections.abc import Mapping
from functools import partial

import anyio

from adapters.adapter import Refused, Unknown
from adapters.message import Address
from gateway.common.repeating import every
from gateway.outbound.attempts import guarded, is_final, wait_after
from gateway.runtime.channel_supervisor import Channel
from gateway.store.database import Store, Transaction
from gateway.store.leftover_drafts import LeftoverDraft
from gateway.store.outbox import Reply

LONGEST_WAIT = 60
"""A channel's leftover drafts share one wait, so a single one that keeps failing must not set it to hours."""


class DraftRemoval:
    def __init__(self, store: Store, channels: Mapping[str, Channel]) -> None:
        self._store = store
        self._channels = channels
        self._has_more: dict[str, anyio.Event] = {}

    async def remove(self, reply: Reply, draft_id: str) -> None:
        if await self._delete(reply.address, draft_id):
            await self._store.run(lambda tx: tx.leftover_drafts.add(reply.conversation_id, draft_id))
            if has_more := self._has_more.get(reply.address.channel):
                has_more.set()

    async def run(self, channel: str) -> None:
        """Runs beside the channel's sends, in the same daemon."""
        await self._channels[channel].started.wait()
        await every(0, partial(self._remove_next, channel), "Deleting drafts")

    async def _remove_next(self, channel: str) -> None:
        self._has_more[channel] = anyio.Event()
        draft = await self._store.run(lambda tx: tx.leftover_drafts.first(channel), durable=False)
        if draft is None:
            await self._has_more[channel].wait()
            return
        failure = await self._delete(draft.address, draft.draft_id)
        wait = wait_after(failure, draft.failures) if failure else None
        await self._store.run(partial(_record, draft, wait is None), durable=False)
        await anyio.sleep(min(wait or 0, LONGEST_WAIT))

    async def _delete(self, address: Address, draft_id: str) -> Refused | Unknown | None:
        """Returns the failure, if it is worth another try."""
        outcome = await guarded(self._channels[address.channel].adapter.delete(address, draft_id))
        return outcome if isinstance(outcome, Refused | Unknown) and not is_final(outcome) else None


def _record(draft: LeftoverDraft, is_over: bool, tx: Transaction) -> None:
    if is_over:
        tx.leftover_drafts.remove(draft)
    else:
        tx.leftover_drafts.count_failure(draft)
