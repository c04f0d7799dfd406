"""The turns that the model reads again, parsed once and kept within a size."""

from collections.abc import Sequence
from dataclasses import replace

from cachetools import LRUCache
from pydantic_ai.messages import ModelMessage, ModelMessagesTypeAdapter, ModelRequest, UserPromptPart

from gateway.store.database import Store, Transaction

CACHED_CHARACTERS = 20_000_000
Turn = tuple[int, int, list[ModelMessage]]
"""A turn's id, its stored size and its messages."""


class RecentTurns:
    def __init__(self, store: Store, limit: int) -> None:
        self._store, self._limit = store, limit
        # By turn, and asked for only by ids fresh from the store, so that what was erased there is not read from here.
        self._parsed: LRUCache[int, Turn] = LRUCache(CACHED_CHARACTERS, getsizeof=lambda turn: turn[1])

    async def recall(self, conversation_id: int) -> list[Turn]:
        return await self._store.run(lambda tx: self._recall(tx, conversation_id))

    async def leave_behind(self, conversation_id: int, turn: Turn) -> None:
        await self._store.run(lambda tx: tx.history.start_after(conversation_id, turn[0]))

    def _recall(self, tx: Transaction, conversation_id: int) -> list[Turn]:
        sizes = tx.history.sizes(conversation_id)
        if (total := sum(sizes.values())) > self._limit:
            # Half at once, not a turn at a time: between cuts the requests share a prefix, which providers cache.
            while total > self._limit / 2:
                total -= sizes.pop(oldest := next(iter(sizes)))
            tx.history.start_after(conversation_id, oldest)
        turns = {each: self._parsed[each] for each in sizes if each in self._parsed}
        for each, stored in tx.history.read(sizes.keys() - turns.keys()).items():
            turns[each] = (each, len(stored), ModelMessagesTypeAdapter.validate_json(stored))
            if len(stored) <= CACHED_CHARACTERS:
                self._parsed[each] = turns[each]
        return [turns[each] for each in sizes]


def storable(messages: Sequence[ModelMessage]) -> str:
    """Without images, which cannot be redacted, and without the instructions, which every request is given anew."""
    kept = [
        replace(each, parts=[_without_images(part) for part in each.parts], instructions=None)  # type: ignore[misc]
        if isinstance(each, ModelRequest)
        else each
        for each in messages
    ]
    return ModelMessagesTypeAdapter.dump_json(kept).decode()


def _without_images(part: object) -> object:
    if isinstance(part, UserPromptPart) and not isinstance(part.content, str):
        return replace(part, content=[each if isinstance(each, str) else "(an image)" for each in part.content])
    return part
