"""Searches a chat's memories as documents are searched. They are few, so their vectors are only kept in memory."""

import logging
import threading
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import anyio
from cachetools import LRUCache

from adapters.threads import in_thread
from gateway.common.word_search import words_of
from gateway.knowledge.ranking import score, word_weights
from gateway.store.memories import Memory
from gateway.weights.cache import WeightsError

if TYPE_CHECKING:
    from gateway.knowledge.embedder import Vectors

WAIT_SECONDS = 30
"""For the model, which may still be downloading. After that, this search goes by words alone."""
RELATED = 0.2
"""The similarity from which a memory is found without a word in common."""
log = logging.getLogger(__name__)


class MemorySearch:
    def __init__(self) -> None:
        self._vectors: LRUCache[tuple[str, int], Vectors] = LRUCache(10_000)
        self._one_at_a_time = threading.Lock()

    async def similarities(self, model: str, query: str, memories: Sequence[Memory]) -> dict[int, float]:
        """By the memory's id. Empty if the model cannot be had."""
        if not memories:
            return {}
        try:
            with anyio.fail_after(WAIT_SECONDS):
                return await in_thread(self._compare, model, query, memories)
        except (TimeoutError, WeightsError) as error:
            log.warning("Memories were searched by their words alone. %s", str(error) or "The model is still loading.")
            return {}

    def _compare(self, model: str, query: str, memories: Sequence[Memory]) -> dict[int, float]:
        import numpy as np

        from gateway.knowledge.embedder import load_embedder

        embedder = load_embedder(model)
        with self._one_at_a_time:
            vectors = {each.id: self._vectors.get((model, each.id)) for each in memories}
            new = [each for each in memories if vectors[each.id] is None]
            wanted, *embedded = embedder.embed([query, *(each.text for each in new)])
            for memory, vector in zip(new, embedded, strict=True):
                vectors[memory.id] = self._vectors[model, memory.id] = vector
        return dict(zip(vectors, embedder.similarity(np.array(list(vectors.values())), wanted).tolist(), strict=True))


def best_memories(query: str, memories: Sequence[Memory], similarities: dict[int, float]) -> list[Memory]:
    """Those that share a word or a meaning with the query, the best first."""
    wanted = words_of(query)
    shared = {each.id: wanted.intersection(each.words.split()) for each in memories}
    counts = Counter(word for words in shared.values() for word in words)
    weights = word_weights({word: counts[word] for word in wanted}, len(memories))
    related = [each for each in memories if shared[each.id] or similarities.get(each.id, 0) >= RELATED]
    return sorted(related, key=lambda each: -score(similarities.get(each.id, 0), shared[each.id], weights))
