"""What a column's heading or a record's key says about its values, and the private part of such a value."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from gates.redaction.name_shapes import WORD, Kind, Name, kind_of, name_at
from gates.redaction.recognizers.birth_dates import birth_date, date_in
from gates.redaction.recognizers.flats import with_flat
from gates.redaction.recognizers.han_names import HAN, han_name_end, surname_length
from gates.redaction.recognizers.han_streets import han_street_spans
from gates.redaction.recognizers.labelled_ids import LABELS, id_at
from gates.redaction.recognizers.recognizer import Result, person
from gates.redaction.recognizers.streets import address, street_spans
from gates.redaction.vocabulary import LETTER, WORDS, any_of, is_unspaced

MAX_HEADING = 60
MAX_VALUE = 200

NAME = "name"
"""The values are people's names."""
PARTY = "party"
"""The values may be names of people, companies or things."""
ADDRESS = "address"
STREET = "street"
BIRTH = "birth"
THING = "thing"
"""The values are towns, products and the like. Its results are no findings: they only show where no name is."""
# Any other field is named by its type of id.

_SEPARATORS = re.compile(r"[\s_./#:*\"`-]+|(?<=[a-z])(?=[A-Z])|(?<=[a-zA-Z])(?=\d)")
_REMARK = re.compile(r"[(\[].*")
_DATE_FORMAT = re.compile("[dmyjta]{1,8}")
_ENDING = re.compile(rf"(?: ?(?:\d|{any_of(filter(is_unspaced, WORDS.fillers))})| (?:number|num|no|nr|nummer|id))\Z")


def _plain(heading: str) -> str:
    return " ".join(_SEPARATORS.sub(" ", heading).lower().split())


_FIELDS = {
    _plain(heading): field
    for field, headings in (
        (PARTY, WORDS.parties | WORDS.roles | WORDS.name_words),
        (NAME, WORDS.name_headings | set(filter(is_unspaced, WORDS.roles))),
        (ADDRESS, WORDS.address_headings - WORDS.parties),
        (STREET, WORDS.street_headings),
        (BIRTH, WORDS.birth),
    )
    for heading in headings
} | {_plain(label): entity for label, entity in LABELS.items()}
_WHOLE_HEADINGS = dict.fromkeys(map(_plain, WORDS.party_headings), PARTY) | {"姓": NAME, "名": NAME}
_NAME_VALUE = re.compile(
    rf"{LETTER}(?>{LETTER}|['-]|\.(?![a-z])|,? (?=[^\W\d]))*+|[^\W\d_]{{1,8}}(?:[ ·・][^\W\d_]{{1,8}}){{0,2}}"
)
_TITLES = re.compile(rf"(?:{any_of(WORDS.titles)}\.? )+", re.IGNORECASE)
_NEXT_NAME = re.compile(rf"[,;/] ?(?:{any_of(WORDS.conjunctions)} )?| {any_of(WORDS.conjunctions)} ")
_HAN_WORD = re.compile(rf"[{HAN}]{{2,4}}")
_NO_HAN_VALUE = re.compile("[無无]|なし|不明|未知|未填|不[详詳]|匿名|同上|待定")
_AREAS = re.compile(rf"(?:[{HAN}]{{1,7}}?(?:省|市|自治区|[区區县縣都府県]))*")
_NOT_POSTAL = re.compile(r"[@\\{}<>=$_]|://|::|0x|\d\.\d|\w\.[a-z]{2}")


class Value(NamedTuple):
    start: int
    text: str


@lru_cache(maxsize=1024)
def field_of(heading: str) -> str | None:
    """The last words decide: "billing_address" and "客户姓名" are fields, and "address type" is not."""
    plain = _plain(_REMARK.sub("", heading))
    if plain in _WHOLE_HEADINGS:
        return _WHOLE_HEADINGS[plain]
    field = _by_last_words(plain) or _by_last_words(plain.removesuffix("s"))
    if field in (None, PARTY) and (leading := _by_first_words(plain)):
        return leading
    if field:
        return field
    shorter = _ENDING.sub("", plain)
    field = _by_last_words(shorter) if shorter != plain else None
    return None if field in (NAME, PARTY) and not plain[-1].isdigit() else field


def heads_things(heading: str) -> bool:
    words = _plain(heading[:MAX_HEADING]).removesuffix(" name").split()
    return bool(words) and words[-1] in WORDS.thing_headings


