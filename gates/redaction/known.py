"""How values that were found once are indexed, so that they can be found again without the words that gave them away.

A chat may have any number of values, and of some only a keyed hash is kept. So a text is never searched for each
value. The parts of the text that have the *shape* of some value are looked up by their *key*: see `repeats.py`.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple, Self

import phonenumbers

from gates.redaction.dates import key_of_date
from gates.redaction.entities import HIDDEN_FOR_GOOD, NAME_PARTS
from gates.redaction.finding import Finding
from gates.redaction.folding import count_digits, fold
from gates.redaction.name_parts import name_parts
from gates.redaction.view import View

SHORTEST = 4
"""Anything shorter turns up by chance. A Chinese, Japanese or Korean character counts as two."""
LONG_NUMBER = 7
"""From this many digits on, a number is still itself when it is regrouped, or loses its leading zeros."""
OPENING = 6
MAX_NAMESAKES = 3
"""Two people with one first name make it ambiguous, and more change nothing."""
BETWEEN_CELLS = re.compile(r"[\s,;|]+")
_CODE_LENGTHS = range(8, 65)
_ACCOUNTS = ("BANK_ACCOUNT", "IBAN_CODE")
_EDGES = re.compile(r"([\W_]*+)(?:.*[^\W_])?([\W_]*+)", re.DOTALL)


class Key(NamedTuple):
    """What a value is looked up by: its folded text with no type, or else its type and its exact text or day."""

    type: str
    text: str


class Shape(NamedTuple):
    """Which parts of a text could be a value. Many values share a shape, so a chat has few."""

    kind: str
    """`number` and `phone` are digits. A `code` mixes letters and digits, and counts inside a word too. A
    `split_code` also holds a separator of cells. A `word` or a `phrase` is other text. A `date` is looked up by the
    day that it means. `exact` is a value that could not be folded, and is found only as it was spelled."""
    length: int = 0
    digits: int = 0
    """How many a code has. Of other text, 1 if it has any."""
    marks_before: int = 0
    marks_after: int = 0
    """The punctuation at the edges of a secret, which folding drops."""
    type: str = ""
    """Only for `exact`."""

    def __str__(self) -> str:
        return ":".join(map(str, self))


@lru_cache(maxsize=4096)
def parse_shape(stored: str) -> Shape:
    kind, length, digits, marks_before, marks_after, type_name = stored.split(":")
    return Shape(kind, int(length), int(digits), int(marks_before), int(marks_after), type_name)


@dataclass(frozen=True, slots=True)
class KnownValue:
    type: str
    shape: Shape
    value: str = field(repr=False)
    digest: bytes = b""
    """Names its row in the vault, if it has one."""


class LookUpError(Exception):
    """The chat's values could not be read. That says nothing about the text, so no gate makes a verdict of it."""

    def __init__(self, cause: Exception) -> None:
        super().__init__()
        self.cause = cause


LookUp = Callable[[Collection[Key]], Mapping[Key, Sequence[KnownValue]]]


@dataclass(frozen=True, slots=True)
class Known:
    """The values that are already hidden in a chat, or in the other parts of a message."""

    shapes: frozenset[Shape] = frozenset()
    look_up: LookUp = field(default=lambda _: {}, repr=False)
    openings: frozenset[str] | None = field(default=None, repr=False)
    """How the keys begin, where they are at hand. Most places of a text can then be passed over whatever its shapes."""

    def may_begin(self, folded: str, start: int = 0) -> bool:
        """Whether `folded` may be a key, or one of `OPENING` characters or more may begin in it at `start`."""
        return self.openings is None or folded[start : start + OPENING] in self.openings

    @classmethod
    def of(cls, findings: Iterable[Finding]) -> Self:
        values: defaultdict[Key, list[KnownValue]] = defaultdict(list)
        distinct = {
            (each.placeholder_type if each.digest else each.type, each.value): each.digest
            for each in findings
            if each.treatment != "leave"
        }
        for (type_name, value), digest in distinct.items():
            key, shape = index_entry(type_name, value)
            values[key].append(KnownValue(type_name, shape, value, digest))
            for part, name in name_parts(value).items() if type_name == "PERSON" and not digest else ():
                key, shape = index_entry(part, name)
                if len(values[key]) < MAX_NAMESAKES:
                    values[key].append(KnownValue(part, shape, value))
        shapes = frozenset(each.shape for same_key in values.values() for each in same_key)
        openings = frozenset(key.text[:OPENING] for key in values)
        return cls(shapes, lambda keys: {key: values[key] for key in keys if key in values}, openings)


def index_entry(type_name: str, value: str) -> tuple[Key, Shape]:
    """`value` is a finding's canonical spelling."""
    plain = View(_national_number(value) if type_name == "PHONE_NUMBER" else value, unescape=False).text
    if type_name == "BIRTH_DATE" and (days := key_of_date(plain)):
        return Key(type_name, days), Shape("date")
    folded = fold(plain)
    # Names are often short. Their capitals tell them from chance.
    if weight(folded) < (2 if type_name == "PERSON" or type_name in NAME_PARTS else SHORTEST):
        return Key(type_name, value), exact_shape(type_name)
    digits = count_digits(folded)
    if digits == len(folded):
        if len(folded.lstrip("0")) >= LONG_NUMBER:
            folded = folded.lstrip("0")
        shape = Shape("phone" if type_name == "PHONE_NUMBER" else "number", len(folded))
    elif digits and len(folded) in _CODE_LENGTHS and (type_name in HIDDEN_FOR_GOOD or type_name in _ACCOUNTS):
        shape = Shape("split_code" if BETWEEN_CELLS.search(plain) else "code", len(folded), digits)
    else:
        shape = Shape("phrase" if " " in plain else "word", len(folded), min(digits, 1))
    if type_name == "SECRET" and (edges := _EDGES.fullmatch(plain)):
        shape = shape._replace(marks_before=len(edges[1]), marks_after=len(edges[2]))
    return Key("", folded), shape


def exact_shape(type_name: str) -> Shape:
    return Shape("exact", type=type_name)


def weight(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (character >= "\u2e80") for character in text)


def _national_number(canonical: str) -> str:
    """Without its country code and its extension, since people leave both out."""
    number = canonical.partition(" x")[0]
    for length in (1, 2, 3) if number.startswith("+") else ():
        code = number[1 : 1 + length]
        if code.isdecimal() and int(code) in phonenumbers.COUNTRY_CODE_TO_REGION_CODE:
            return number[1 + length :]
    return number
