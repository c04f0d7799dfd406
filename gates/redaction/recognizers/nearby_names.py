"""Names that stand beside another private value, which together with them is a record about a person."""

import re
from collections.abc import Iterator

from gates.redaction.name_shapes import WORD, Name, name_at
from gates.redaction.recognizers.han_names import HAN, han_name_end, starts_a_word
from gates.redaction.recognizers.recognizer import Recognizer, Result, person
from gates.redaction.vocabulary import LETTER, WORDS, Phrases, is_unspaced

VALUE = "\x00"
ADDRESS = "\x01"
"""The detector writes these over the values that it has found. A view holds no control characters of its own."""
REACH = 120
UNSPACED_REACH = 24
"""How many characters may lie between a name and a value."""

_VALUES = re.compile(f"[{VALUE}{ADDRESS}]+")
_WORD = re.compile(rf"(?<![\w@/\\#$<'-])(?<!\w\.){WORD.pattern}|(?<=[{HAN}<'_])(?<!{LETTER}['_]){WORD.pattern}")
_BEFORE_NAMES = WORDS.before_names | WORDS.greetings
_BEFORE_PLACES = WORDS.before_addresses - WORDS.before_recipients
_PAST_TENSES = tuple(WORDS.past_tense_endings)
_HAN = re.compile(f"[{HAN}]")
_WORD_BEFORE = re.compile(rf"[ \"':=*]{{1,5}}({LETTER}+)")
# These four are matched against reversed text.
_AFTER_AN_ADDRESS = re.compile(rf"(?:[ ,\d-]|{LETTER})*?\s{{0,3}},?{ADDRESS}")
_RIGHT_AFTER_AN_ADDRESS = re.compile(rf" ,{ADDRESS}")
_AS_A_CAPTION = re.compile(rf"(?:\( ?| - ){VALUE}")
_SENTENCE_START = re.compile(r"[ \"'(*>-]*(?:[.!?:\n]|\Z)")
_BEFORE_A_VALUE = re.compile(rf"(?:'s\b|[ ,;:|\t\n\"<(*-]{{1,4}}[{VALUE}{ADDRESS}])")
_VALUE_ON_THE_NEXT_LINE = re.compile(rf" ?\r?\n[{VALUE}{ADDRESS}]")
_CAPITALISED_NOUNS = Phrases(WORDS.signs_of_capitalised_nouns)
_CELL_EDGE = re.compile(r"\"?[,;\t]\S|\"?\t| ?\|")


class NearbyNameRecognizer(Recognizer):
    def __init__(self) -> None:
        super().__init__("PERSON")

    def results(self, text: str) -> Iterator[Result]:
        done = 0
        for start, end in _surroundings(text, REACH):
            while (word := _WORD.search(text, max(start, done), end + 1)) and word.start() < end:
                done = word.end()
                may_begin = word[0][0].isupper() or word[0] in WORDS.given_names
                if may_begin and (name := name_at(text, word.start(), any_case=True)):
                    name = _with_given_name_after(text, name)
                    done = name.end
                    if _is_a_person(text, name):
                        yield person(text, name.start, name.end)
        if is_unspaced(text):
            yield from _han_names(text)


def _surroundings(text: str, reach: int) -> Iterator[tuple[int, int]]:
    """They never overlap, so that no word is read twice."""
    start = end = 0
    for value in _VALUES.finditer(text):
        if value.start() - reach > end:
            yield start, end
            start = value.start() - reach
        end = value.end() + reach
    yield start, end


def _with_given_name_after(text: str, surname: Name) -> Name:
    """As in `"Novak, Petr" <petr@example.com>`."""
    begins = surname.start == 0 or text[surname.start - 1] in '\n"(' or text[surname.start - 2] in ":;"
    is_alone = surname.words == 1 and text.startswith(", ", surname.end)
    if begins and is_alone and surname.is_plausible and not surname.is_evident:
        given = name_at(text, surname.end + 2)
        if given and given.is_plausible and given.words == 1 and _BEFORE_A_VALUE.match(text, given.end):
            return Name(surname.start, given.end, 2, given.is_evident, is_plausible=True)
    return surname


def _is_a_person(text: str, name: Name) -> bool:
    if not name.is_plausible:
        return False
    leads_to_a_value = _BEFORE_A_VALUE.match(text, name.end) is not None
    if text[name.start].islower():
        return name.words > 1 or leads_to_a_value
    before = text[max(0, name.start - 40) : name.start][::-1]
    word_before = match[1][::-1].lower() if (match := _WORD_BEFORE.match(before)) else ""
    if word_before in WORDS.places and before[len(word_before) + 1 :][:1] != "." and match and match[1][-1].isupper():
        return False  # San Jose
    if name.is_evident and name.words > 1:
        return True
    if word_before in WORDS.not_before_names or (_AFTER_AN_ADDRESS.match(before) and not leads_to_a_value):
        return False
    if name.is_evident:
        return True
    if name.words == 1 and _RIGHT_AFTER_AN_ADDRESS.match(before):
        return False  # its town
    # In a table, the other columns hold towns, products and companies.
    if _CELL_EDGE.match(text, name.end) or before.lstrip('"')[:1] in (",", ";", "\t") or before.startswith(" |"):
        return name.words > 1 and leads_to_a_value
    if name.words > 1:
        return word_before not in _BEFORE_PLACES or leads_to_a_value
    word_after = WORD.match(text, name.end + 1) if text.startswith(" ", name.end) else None
    if word_before in _BEFORE_NAMES or (word_after and word_after[0] in WORDS.after_names):
        return True
    if leads_to_a_value and (text.startswith("'s", name.end) or not _is_a_label(text, name, before)):
        return True
    if word_before in _BEFORE_PLACES or _CAPITALISED_NOUNS.occur(text, name.start - REACH, name.end + REACH):
        return False
    return _stands_like_a_person(text, name, before, word_after[0] if word_after else "")


def _stands_like_a_person(text: str, name: Name, before: str, word_after: str) -> bool:
    """For one unknown word, which could as well be a town or a make: it acts, or is the value's whole caption."""
    if _SENTENCE_START.match(before):
        return before[:1] in ("", "\n") and _VALUE_ON_THE_NEXT_LINE.match(text, name.end) is not None
    if _AS_A_CAPTION.match(before):
        return text[name.end : name.end + 1] in ("", ")", "\n")
    return word_after in WORDS.after_subjects or (word_after.islower() and word_after.endswith(_PAST_TENSES))


def _is_a_label(text: str, name: Name, before: str) -> bool:
    """As in "Lager: 030 ...", or the verb in "Ping jo@example.com"."""
    return _SENTENCE_START.match(before) is not None and text[name.end] not in "<(,"


def _han_names(text: str) -> Iterator[Result]:
    done = 0
    for start, end in _surroundings(text, UNSPACED_REACH):
        for character in _HAN.finditer(text, start, end):
            at = character.start()
            if at >= done and starts_a_word(text, at) and (last := han_name_end(text, at, introduced=False)):
                done = last
                yield person(text, at, last)