def _by_first_words(plain: str) -> str | None:
    """Where the rest only says whose it is or how it is written: "Address of the tenant", "DOB dd/mm/yyyy"."""
    words = plain.split()
    for count in range(len(words) - 1, 0, -1):
        field = _FIELDS.get(" ".join(words[:count]))
        rest = words[count:]
        is_a_persons = _FIELDS.get(rest[-1]) == PARTY and rest[-1] not in WORDS.name_words
        is_whose = is_a_persons and all(kind_of(word) is Kind.FUNCTION_WORD for word in rest[:-1])
        if field not in (None, PARTY) and (is_whose or (field == BIRTH and all(map(_DATE_FORMAT.fullmatch, rest)))):
            return field
    return None


def _by_last_words(plain: str) -> str | None:
    is_glued = is_unspaced(plain)
    for start in range(len(plain)):
        if (is_glued or start == 0 or plain[start - 1] == " ") and (field := _FIELDS.get(plain[start:])):
            before = "".join(plain[:start].split()[-1:])
            if field == ADDRESS and before in WORDS.not_postal:
                return None
            if plain[start:] in WORDS.name_words and before:
                if before.removesuffix("'s") in WORDS.roles:
                    return NAME
                is_a_party = before.removesuffix("'s") in WORDS.parties or kind_of(before) is Kind.FUNCTION_WORD
                return PARTY if is_a_party or not before.isalpha() or before in ("billing", "shipping") else None
            return field
    return None


def private_parts(field: str, values: Sequence[Value], text: str, *, is_personal: bool) -> Iterator[Result]:
    """`values` all stand under one heading. `is_personal` says that their records hold other details of people."""
    values = [value for value in values if 0 < len(value.text) <= MAX_VALUE]
    if field == PARTY:
        yield from _people_among(values, text, is_personal=is_personal)
        return
    for start, value in values:
        if field == NAME:
            yield from (person(text, start + first, start + last) for first, last in _certain_names(value))
        elif field == THING:
            if value.count(" ") < 4:
                yield Result(THING, start, start + len(value), "")
        elif field == BIRTH:
            if span := date_in(value):
                yield birth_date(text, start + span[0], start + span[1])
        elif field in (ADDRESS, STREET):
            if span := _street_in(value, needs_a_number=field == ADDRESS):
                yield address(text, start + span[0], start + span[1])
        elif found := id_at(value.removesuffix(".0"), int(value[0] == "'"), field):
            yield Result(found.entity_type, start + found.start, start + found.end, found.value)


def _certain_names(value: str) -> Iterator[tuple[int, int]]:
    start = title.end() if (title := _TITLES.match(value)) else 0
    if is_unspaced(value) and not value[0].isascii():
        if _NAME_VALUE.fullmatch(value) and len(value) <= 12:
            if not _NO_HAN_VALUE.fullmatch(value) and not field_of(value):
                yield 0, han_name_end(value, 0, introduced=True) or len(value) if len(value) > 6 else len(value)
        elif end := han_name_end(value, 0, introduced=True):
            yield 0, end
        return
    words = WORD.findall(value, start)
    if _NAME_VALUE.fullmatch(value, start) and len(words) <= 4 and not field_of(value):
        kinds = [kind_of(word) for word in words]
        has_one_case = all(word[0].isupper() or word in WORDS.particles for word in words) or value.islower()
        is_a_word = all(kind in (Kind.ORDINARY, Kind.FUNCTION_WORD) for kind in kinds)
        if is_a_word and (
            value.islower() or value.isupper() or value in ("None", "Unknown", "Null", "String", "Required")
        ):
            return
        is_a_sentence = len(words) > 2 and Kind.FUNCTION_WORD in kinds[1:] and value.islower()
        is_a_list = "," in value and len(words) > 3
        if (
            has_one_case
            and not is_a_sentence
            and not is_a_list
            and (len(value) > 1 and not (is_a_word and len(words) > 1))
        ):
            yield start, len(value.rstrip("."))
            return
    yield from ((name.start, name.end) for name in _listed_names(value) if name.is_plausible)


