"""Street addresses in Latin script: the street, the house number and the flat. The town and postcode are left.

Each number in the text is tried as a house number, with the street after it ("12 Mill Road", "8 rue Cler") or before
it ("Lindenweg 3", "Calle Mayor 5").
"""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from gates.redaction.folding import lower
from gates.redaction.name_shapes import Kind, kind_of
from gates.redaction.recognizers.flats import with_flat
from gates.redaction.recognizers.number_words import NUMBER_WORD
from gates.redaction.recognizers.recognizer import Recognizer, Result
from gates.redaction.vocabulary import LETTER, WORDS, Phrases, any_of, is_unspaced

MAX_WORDS = 7

_NUMBER = re.compile(
    r"\d(?<![0-9a-zA-Z_$€£+/-]\d)(?<!\d[.:]\d)\d{0,5}+"
    r"(?: ?(?:bis|ter)\b|[a-zA-Z]?(?:(?:[-/]| - )\d{1,4}[a-zA-Z]?){0,2}(?: 1/2)?)"
    r"(?![0-9a-zA-Z_%]|[.:/-]\d|,\d{3}\b)"
)
_SPOKEN_NUMBER = re.compile(rf"(?<![\w-]){NUMBER_WORD}(?:[ -](?:and )?{NUMBER_WORD}){{0,5}}")
_WORD = rf"(?:[NSns]\.[EWew]\b|{LETTER}++(?>['-]{LETTER}++)*+|\d{{1,3}}(?:st|nd|rd|th)\b)"
# Only an abbreviation's full stop lets the address go on.
_NEXT_WORD = re.compile(rf"(?:(?<!\w{{5}})\.|(?<=s)')? ({_WORD})(?![0-9_@])")
_WORDS_BEFORE = re.compile(
    rf"(?:\.?º?°?[nN]\b | ?#|\.?[orR][nN] )?,?\.? ?,?\.?(?>(?>{LETTER}|['/-]|\.\d\d?(?= ))++(?: (?:\.(?!\d))?)?)++"
)
"""Matched against reversed text."""
_TOKEN = re.compile(rf"(?:{LETTER}|['/-])+|\d+")
_POSTCODE_AND_TOWN = re.compile(
    r"(?:,\s{0,2}|\s{1,2})(?:[A-Z]{1,2}-)?(?!(?:19|20)\d\d )\d{4,5}(?: ?[A-Z]{2})? [A-ZÄÖÜÉ][a-zäöüé]"
)
_TOWN_AND_POSTCODE = re.compile(r"[,\n] ?(?:[A-Z][a-z]+,? ){1,3}(?:[A-Z]{2},? \d{5}|[A-Z]{1,2}\d\w? \d[A-Z]{2})\b")
_ROAD_NUMBER = re.compile(rf" {any_of(WORDS.numbered_roads)}[ -]\d{{1,4}}\b")
_POST_BOX = re.compile(r" ?#? ?\d(?:\d| \d\d\b){0,7}")
_MILITARY_BOX = re.compile(r"\b(?:unit|psc|cmr) \d{1,5},? box \d{1,5}", re.IGNORECASE)
_UNNAMED_FLAT = re.compile(r" (?:[A-Za-z]-?\d{1,4}|[B-DF-H])(?![\w'-])")
_LETTER_AFTER = re.compile(r" [a-hA-H](?=[,.;\n)]|\Z| \d{5})")
_INTRODUCTION_GAP = re.compile(
    rf"(?>[\s:,\"'*=]|(?:{any_of(WORDS.fillers | WORDS.before_addresses)}|in|would be|will be)(?![a-z]))*+"
    r"|(?: (?:of|for) [^\n.,]{1,40}) is:? "
    # The addressee's line, and the number of a building before that of the house.
    r"|:(?:\s{0,4}[^\n\d]{1,40}\n)?[\s>]*(?:\d{1,5} )?"
)
_INTRODUCTIONS = Phrases(word for word in WORDS.address_introductions if not is_unspaced(word))
_WITHOUT_A_NUMBER = Phrases((word for word in WORDS.address_introductions if not is_unspaced(word)), WORDS.post_boxes)
_AFTER_NAME = WORDS.streets_after_name | WORDS.ambiguous_streets_after_name
_BEFORE_NAME = WORDS.streets_before_name | WORDS.ambiguous_streets_before_name
_ENDINGS = tuple(WORDS.street_endings)
_AMBIGUOUS_ENDINGS = tuple(WORDS.ambiguous_street_endings)


