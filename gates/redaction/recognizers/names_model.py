"""A BERT token classifier on CTranslate2, which says how likely each word is to be part of a person's name."""

from pathlib import Path

import ctranslate2
import numpy as np
from tokenizers import Tokenizer

# In tokens. Attention is quadratic within a window, so long texts are read in several.
_WINDOW = 192
_OVERLAP = 32


class NamesModel:
    def __init__(self, folder: Path) -> None:
        self._encoder = ctranslate2.Encoder(str(folder), compute_type="int8", intra_threads=1)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_WINDOW, stride=_OVERLAP)
        with np.load(folder / "classifier.npz") as head:
            self._weight = head["weight"]
            self._bias = head["bias"]
            self._person = head["person"]

    def knows(self, word: str) -> bool:
        """Whether the word, in this letter case, is common enough to be one token."""
        return self._tokenizer.token_to_id(word) is not None

    def odds(self, text: str) -> np.ndarray:
        """For each character, how likely its word is to be part of a name."""
        odds = np.zeros(len(text))
        encoded = self._tokenizer.encode(text)
        for window in (encoded, *encoded.overflowing):
            states = np.array(self._encoder.forward_batch([window.ids]).last_hidden_state)[0]
            logits = states @ self._weight.T + self._bias
            shares = np.exp(logits - logits.max(axis=1, keepdims=True))
            person = shares[:, self._person].sum(axis=1) / shares.sum(axis=1)
            for (start, end), likelihood in zip(window.offsets, person, strict=True):
                odds[start:end] = np.maximum(odds[start:end], likelihood)
        return odds
