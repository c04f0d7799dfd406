"""What all of our recognizers share.

They are not built on Presidio's classes, since importing any part of it imports spaCy, which none of them needs.
`presidio.py` adapts Presidio's own recognizers to this class, for the settings that ask for them.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from gates.redaction.name_shapes import canonical_name
from gates.redaction.vocabulary import any_of, is_unspaced


@dataclass(slots=True)
class Result:
    entity_type: str
    start: int
    end: int
    value: str
    """Its canonical spelling."""


class Recognizer(ABC):
    """Finds values of some types in a text. Threads may share one."""

    def __init__(self, *entities: str) -> None:
        self.supported_entities = list(entities)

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
