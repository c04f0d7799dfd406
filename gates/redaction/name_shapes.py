"""Reads the words at a place in a text as a person's name, and says how much they look like one."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from gates.redaction.vocabulary import LETTER, WORDS

MAX_WORDS = 6

WORD = re.compile(rf"{LETTER}++(?>['-]{LETTER}{{2,}}+)*+")
# A word that goes on as an identifier, an address or a contraction is no name.
_NAME_WORD = re.compile(rf"(?:[A-Z]\.(?=[A-Z ])|[a-z]\.(?= )|{WORD.pattern}(?![\d@(=]|_[^\W_]|\.[a-z]{{2}}|'t\b))")
_INNER_CAPITAL = re.compile(r"(?!Ma?c|D[aeiu]|L[ae]|Van|Fitz).[a-z]+[A-Z]")
_ONLY_GIVEN_NAMES = WORDS.given_names - WORDS.also_words
_ENDINGS = tuple(WORDS.ordinary_endings)
_ORDINARY = WORDS.ordinary_words | WORDS.titles | WORDS.roles | WORDS.parties | WORDS.greetings | WORDS.name_headings
_ORDINARY |= WORDS.passport | WORDS.national_id | WORDS.tax_id | WORDS.birth | WORDS.address_headings | WORDS.flats
_INFLECTIONS = (("s", ""), ("es", ""), ("ies", "y"), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e"))


class Kind(Enum):
    GIVEN_NAME = auto()
    NAME_OR_WORD = auto()
    """Mark, Baker."""
    UNKNOWN = auto()
    RARELY_A_NAME = auto()
    """Jenkins, London, Fleming: a name only after a given name or a title."""
    ORGANISATION = auto()
    ORDINARY = auto()
    FUNCTION_WORD = auto()


NAME_KINDS = (Kind.GIVEN_NAME, Kind.NAME_OR_WORD, Kind.UNKNOWN)


@dataclass(frozen=True, slots=True)
class Name:
    start: int
    end: int
    words: int
    is_evident: bool
    """It has a known given name."""
    is_plausible: bool
    """It is evident, or is capitalised and has no other known meaning."""


@lru_cache(maxsize=8192)
def kind_of(word: str) -> Kind:
    word = word.lower()
    if word in WORDS.also_words:
        return Kind.NAME_OR_WORD
    if word.partition("-")[0] in _ONLY_GIVEN_NAMES:
        return Kind.GIVEN_NAME
    if word in WORDS.function_words:
        return Kind.FUNCTION_WORD
    if word in WORDS.organisations:
        return Kind.ORGANISATION
    stems = (word.removesuffix(ending) + restored for ending, restored in _INFLECTIONS if word.endswith(ending))
    if word in _ORDINARY or word.rpartition("-")[2] in _ORDINARY or any(stem in _ORDINARY for stem in stems):
        return Kind.ORDINARY
    if word in WORDS.jargon or word in WORDS.places or word in WORDS.months:
        return Kind.RARELY_A_NAME
    return Kind.RARELY_A_NAME if len(word) > 6 and word.removesuffix("s").endswith(_ENDINGS) else Kind.UNKNOWN


def name_at(text: str, start: int, *, any_case: bool = False, introduced: bool = False) -> Name | None:
    """`introduced` says that a name must follow, so that its first word may have another meaning."""
    words: list[str] = []
    kinds: list[Kind] = []
    initials = 0
    position = end = start
    in_lower_case = any_case and text[start : start + 1].islower()
    for _ in range(MAX_WORDS + 2):
        if not (match := _NAME_WORD.match(text, position)):
            break
        word = match[0]
        if _is_initial(word, after_a_word=bool(words)) or (
            in_lower_case and words and len(word) == 1 and word not in "ai"
        ):
            initials += 1
            end = match.end() if words and word != "I" and not in_lower_case else end
        elif word in WORDS.particles and (words or (introduced and (position > start or word not in WORDS.articles))):
            in_lower_case = in_lower_case and bool(words)
        else:
            kind = kind_of(word)
            if kind is Kind.ORGANISATION and word[0].isupper() and not introduced:
                return None
            if not _continues(word, kind, kinds, in_lower_case=in_lower_case, introduced=introduced):
                break
            words.append(word)
            kinds.append(kind)
            end = match.end()
        position = match.end() + text.startswith(" ", match.end()) + text.startswith("  ", match.end())
    if not words:
        return None
    count = len(words) + initials
    is_evident = Kind.GIVEN_NAME in kinds[:2] or (count > 1 and words[0].lower() in WORDS.given_names)
    looks_right = all(word[0].isupper() and not word.isupper() and not _INNER_CAPITAL.match(word) for word in words)
    return Name(start, end, count, is_evident, is_evident or (looks_right and Kind.UNKNOWN in kinds))


def _is_initial(word: str, *, after_a_word: bool) -> bool:
    return word.endswith(".") or (len(word) == 1 and word.isupper() and (after_a_word or word not in "AI"))


def _continues(word: str, kind: Kind, before: list[Kind], *, in_lower_case: bool, introduced: bool) -> bool:
    if len(word) < 2 or len(before) >= MAX_WORDS:
        return False
    if in_lower_case:
        # Without capitals nothing shows where a name ends, so it has one surname at most.
        return kind in NAME_KINDS and (len(before) < 2 or before[-1] is Kind.GIVEN_NAME)
    if not word[0].isupper():
        return False
    if not before:
        return kind in NAME_KINDS or (introduced and (kind is not Kind.FUNCTION_WORD or len(word) == 2))
    if kind is Kind.RARELY_A_NAME:
        is_second = len(before) == 1 and (introduced or before[0] is not Kind.UNKNOWN)
        return (is_second or set(before) == {Kind.GIVEN_NAME}) and not word.isupper()
    return kind in NAME_KINDS


def canonical_name(written: str) -> str:
    """The given name comes first, so that "SCHMIDT, Anna" is "Anna Schmidt"."""
    surname, _, given = written.partition(",")
    return " ".join(f"{given} {surname}".title().split())
