"""A collection's vectors in memory, and the search for the nearest."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from gateway.domain.documents import PassageKey
from gateway.knowledge.embedder import Vectors, unit

SHORTLIST = 2000
"""Up to this many vectors are compared exactly. Of more, one bit for each dimension chooses which."""
_BLOCK = 4096


class VectorTable:
    """It never changes, so searches in several threads may share it. Making one computes, so use a worker thread."""

    def __init__(self, by_document: Mapping[int, Vectors]) -> None:
        filled = {key: vectors for key, vectors in by_document.items() if len(vectors)}
        self._ids = np.array(list(filled), dtype=np.int64)
        self._starts = np.cumsum([0, *map(len, filled.values())])
        self._vectors = np.concatenate(list(filled.values())) if filled else np.zeros((0, 0), np.int8)
        ends = self._starts.tolist()
        self.by_document = dict(by_document) | {
            key: self._vectors[start:end] for key, start, end in zip(filled, ends, ends[1:], strict=False)
        }
        if len(self) > SHORTLIST:
            self._centre = unit(self._vectors[:: len(self) // SHORTLIST]).mean(axis=0)
            blocks = [self._signs(self._vectors[start : start + _BLOCK]) for start in range(0, len(self), _BLOCK)]
            self._bits = np.ascontiguousarray(np.concatenate(blocks).T)

    def __len__(self) -> int:
        return len(self._vectors)

    def nearest(self, query: Vectors, count: int) -> list[PassageKey]:
        if not len(self):
            return []
        rows = np.arange(len(self))
        if len(self) > SHORTLIST:
            distances = np.zeros(len(self), np.uint16)
            for column, word in zip(self._bits, self._signs(query), strict=True):
                distances += np.bitwise_count(column ^ word)
            rows = np.argpartition(distances, SHORTLIST)[:SHORTLIST]
        rows = rows[np.argsort(-(unit(self._vectors[rows]) @ unit(query)))[:count]]
        documents = np.searchsorted(self._starts, rows, side="right") - 1
        return list(zip(self._ids[documents].tolist(), (rows - self._starts[documents]).tolist(), strict=True))

    def _signs(self, vectors: Vectors) -> NDArray[np.uint64]:
        """On which side of the collection's centre each dimension lies, packed into words of 64 bits."""
        packed = np.packbits(unit(vectors) > self._centre, axis=-1)
        padding = [(0, 0)] * (packed.ndim - 1) + [(0, -packed.shape[-1] % 8)]
        return np.pad(packed, padding).view(np.uint64)
