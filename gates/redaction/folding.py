"""Reduces text to its letters and digits, in lower case, so that all the spellings of a value compare equal.

`(415) 555-0122`, `415.555.0122` and `４１５５５５０１２２` all fold to `4155550122`.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, pairwise

BLANK = "\ufffc"
"""Stands in the text for what must not be searched, and in the folded text for a gap that no value spans."""

UNSPACED = r"\u0e00-\u0eff\u2e80-\ud7ff\U00020000-\U0003ffff"
_DIGIT_WORDS = {
    word: str(digit)
    for words in ("zero one two three four five six seven eight nine".split(), "零一二三四五六七八九")  # noqa: SIM905
    for digit, word in enumerate(words)
} | {"oh": "0", "〇": "0"}
_WORDS = re.compile(rf"\d+|[^\W\d_{UNSPACED}]+|[^\W_]")
_DIGITS = re.compile(
    rf"\d+|(?<![a-z])(?:{'|'.join(filter(str.isascii, _DIGIT_WORDS))})(?![a-z])|[〇零一二三四五六七八九]"
)
_GAP_IN_A_VALUE = re.compile(rf"(?:[^\w{BLANK}]|_){{0,8}}")


def fold(value: str) -> str:
    return "".join(_WORDS.findall(lower(value)))


def count_digits(folded: str) -> int:
    return sum(map(str.isdecimal, folded))


class Folded:
    """A folded text, with the way back to the text. A token is a word, a number, or one Chinese character."""

    def __init__(self, text: str, *, digits_only: bool = False) -> None:
        """With `digits_only`, digits that are written as words are read as digits, and other words are gaps."""
        lowered = lower(text)
        self._lowered = lowered
        self.starts: list[int] = []
        """Where each token starts in `self.text`."""
        self.ends: set[int] = set()
        self._spans: list[tuple[int, int]] = []
        pieces = []
        length = 0
        for token in (_DIGITS if digits_only else _WORDS).finditer(lowered):
            if self._spans and not _GAP_IN_A_VALUE.fullmatch(lowered, self._spans[-1][1], token.start()):
                pieces.append(BLANK)
                length += 1
            piece = _DIGIT_WORDS.get(token[0], token[0]) if digits_only else token[0]
            pieces.append(piece)
            self.starts.append(length)
            self._spans.append(token.span())
            length += len(piece)
            self.ends.add(length)
        self.text = "".join(pieces)

    @cached_property
    def _digits_before(self) -> list[int]:
        """For each position, how many digits come before it."""
        return list(accumulate(map(str.isdecimal, self.text), initial=0))

    def digits_in(self, place: range) -> int:
        return self._digits_before[place.stop] - self._digits_before[place.start]

    def runs(self, separator: re.Pattern[str]) -> Iterator[range]:
        """Divides `self.text` wherever the text itself has this separator."""
        text_starts = [start for start, _ in self._spans]
        following = (bisect_left(text_starts, found.end()) for found in separator.finditer(self._lowered))
        cuts = [self.starts[token] for token in following if token < len(self.starts)]
        return (range(start, end) for start, end in pairwise([0, *cuts, len(self.text)]) if start < end)

    def starts_in(self, run: range) -> list[int]:
        return self.starts[bisect_left(self.starts, run.start) : bisect_left(self.starts, run.stop)]

    def token_start(self, position: int) -> int:
        return self.starts[bisect_right(self.starts, position) - 1]

    def span(self, start: int, end: int) -> tuple[int, int]:
        """The part of the text that `self.text[start:end]` came from."""
        first = bisect_right(self.starts, start) - 1
        last = bisect_right(self.starts, end - 1) - 1
        text_start = self._spans[first][0] + start - self.starts[first]
        text_end = self._spans[last][1] if end in self.ends else self._spans[last][0] + end - self.starts[last]
        return text_start, text_end


def lower(text: str) -> str:
    """Keeps the length, and does not depend on where a letter stands in its word."""
    return text.replace("İ", "i").lower().replace("ς", "σ")
