"""Turns texts into vectors with a local model, so that texts of like meaning are close in any language."""

import json
import threading
from collections.abc import Sequence
from pathlib import Path

import ctranslate2
import numpy as np
from cachetools import cached
from numpy.typing import NDArray
from tokenizers import Tokenizer

from adapters.on_demand import OnDemand
from adapters.threads import model_threads
from gateway.weights.embeddings import POOLING_FILE, embeddings_folder

Vectors = NDArray[np.int8]
"""A row for each text. Only a row's direction counts."""
BATCH = 8
_UNRELATED = (
    "The train leaves at noon.",
    "How do I bake bread?",
    "Quarterly revenue rose slightly.",
    "Der Hund schläft im Garten.",
    "这首歌很好听。",
    "Restart the server after the update.",
)


class Embedder:
    """Every method computes, so call them from a worker thread."""

    def __init__(self, folder: Path) -> None:
        pooling = json.loads((folder / POOLING_FILE).read_text())
        self._first_token: bool = pooling["first_token"]
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(pooling["max_tokens"])
        self._encoder = ctranslate2.Encoder(str(folder), compute_type="int8", intra_threads=model_threads())
        unrelated = unit(self.embed(_UNRELATED))
        self._floor = float((unrelated @ unrelated.T)[np.triu_indices(len(unrelated), 1)].mean())

    def embed(self, texts: Sequence[str]) -> Vectors:
        tokens = [each.ids for each in self._tokenizer.encode_batch(list(texts))]
        by_length = sorted(range(len(tokens)), key=lambda index: len(tokens[index]))  # to pad less
        rows = {}
        for start in range(0, len(by_length), BATCH):
            batch = by_length[start : start + BATCH]
            states = np.array(self._encoder.forward_batch([tokens[index] for index in batch]).last_hidden_state)
            for index, state in zip(batch, states, strict=True):
                row = state[0] if self._first_token else state[: len(tokens[index])].mean(axis=0)
                rows[index] = np.rint(row * 127 / np.abs(row).max())
        return np.array([rows[index] for index in range(len(tokens))], dtype=np.int8)

    def similarity(self, vectors: Vectors, query: Vectors) -> NDArray[np.float32]:
        """1 for the same meaning and about 0 for none in common, which in some models is far from a cosine of 0."""
        cosines: NDArray[np.float32] = unit(vectors) @ unit(query)
        return (cosines - self._floor) / (1 - self._floor)


def unit(vectors: Vectors) -> NDArray[np.float32]:
    floats = vectors.astype(np.float32)
    lengths: NDArray[np.float32] = np.linalg.norm(floats, axis=-1, keepdims=True)
    return floats / lengths


def load_embedder(model: str) -> Embedder:
    """One for each model in a process. The first call may download it. Raises `WeightsError`."""
    return _embedder(model).get()


@cached({}, lock=threading.Lock())
def _embedder(model: str) -> OnDemand[Embedder]:
    return OnDemand(lambda: Embedder(embeddings_folder(model)))
