"""The turns that the model reads again, parsed once and kept within a size."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from cachetools import LRUCache
from pydantic_ai.messages import ModelMessage, ModelMessagesTypeAdapter, ModelRequest, ModelRequestPart, UserPromptPart

from gateway.store.database import Store, Transaction

CACHED_CHARACTERS = 20_000_000


class PastTurn(NamedTuple):
    id: int
    size: int
    messages: list[ModelMessage]


class RecentTurns:
    def __init__(self, store: Store, limit: int) -> None:
        self._store, self._limit = store, limit
        # By turn, and asked for only by ids fresh from the store, so that what was erased there is not read from here.
        self._parsed: LRUCache[int, PastTurn] = LRUCache(CACHED_CHARACTERS, getsizeof=lambda turn: turn.size)

    def recall(self, tx: Transaction, conversation_id: int) -> list[PastTurn]:
        sizes = tx.history.sizes(conversation_id)
        if (total := sum(sizes.values())) > self._limit:
            # Half at once, not a turn at a time: between cuts the requests share a prefix, which providers cache.
            while total > self._limit / 2:
                total -= sizes.pop(oldest := next(iter(sizes)))
            tx.history.start_after(conversation_id, oldest)
        turns = {each: self._parsed[each] for each in sizes if each in self._parsed}
        for each, stored in tx.history.read(sizes.keys() - turns.keys()).items():
            turns[each] = PastTurn(each, len(stored), ModelMessagesTypeAdapter.validate_json(stored))
            if len(stored) <= CACHED_CHARACTERS:
                self._parsed[each] = turns[each]
        return [turns[each] for each in sizes]

    async def leave_behind(self, conversation_id: int, turn: PastTurn) -> None:
        await self._store.run(lambda tx: tx.history.start_after(conversation_id, turn.id))


def storable(messages: Sequence[ModelMessage]) -> str:
    """Without images, which cannot be redacted."""
    kept = [
        replace(each, parts=[_without_images(part) for part in each.parts]) if isinstance(each, ModelRequest) else each
        for each in messages
    ]
    return ModelMessagesTypeAdapter.dump_json(kept).decode()


def _without_images(part: ModelRequestPart) -> ModelRequestPart:
    if isinstance(part, UserPromptPart) and not isinstance(part.content, str):
        return replace(part, content=[each if isinstance(each, str) else "(an image)" for each in part.content])
    return part
