"""What all of our recognizers share.

The detector calls them itself. Presidio's AnalyzerEngine would add a spaCy pass that none of them needs, and its
PatternRecognizer reports a time-out as "nothing found".
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator

from presidio_analyzer import LocalRecognizer, RecognizerResult

from gates.redaction.name_shapes import canonical_name
from gates.redaction.vocabulary import any_of, is_unspaced


class Result(RecognizerResult):
    """A result that also knows its value's canonical spelling."""

    def __init__(self, entity_type: str, start: int, end: int, value: str) -> None:
        super().__init__(
            entity_type, start, end, score=1.0, recognition_metadata={self.RECOGNIZER_NAME_KEY: "gatehouse"}
        )
        self.value = value


class Recognizer(LocalRecognizer, ABC):
    """Presidio looks its own recognizers up by class name, so no subclass may share a name with one of them."""

    def __init__(self, *entities: str) -> None:
        super().__init__(supported_entities=list(entities))

    def load(self) -> None:
        """Nothing is loaded late, so that threads can share a recognizer."""

    def analyze(self, text: str, entities: object = None, nlp_artifacts: object = None) -> list[Result]:  # type: ignore[override]
        return list(self.results(text))

    @abstractmethod
    def results(self, text: str) -> Iterator[Result]:
        """Must take time in proportion to the text, whatever it holds."""


def person(text: str, start: int, end: int) -> Result:
    return Result("PERSON", start, end, canonical_name(text[start:end]))


def words(alternatives: str) -> str:
    """A pattern for any of these whole words. `_`, digits, Chinese text or more of a camelCase name may touch them."""
    return _whole("|".join(alternatives.split()))


def listed(entries: Collection[str]) -> str:
    """Like `words`, for one of the vocabulary's lists."""
    unspaced = set(filter(is_unspaced, entries))
    return f"{any_of(unspaced)}|{_whole(any_of(set(entries) - unspaced))}"


def _whole(pattern: str) -> str:
    hump = "(?-i:(?<=[a-z])(?=[A-Z]))"
    return rf"(?:(?<![a-z])|{hump})(?:{pattern})(?:(?![a-z])|{hump})"


def label(pattern: str) -> re.Pattern[str]:
    """Compiles what may stand just before a value, for `follows`."""
    return re.compile(rf"(?:{pattern})\Z", re.IGNORECASE)


def follows(before: re.Pattern[str], text: str, start: int) -> bool:
    return before.search(text, max(0, start - 60), start) is not None