def _listed_names(value: str) -> Iterator[Name]:
    position = title.end() if (title := _TITLES.match(value)) else 0
    while name := name_at(value, position, any_case=True):
        gap = _NEXT_NAME.match(value, name.end)
        given = name_at(value, gap.end()) if gap and name.words == 1 and gap[0] == ", " else None
        is_whole = given and given.is_plausible and name.is_plausible and (position, given.end) == (0, len(value))
        if given and (given.is_evident or is_whole) and not name.is_evident and given.words <= 2:
            name = Name(name.start, given.end, 1 + given.words, given.is_evident, is_plausible=True)  # Schmidt, Anna
            gap = _NEXT_NAME.match(value, name.end)
        if position == 0 or name.is_evident or title:
            yield name
        if not gap:
            return
        position = gap.end()


def _people_among(values: Sequence[Value], text: str, *, is_personal: bool) -> Iterator[Result]:
    """Where a fair share of the values are evidently people, so are the others."""
    candidates = [(value, list(_possible_names(value.text))) for value in values]
    evident = sum(any(name.is_evident for name in names) for _, names in candidates)
    are_people = evident > 0 and evident * 4 >= len(values)
    # A workflow's steps have names too, and now and then one reads like a person's.
    mostly_plausible = sum(any(name.is_plausible for name in names) for _, names in candidates) * 2 > len(values)
    for value, names in candidates:
        for name in names:
            is_whole = name.end == len(value.text)
            is_likely = name.is_plausible and (
                is_personal or are_people or (is_whole and name.words > 1 and mostly_plausible)
            )
            if name.is_evident or is_likely or (is_whole and (are_people or is_personal) and value.text.istitle()):
                yield person(text, value.start + name.start, value.start + name.end)
        if not names and are_people and len(values) > 1 and not _is_a_company(value.text):
            yield from (
                person(text, value.start + start, value.start + end) for start, end in _certain_names(value.text)
            )


def _is_a_company(value: str) -> bool:
    return any(kind_of(word) in (Kind.ORGANISATION, Kind.ORDINARY) for word in WORD.findall(value)) or (
        is_unspaced(value) and max(map(len, value.split())) > 4
    )


def _possible_names(value: str) -> Iterator[Name]:
    if not is_unspaced(value[0]):
        # A name in lower case must fill its field, or it is the start of a sentence or an identifier.
        yield from (name for name in _listed_names(value) if value[0].isupper() or name.end == len(value))
    elif han_name_end(value, 0, introduced=False) == len(value):
        yield Name(0, len(value), 2, is_evident=True, is_plausible=True)
    elif _HAN_WORD.fullmatch(value) and surname_length(value, 0) and value[:2] not in WORDS.ordinary_words:
        yield Name(0, len(value), 1, is_evident=False, is_plausible=True)


def _street_in(value: str, *, needs_a_number: bool) -> tuple[int, int] | None:
    if _NOT_POSTAL.search(value):
        return None
    if spans := [*street_spans(value), *han_street_spans(value)]:
        return min(spans)[0], max(end for _, end in spans)
    if is_unspaced(value):
        start = areas.end() if (areas := _AREAS.match(value)) else 0
        street = re.split("[,。;]", value[start:])[0]
        is_street = re.search(r"\d|[路街巷村号號楼樓室]", street) and len(street) > 2
        return (start, start + len(street)) if is_street else None
    # The town follows the first comma, unless only the house number has come so far.
    street = re.match(r"(?:\d+\w?, )?[^,\n]*[^,\n .](?:, \d{1,4}[a-zA-Z]?(?=,|\Z))?", value)
    if not street or len(words := WORD.findall(street[0])) > 6:
        return None
    has_number = re.search(r"(?<!\w)\d{1,5}[a-zA-Z]?\b", street[0]) is not None
    is_only_a_town = re.fullmatch(r"\d{5} \D+", street[0]) and street.end() == len(value)
    is_named = any(kind_of(word) not in (Kind.ORDINARY, Kind.FUNCTION_WORD) for word in words)
    is_prose = sum(word.islower() and kind_of(word) is Kind.FUNCTION_WORD for word in words) > 1
    if needs_a_number:
        is_street = has_number and bool(words) and not is_only_a_town and (is_named or not street[0].islower())
    else:
        is_street = has_number or (is_named and not field_of(value) and value.lower() != "n/a")
    return with_flat(value, 0, street.end()) if is_street and not is_prose else None