class _Word(NamedTuple):
    start: int
    end: int
    text: str
    """In lower case."""
    is_capital: bool


class StreetAddressRecognizer(Recognizer):
    def __init__(self, *, spoken: bool) -> None:
        super().__init__("STREET_ADDRESS")
        self._spoken = spoken

    def results(self, text: str) -> Iterator[Result]:
        for span in street_spans(text, spoken=self._spoken):
            yield address(text, *span)


def address(text: str, start: int, end: int) -> Result:
    return Result("STREET_ADDRESS", start, end, " ".join(text[start:end].lower().split()))


def street_spans(text: str, *, spoken: bool = False) -> Iterator[tuple[int, int]]:
    """They may overlap."""
    numbers = [match.span() for match in _NUMBER.finditer(text)]
    if spoken:
        numbers += [match.span() for match in _SPOKEN_NUMBER.finditer(lower(text))]
    for start, end in numbers:
        following = _words_after(text, end + text.startswith(", ", end))
        is_quantity = bool(following) and following[0].text in WORDS.units_of_measure and text[end] == " "
        if following and (last := _end_of_street(text, start, end, following, is_quantity=is_quantity)):
            yield with_flat(text, start, last)
        if not is_quantity and (first := _start_of_street(text, start, end)) is not None:
            letter = _LETTER_AFTER.match(text, end)
            yield with_flat(text, first, letter.end() if letter else end)
    if len(numbers) > 1:
        yield from (match.span() for match in _MILITARY_BOX.finditer(text))
    for phrase, start, end in _WITHOUT_A_NUMBER.find(text):
        if phrase in WORDS.post_boxes:
            if box := _POST_BOX.match(text, end):
                yield start, box.end()
        elif span := _street_alone(text, start, end):
            yield with_flat(text, *span)


def _words_after(text: str, position: int) -> list[_Word]:
    words: list[_Word] = []
    while len(words) < MAX_WORDS and (match := _NEXT_WORD.match(text, position)):
        if match[0][0] == "." and not (words and (len(words) == 1 or words[-1].text not in _AFTER_NAME)):
            break
        words.append(_Word(*match.span(1), match[1].lower(), not match[1][0].islower()))
        position = match.end()
    return words


def _words_before(text: str, position: int) -> list[_Word]:
    if position < 4 or text[position - 1] not in " .#":
        return []
    if not (match := _WORDS_BEFORE.match(text[max(0, position - 60) : position][::-1])):
        return []
    found = _TOKEN.finditer(text, position - match.end(), position)
    words = [_Word(*each.span(), each[0].lower(), not each[0][0].islower()) for each in found][-MAX_WORDS:]
    return words[:-1] if words and words[-1].text in ("no", "nr", "n", "nº") else words


def _name_words(words: list[_Word]) -> list[_Word]:
    """The capitalised words at the start, with the small words between them."""

    def belongs(word: _Word) -> bool:
        is_elided = word.text[:2] in ("l'", "d'")
        return is_elided or word.text in WORDS.street_particles or (word.is_capital and word.text not in ("i", "and"))

    name = list(takewhile(belongs, words))
    while name and name[-1].text in WORDS.street_particles:
        name.pop()
    return name


def _is_introduced(text: str, position: int) -> bool:
    return any(
        _is_postal(text, start) and _INTRODUCTION_GAP.fullmatch(lower(text[end:position]))
        for _, start, end in _INTRODUCTIONS.find(text, position - 80, position)
    )


def _is_postal(text: str, start: int) -> bool:
    return _word_before(text, start) not in WORDS.not_postal


def _word_before(text: str, position: int) -> str:
    return "".join(text[max(0, position - 12) : position].lower().replace("_", " ").split()[-1:])


