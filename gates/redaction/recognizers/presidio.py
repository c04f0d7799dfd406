"""Runs Presidio's own recognizers, and those that an admin brings, so that a failure or a time-out is an error."""

import re
import time
from collections.abc import Collection, Iterator
from itertools import product

import regex  # type: ignore[import-untyped]
from presidio_analyzer import EntityRecognizer, Pattern, PatternRecognizer, predefined_recognizers

from gates.redaction.entities import NATIONAL_IDS, type_name
from gates.redaction.errors import RecognizerError
from gates.redaction.recognizers.phone_words import NAMED_AS_A_PHONE
from gates.redaction.recognizers.recognizer import Recognizer, Result, follows

TIME_LIMIT_SECONDS = 10.0
"""For one recognizer in one text."""
_STRONG = 0.4
"""Presidio scores a pattern below this when it is little more than a count of digits."""
# With spaces in their place, `\b` sees the edge of a value in Chinese text or _italics_.
_NO_BOUNDARY = re.compile(r"[\u2e80-\U0010ffff]|(?<![a-zA-Z0-9])_|_(?![a-zA-Z0-9])")


def optional_recognizers(entities: Collection[str]) -> Iterator[Recognizer]:
    for stock in vars(predefined_recognizers).values():
        if isinstance(stock, type) and issubclass(stock, PatternRecognizer):
            recognizer = stock()  # type: ignore[call-arg]
            if recognizer.supported_entities[0] in entities:
                yield StockPatterns(recognizer)


def adapted(theirs: EntityRecognizer) -> Recognizer:
    """A class that has its own `analyze` is called. Of the others, the patterns are run here."""
    if isinstance(theirs, PatternRecognizer) and type(theirs).analyze is PatternRecognizer.analyze:
        is_stock = type(theirs).__module__.startswith(predefined_recognizers.__name__)
        return StockPatterns(theirs) if is_stock else OwnPatterns(theirs)
    return OwnAnalysis(theirs)


class _Adapter(Recognizer):
    def __init__(self, theirs: EntityRecognizer) -> None:
        super().__init__(*map(type_name, theirs.supported_entities))
        self.name: str = theirs.name  # type: ignore[has-type]
        context = "|".join(map(re.escape, theirs.context or ())) or "(?!)"
        self._context = re.compile(rf"(?<![a-z])(?:{context})s?(?![a-z])", re.IGNORECASE)
        self._has_context = bool(theirs.context)

    def _is_in_context(self, text: str, start: int, end: int) -> bool:
        return self._context.search(text, max(0, start - 60), end + 30) is not None

    def _is_enough(self, score: float, text: str, start: int, end: int) -> bool:
        """A weak match needs a context word, if the recognizer has any."""
        return score >= _STRONG or (score > 0 and not self._has_context) or self._is_in_context(text, start, end)


def _results(entity: str, text: str, start: int, end: int) -> Iterator[Result]:
    # A placeholder has been blanked with U+FFFC, and stays as it is.
    for part in re.compile("[^\ufffc]+").finditer(text, start, end):
        value = re.sub(r"[\W_]", "", part[0]).upper() if entity in NATIONAL_IDS else part[0]
        yield Result(entity, *part.span(), value)


class OwnPatterns(_Adapter):
    def __init__(self, theirs: PatternRecognizer) -> None:
        super().__init__(theirs)
        self._theirs = theirs
        flags = theirs.global_regex_flags or 0
        patterns: list[Pattern] = theirs.patterns  # type: ignore[has-type]
        self._patterns = [(regex.compile(pattern.regex, flags), pattern.score) for pattern in patterns]

    def results(self, text: str) -> Iterator[Result]:
        deadline = time.monotonic() + TIME_LIMIT_SECONDS
        try:
            for (part, start, end), (pattern, score) in product(self._parts(text), self._patterns):
                if (time_left := deadline - time.monotonic()) <= 0:
                    raise TimeoutError
                for match in pattern.finditer(part, start, end, timeout=time_left):
                    written = text[slice(*match.span())]
                    if written and self._counts(text, written, match.start(), score):
                        yield from _results(self.supported_entities[0], text, *match.span())
        except TimeoutError:
            raise RecognizerError(f"the recognizer {self.name} took more than {TIME_LIMIT_SECONDS:g} seconds") from None
        except Exception as error:  # Its checks are anybody's code.
            raise RecognizerError(f"the recognizer {self.name} raised {type(error).__name__}") from None

    def _parts(self, text: str) -> list[tuple[str, int, int]]:
        """The text as it is too, since a pattern may be in Chinese itself."""
        return [(each, 0, len(text)) for each in dict.fromkeys((text, _NO_BOUNDARY.sub(" ", text)))]

    def _counts(self, text: str, written: str, start: int, score: float) -> bool:
        valid = self._theirs.validate_result(written)
        if valid is False or self._theirs.invalidate_result(written):
            return False
        return self._is_evident(text, written, start, score, has_checksum=bool(valid))

    def _is_evident(self, text: str, written: str, start: int, score: float, *, has_checksum: bool) -> bool:
        return has_checksum or self._is_enough(score, text, start, start + len(written))


class StockPatterns(OwnPatterns):
    def _parts(self, text: str) -> list[tuple[str, int, int]]:
        """Some stock patterns are quadratic, so they get a little at a time. A value with spaces fits the overlap."""
        spaced = _NO_BOUNDARY.sub(" ", text)
        return [(spaced, max(0, each.start() - 40), each.end()) for each in re.finditer(r"(?s).{1,400}\S*", text)]

    def _is_evident(self, text: str, written: str, start: int, score: float, *, has_checksum: bool) -> bool:
        if self._is_in_context(text, start, start + len(written)):
            return True
        # One in ten of all numbers passes a checksum.
        if re.fullmatch(r"[\d -]+", written) and follows(NAMED_AS_A_PHONE, text, start):
            return False
        return score >= _STRONG or (has_checksum and not written.isdigit())


class OwnAnalysis(_Adapter):
    def __init__(self, theirs: EntityRecognizer) -> None:
        super().__init__(theirs)
        self._theirs = theirs

    def results(self, text: str) -> Iterator[Result]:
        try:
            found = self._theirs.analyze(text, self._theirs.supported_entities, None) or ()  # type: ignore[arg-type]
            spans = [(type_name(each.entity_type), int(each.start), int(each.end), float(each.score)) for each in found]
        except Exception as error:  # It is anybody's code, and its message may quote the text.
            raise RecognizerError(f"the recognizer {self.name} raised {type(error).__name__}") from None
        for entity, start, end, score in spans:
            if entity not in self.supported_entities:
                raise RecognizerError(f"the recognizer {self.name} found a type that is not in its supported_entities")
            if not 0 <= start <= end <= len(text):
                raise RecognizerError(f"the recognizer {self.name} gave a place outside the text")
            if self._is_enough(score, text, start, end):
                yield from _results(entity, text, start, end)
