"""Searches the indexed documents: the database finds passages by their words, and the vectors by their meaning."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import anyio
import numpy as np

from adapters.on_demand import OnDemand
from adapters.threads import in_thread
from gateway.common.word_search import words_of
from gateway.domain.documents import Hit, PassageKey
from gateway.knowledge.embedder import Embedder, Vectors, load_embedder
from gateway.knowledge.ranking import LONGEST_QUERY, score, word_weights
from gateway.knowledge.vectors import VectorTable
from gateway.store.database import Store, Transaction
from gateway.store.documents import term_of
from gateway.store.read_only import reading

CANDIDATES = 40
"""From each of the two ways of searching."""
MOST_MATCHES = 300
"""Read for one word. A word that more passages have tells little, and reading them all would grow with the index."""
MOST_WORDS = 40
MOST_OF_A_DOCUMENT = 3
"""Passages in the results, unless there is room left."""


@dataclass(frozen=True)
class _Loaded:
    revision: int = -1
    table: VectorTable = field(default_factory=lambda: VectorTable({}))


class DocumentSearch:
    """Holds each collection's vectors in memory while there are searches, and follows the index as it changes."""

    def __init__(self, store: Store, model: str) -> None:
        self._store = store
        self._model = model
        self._in_memory = OnDemand(dict[str, _Loaded])
        self._one_at_a_time = anyio.Lock()

    async def search(self, query: str, collections: Sequence[str], limit: int) -> list[Hit]:
        """The best first, with raw text. It checks nobody's access. Raises `WeightsError` if there is no model."""
        async with self._one_at_a_time:
            return await in_thread(self._search, query[:LONGEST_QUERY], collections, limit)

    def _search(self, query: str, collections: Sequence[str], limit: int) -> list[Hit]:
        embedder = load_embedder(self._model)
        [vector] = embedder.embed([query])
        words = sorted(words_of(query), key=lambda word: (-len(word), word))[:MOST_WORDS]
        # A snapshot of its own, so that no message waits for a search.
        with reading(self._store) as tx:
            tables = {name: self._table(tx, name, len(vector)) for name in collections}
            scored = _score(tx, embedder, tables, vector, words)
            best = _varied(sorted(scored, key=lambda key: -scored[key]), limit)
            return tx.documents.hits(best)

    def _table(self, tx: Transaction, collection: str, width: int) -> VectorTable:
        in_memory = self._in_memory.get()
        loaded = in_memory.get(collection) or _Loaded()
        if (revision := tx.documents.revision(collection)) != loaded.revision:
            known = loaded.table.by_document
            ids = tx.documents.finished_ids(collection)
            vectors = {each: known[each] for each in ids if each in known}
            for key, count, stored in tx.documents.vectors([each for each in ids if each not in known]):
                if len(stored) == count * width:  # else it is of another model, and about to be indexed again
                    vectors[key] = np.frombuffer(stored, np.int8).reshape(count, width)
            loaded = in_memory[collection] = _Loaded(revision, VectorTable(vectors))
        return loaded.table


def _score(
    tx: Transaction, embedder: Embedder, tables: dict[str, VectorTable], vector: Vectors, words: list[str]
) -> dict[PassageKey, float]:
    total = sum(map(len, tables.values()))
    terms = {name: {word: term_of(tx.keys, name, word) for word in words} for name in tables}
    matches = {word: tx.documents.matching([each[word] for each in terms.values()], MOST_MATCHES) for word in words}
    # Of a common word it is only known that it is common.
    counts = {
        word: len(ids) if len(ids) < MOST_MATCHES else max(len(ids), total // 10) for word, ids in matches.items()
    }
    weights = word_weights(counts, total)
    by_words: Counter[int] = Counter()
    for word, ids in matches.items():
        if len(ids) < MOST_MATCHES:
            by_words.update(dict.fromkeys(ids, weights[word]))
    ids = [each for each, _ in by_words.most_common(CANDIDATES)]
    keys = [key for table in tables.values() for key in table.nearest(vector, CANDIDATES)]
    scored = {}
    for collection, (document_id, position), present in tx.documents.terms(ids, keys):
        if (vectors := tables[collection].by_document.get(document_id)) is not None:
            similarity = float(embedder.similarity(vectors[position], vector))
            found = [word for word, term in terms[collection].items() if term in present]
            scored[document_id, position] = score(similarity, found, weights)
    return scored


def _varied(ranked: list[PassageKey], limit: int) -> list[PassageKey]:
    """So that one long document cannot crowd out all the others."""
    taken: Counter[int] = Counter()
    first: list[PassageKey] = []
    rest: list[PassageKey] = []
    for key in ranked:
        taken[key[0]] += 1
        (first if taken[key[0]] <= MOST_OF_A_DOCUMENT else rest).append(key)
    return [*first, *rest][:limit]
