"""Presidio's other entities: its patterns, checksums and context words, run so that a time-out is an error."""

import re
import time
from collections.abc import Collection, Iterator
from itertools import product

import regex  # type: ignore[import-untyped]
from presidio_analyzer import Pattern, PatternRecognizer, predefined_recognizers

from gates.redaction.entities import NATIONAL_IDS
from gates.redaction.recognizers.phone_words import NAMED_AS_A_PHONE
from gates.redaction.recognizers.recognizer import Recognizer, Result, follows

TIME_LIMIT_SECONDS = 10.0
"""For one entity in one text."""
_STRONG = 0.4
"""Presidio scores a pattern below this when it is little more than a count of digits."""
# With spaces in their place, `\b` sees the edge of a value in Chinese text or _italics_.
_NO_BOUNDARY = re.compile(r"[\u2e80-\U0010ffff]|(?<![a-zA-Z0-9])_|_(?![a-zA-Z0-9])")


def optional_recognizers(entities: Collection[str]) -> Iterator[Recognizer]:
    for stock in vars(predefined_recognizers).values() if entities else ():
        if isinstance(stock, type) and issubclass(stock, PatternRecognizer):
            recognizer = stock()  # type: ignore[call-arg]
            if recognizer.supported_entities[0] in entities:
                yield OptionalRecognizer(recognizer)


class OptionalRecognizer(Recognizer):
    def __init__(self, stock: PatternRecognizer) -> None:
        super().__init__(*stock.supported_entities)
        self._stock = stock
        flags = stock.global_regex_flags or 0
        patterns: list[Pattern] = stock.patterns  # type: ignore[has-type]
        self._patterns = [(regex.compile(pattern.regex, flags), pattern.score) for pattern in patterns]
        context = "|".join(map(re.escape, stock.context or ())) or "(?!)"
        self._context = re.compile(rf"(?<![a-z])(?:{context})s?(?![a-z])", re.IGNORECASE)

    def results(self, text: str) -> Iterator[Result]:
        entity = self.supported_entities[0]
        spaced = _NO_BOUNDARY.sub(" ", text)
        deadline = time.monotonic() + TIME_LIMIT_SECONDS
        for (start, end), (pattern, score) in product(_windows(text), self._patterns):
            if (time_left := deadline - time.monotonic()) <= 0:
                raise TimeoutError
            for match in pattern.finditer(spaced, start, end, timeout=time_left):
                if match[0] and self._counts(text, match[0], match.start(), score):
                    value = re.sub(r"[\W_]", "", match[0]).upper() if entity in NATIONAL_IDS else match[0]
                    yield Result(entity, match.start(), match.end(), value)

    def _counts(self, text: str, written: str, start: int, score: float) -> bool:
        valid = self._stock.validate_result(written)
        if valid is False or self._stock.invalidate_result(written):
            return False
        if self._context.search(text, max(0, start - 60), start + len(written) + 30):
            return True
        # One in ten of all numbers passes a checksum.
        if re.fullmatch(r"[\d -]+", written) and follows(NAMED_AS_A_PHONE, text, start):
            return False
        return score >= _STRONG or (bool(valid) and not written.isdigit())


def _windows(text: str) -> Iterator[tuple[int, int]]:
    """Some stock patterns are quadratic, so they get a little at a time. A value with spaces fits the overlap."""
    for window in re.finditer(r"(?s).{1,400}\S*", text):
        yield max(0, window.start() - 40), window.end()