def _end_of_street(text: str, start: int, end: int, words: list[_Word], *, is_quantity: bool) -> int | None:
    """For a house number that comes first."""
    if words[0].text in _BEFORE_NAME or (len(words) > 1 and f"{words[0].text} {words[1].text}" in _BEFORE_NAME):
        name = _name_words(words[1:])
        if name and (words[0].is_capital or words[0].text != "via") and name[-1].text not in WORDS.jargon:
            return name[-1].end
        if words[0].text in WORDS.streets_before_name and len(words) > 1:
            return next((word.end for word in words[1:] if word.text not in WORDS.street_particles), None)
    if text[end] == "," and not (words[0].is_capital and any(word.text in WORDS.streets_after_name for word in words)):
        return None
    if road := _ROAD_NUMBER.match(lower(text[end : end + 30])):
        return end + road.end()
    if is_quantity and not (words[0].is_capital and len(words) > 1 and words[1].text in WORDS.streets_after_name):
        return None
    if last := _last_street_word(text, start, words):
        after = words[words.index(last) + 1 :]
        if unit := _UNNAMED_FLAT.match(text, last.end):
            return unit.end()
        has_direction = after and after[0].text in WORDS.directions and (after[0].is_capital or len(after) == 1)
        return after[0].end if has_direction else last.end
    name = _name_words(words)
    if not name or not name[0].is_capital or name[0].text in WORDS.months or name[0].text in WORDS.flats:
        return None
    name = list(takewhile(lambda word: word.text not in WORDS.flats, name))
    is_proper = all(kind_of(word.text) in (Kind.UNKNOWN, Kind.GIVEN_NAME, Kind.NAME_OR_WORD) for word in name)
    is_long = end - start >= 3 and text[start:end].isdigit() and not re.fullmatch(r"(?:19|20)\d\d", text[start:end])
    if (
        _is_introduced(text, start)
        or _TOWN_AND_POSTCODE.match(text, name[-1].end)
        or (is_proper and with_flat(text, start, name[-1].end)[1] > name[-1].end)
        or (is_long and is_proper and _word_before(text, start) == "at" and not text[end : name[-1].end].isupper())
        or (is_long and len(name) > 1 and name[0].text in WORDS.directions and name[1].text not in WORDS.places)
    ):
        return name[-1].end
    return None


def _last_street_word(text: str, start: int, words: list[_Word]) -> _Word | None:
    found = None
    for index, word in enumerate(words):
        name = words[:index]
        if word.text in WORDS.whole_streets or (
            name and word.text in _AFTER_NAME and _is_street(text, start, name, word)
        ):
            found = word
        elif found and not (word.is_capital and found.is_capital):
            break
        elif kind_of(word.text) is Kind.FUNCTION_WORD and not (word.is_capital and word.text != "i"):
            joins_capitals = name and name[0].is_capital and word.text in WORDS.street_particles
            if not joins_capitals:
                break
    return found


def _is_street(text: str, start: int, name: list[_Word], street: _Word) -> bool:
    is_sure = street.text in WORDS.streets_after_name
    has_capitals = all(word.is_capital or word.text in WORDS.street_particles for word in name)
    if is_sure and has_capitals:
        return True
    before = _word_before(text, start)
    if before in ("a", "an") or any(word.text in WORDS.jargon for word in name):
        return False
    is_likely = before in WORDS.before_addresses
    is_proper = any(kind_of(word.text) not in (Kind.ORDINARY, Kind.ORGANISATION) for word in name)
    if has_capitals:
        return (street.is_capital and is_proper) or is_likely or _is_introduced(text, start)
    if len(name) > 3:
        return False
    if before == "at" and is_proper and (street.is_capital or text[start : start + 3].isdigit()):
        return True
    if is_sure and name[-1].text not in ("way", "lane"):
        return is_proper or is_likely or street.text in ("street", "st", "avenue", "ave") or _is_introduced(text, start)
    return _is_introduced(text, start)


