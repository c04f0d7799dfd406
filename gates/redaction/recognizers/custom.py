"""The admin's own patterns and word lists."""

import re
from collections.abc import Iterable, Iterator

import re2

from gates.redaction.recognizers.recognizer import Recognizer, Result
from gates.redaction.view import normalised

_UNSPACED = r"\u0e00-\u0eff\u2e80-\ud7ff\U00020000-\U0003ffff"
_TOKEN = re.compile(rf"[^\W_{_UNSPACED}]+|\S")
"""A word, or one character of a script that has no spaces, or one mark."""


class OwnPatternRecognizer(Recognizer):
    def __init__(self, entity: str, pattern: str) -> None:
        super().__init__(entity)
        self._pattern = re2.compile(pattern)
        self._group = self._pattern.groupindex.get("value", 0)

    def results(self, text: str) -> Iterator[Result]:
        for match in self._pattern.finditer(text):
            # A placeholder has been blanked with U+FFFC, and stays as it is.
            for part in re.finditer("[^\ufffc]+", match[self._group] or ""):
                start = match.start(self._group)
                yield Result(self.supported_entities[0], start + part.start(), start + part.end(), part[0])


class WordListRecognizer(Recognizer):
    """Looks phrases up word by word, so that a long list costs no more than a short one."""

    def __init__(self, entity: str, phrases: Iterable[str]) -> None:
        super().__init__(entity)
        self._phrases = {_key(_TOKEN.findall(normalised(phrase))): phrase for phrase in phrases}
        self._beginnings = {key[:length] for key in self._phrases for length in range(1, len(key) + 1)}

    def results(self, text: str) -> Iterator[Result]:
        tokens = [token for token in _TOKEN.finditer(text) if token[0] not in "_-"]
        for first, token in enumerate(tokens):
            key: tuple[str, ...] = ()
            for last in range(first, len(tokens)):
                key += (tokens[last][0].casefold(),)
                if key not in self._beginnings:
                    break
                if key in self._phrases:
                    yield Result(self.supported_entities[0], token.start(), tokens[last].end(), self._phrases[key])


def _key(tokens: list[str]) -> tuple[str, ...]:
    """File names and URLs join words with `_` or `-`, so those count as spaces."""
    return tuple(token.casefold() for token in tokens if token not in "_-")
