"""The turns that the model reads again, parsed once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from cachetools import LRUCache
from pydantic_ai.messages import (
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelRequestPart,
    TextPart,
    UserPromptPart,
)

from gateway.domain.envelope import Enclosure
from gateway.store.calls import Call
from gateway.store.database import Transaction
from gateway.store.progress import Checkpoint

CACHED_CHARACTERS = 4_000_000
"""Ten conversations at the usual limit, or 3,000 short turns, in about 10 MB."""


class PastTurn(NamedTuple):
    id: int
    size: int
    messages: list[ModelMessage]


@dataclass(frozen=True)
class Past:
    summary: str
    turns: Sequence[PastTurn]

    @property
    def size(self) -> int:
        return sum(turn.size for turn in self.turns)

    def messages(self) -> Iterator[ModelMessage]:
        if self.summary:
            yield ModelRequest([UserPromptPart(Enclosure(tag="quoted", kind="summary", text=self.summary).render())])
        for turn in self.turns:
            yield from turn.messages


class Recalled(NamedTuple):
    past: Past
    checkpoint: Checkpoint | None
    untold: list[Call]
    """Calls of earlier turns that ended without an answer."""


class RecentTurns:
    def __init__(self) -> None:
        """It blocks, to build the parser: the first answer would do that on the event loop."""
        storable([])
        # By turn, and asked for only by ids fresh from the store, so that what was erased there is not read from here.
        self._parsed: LRUCache[int, PastTurn] = LRUCache(CACHED_CHARACTERS, getsizeof=lambda turn: turn.size)

    def recall(self, tx: Transaction, conversation_id: int) -> Past:
        context = tx.history.context(conversation_id)
        sizes = tx.history.sizes(conversation_id, context)
        turns = {each: self._parsed[each] for each in sizes if each in self._parsed}
        for row in tx.history.read(sizes.keys() - turns.keys()):
            each, stored = row.id, row.messages
            turns[each] = PastTurn(each, len(stored), ModelMessagesTypeAdapter.validate_json(stored))
            if len(stored) <= CACHED_CHARACTERS:
                self._parsed[each] = turns[each]
        return Past(context.summary, [turns[each] for each in sizes])


def storable(messages: Sequence[ModelMessage]) -> str:
    """Without images, which cannot be redacted."""
    kept = [
        replace(each, parts=[_without_images(part) for part in each.parts]) if isinstance(each, ModelRequest) else each
        for each in messages
    ]
    return ModelMessagesTypeAdapter.dump_json(kept).decode()


def without_tools(messages: Sequence[ModelMessage]) -> list[ModelMessage]:
    """For a model that has none, and may reject another agent's calls in its history."""
    kept = ((each, [part for part in each.parts if isinstance(part, TextPart | UserPromptPart)]) for each in messages)
    return [replace(message, parts=parts) for message, parts in kept if parts]  # type: ignore[arg-type]


def _without_images(part: ModelRequestPart) -> ModelRequestPart:
    if isinstance(part, UserPromptPart) and not isinstance(part.content, str):
        return replace(part, content=[each if isinstance(each, str) else "(an image)" for each in part.content])
    return part