def _start_of_street(text: str, start: int, end: int) -> int | None:
    """For a house number that comes last."""
    if not (words := _words_before(text, start)):
        return None
    for index, word in enumerate(words[:-1]):
        is_sure = word.text in WORDS.streets_before_name
        if is_sure or (word.text in _BEFORE_NAME and word.is_capital):
            name = words[index + 1 :]
            is_capitalised = len(_name_words(name)) == len(name)
            # After "12 rue Cler," comes the postcode.
            has_its_number = (
                re.search(r"\d(?: ?bis|,)? \Z", text[max(0, word.start - 6) : word.start]) and end - start > 3
            )
            if not has_its_number and (is_capitalised or (is_sure and len(name) <= 3 and len(word.text) > 3)):
                return word.start
    last = words[-1]
    if "," in text[last.end : start] or last.text in WORDS.not_streets or last.text in WORDS.flats:
        return None
    name = list(takewhile(_is_part_of_a_name, reversed(words[-3:])))[::-1]
    has_postcode = _POSTCODE_AND_TOWN.match(text, end) is not None
    if last.text in _ENDINGS or last.text in _AMBIGUOUS_ENDINGS or last.text in WORDS.streets_after_name:
        # A word of its own, as in "Berliner Straße".
        if len(name) > 1 and (last.text not in _AMBIGUOUS_ENDINGS or name[-2].text.endswith("er")):
            return _with_opener(words, name[0] if kind_of(name[0].text) is not Kind.ORDINARY else name[-2])
        if len(words) > 1 and words[-2].text.endswith("er") and len(last.text) > 5 and last.text in _ENDINGS:
            return words[-2].start
    elif last.text.endswith(_ENDINGS):
        is_plain = last.text.endswith(("straße", "strasse", "gasse", "allee")) or text[last.end] == "."
        is_compound = last.is_capital and len(last.text) > 6 and kind_of(last.text) is not Kind.GIVEN_NAME
        if (
            is_plain
            or has_postcode
            or (is_compound and not last.text.endswith("str"))
            or _is_introduced(text, last.start)
        ):
            has_adjective = len(name) > 1 and name[-2].text.endswith("e") and len(name[-2].text) <= 6
            return name[-2].start if has_adjective and kind_of(name[-2].text) is Kind.UNKNOWN else last.start
    if not name or len(text[start:end]) > 6 or last.text in WORDS.months or last.text in WORDS.post_boxes:
        return None
    first = _with_opener(words, name[0])
    is_proper = first != name[0].start or last.text.endswith(_AMBIGUOUS_ENDINGS) or kind_of(last.text) is Kind.UNKNOWN
    if is_proper and (has_postcode or with_flat(text, start, end)[1] > end + 4 or _is_introduced(text, first)):
        return first
    return last.start if last.text.endswith(_AMBIGUOUS_ENDINGS) and _is_german(words) else None


def _is_part_of_a_name(word: _Word) -> bool:
    return word.is_capital and kind_of(word.text) is not Kind.FUNCTION_WORD and word.text not in WORDS.address_headings


def _is_german(words: list[_Word]) -> bool:
    """As in "am Hohenzollernring 12", where English would have "Engineering 101"."""
    return (
        len(words) > 1
        and words[-2].text in WORDS.street_openers
        and words[-1].text.endswith(("ring", "markt", "graben"))
    )


def _with_opener(words: list[_Word], first: _Word) -> int:
    """Takes in the "An der" of "An der Alster"."""
    before = words[: words.index(first)]
    for count in (2, 1):
        if len(before) >= count and " ".join(word.text for word in before[-count:]) in WORDS.street_openers:
            return before[-count].start
    return first.start


def _street_alone(text: str, start: int, end: int) -> tuple[int, int] | None:
    """A street without a number, after words such as "I live on"."""
    gap = _INTRODUCTION_GAP.match(lower(text[end : end + 40]))
    if not gap or not gap[0] or not _is_postal(text, start):
        return None
    name = _name_words(_words_after(text, end + gap.end() - 1))
    if len(name) > 1 and name[0].text in _BEFORE_NAME:
        return name[0].start, name[-1].end
    ends = [word.end for word in name[1:] if word.text in WORDS.streets_after_name]
    ends += [word.end for word in name[:2] if word.text.endswith(_ENDINGS) and word.text not in WORDS.not_streets]
    return (name[0].start, max(ends)) if ends else None
