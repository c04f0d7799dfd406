"""People's names, by a BERT token classifier on CTranslate2."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import ctranslate2
import numpy as np
from tokenizers import Tokenizer

from gates.redaction.recognizers.recognizer import Recognizer, Result

# In tokens. Attention is quadratic within a window, so long texts are read in several.
_WINDOW = 192
_OVERLAP = 32
_LIKELY = 0.3
"""Less than even odds, because a missed name costs more than a hidden word."""
_LIKELY_RECASED = 0.8
_WORD = re.compile(r"[^\W\d_]+(?:['-][^\W\d_]{2,}|'[^\W\d_s])*")
_WITHIN_A_NAME = re.compile(r"[ .]{0,2}(?:(?:[A-Z]\.?|van|von|der|den|de|del|da|di|la|le|bin|al) ){0,2}")
_UNREAD = re.compile(r"[_\ufffc]|(?<![a-z])[a-z]{2,10}://\S+")


class _Model:
    def __init__(self, folder: Path) -> None:
        self._encoder = ctranslate2.Encoder(str(folder), compute_type="int8", intra_threads=1)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_WINDOW, stride=_OVERLAP)
        with np.load(folder / "classifier.npz") as head:
            self._weight = head["weight"]
            self._bias = head["bias"]
            self._person = head["person"]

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


_load = lru_cache(maxsize=1)(_Model)
"""A reload of the config keeps the model that is in memory."""


class NameRecognizer(Recognizer):
    def __init__(self, folder: Path) -> None:
        super().__init__("PERSON")
        self._model = _load(folder)

    def results(self, text: str) -> Iterator[Result]:
        text = _UNREAD.sub(lambda match: " " * len(match[0]), text)
        start = end = 0
        for word in self._name_words(text):
            if end and not _WITHIN_A_NAME.fullmatch(text, end, word.start()):
                yield from _name(text, start, end)
                end = 0
            start = start if end else word.start()
            end = word.end()
        yield from _name(text, start, end)

    def _name_words(self, text: str) -> list[re.Match[str]]:
        if not (found := list(_WORD.finditer(text))):
            return []
        odds = self._model.odds(text)
        # The model leans on capitals, which chat often lacks.
        recased = _WORD.sub(lambda word: _titled(word[0]), text)
        recased_odds = self._model.odds(recased) if recased != text else odds
        return [word for word in found if odds[word.start()] > _LIKELY or recased_odds[word.start()] > _LIKELY_RECASED]


def _titled(word: str) -> str:
    titled = word.title()
    return titled if len(titled) == len(word) else word


def _name(text: str, start: int, end: int) -> Iterator[Result]:
    if end - start > 1:
        yield Result("PERSON", start, end, " ".join(text[start:end].title().split()))
