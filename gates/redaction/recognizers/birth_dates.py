"""Dates that the words beside them call a date of birth. Other dates stay, since the model needs them."""

import re
from collections.abc import Iterator

from gates.redaction.folding import lower
from gates.redaction.name_shapes import WORD, Kind, kind_of
from gates.redaction.recognizers.number_words import NUMBER_WORD, NUMERAL
from gates.redaction.recognizers.recognizer import Recognizer, Result
from gates.redaction.vocabulary import WORDS, Phrases, any_of

REACH = 48
"""How many characters may lie between the word and the date."""
_LONGEST = 90

_MONTH = rf"{any_of(WORDS.months)}(?![a-zß-ÿ])"
_DAY = r"(?:3[01]|[0-2]?\d)(?:st|nd|rd|th|er|º|o)?(?!\d)"
_YEAR = r"(?:(?:19|20|18)\d\d|'\d\d)(?!\d)"
_FILLER = any_of(WORDS.date_fillers)
_BETWEEN = rf"[ ,./-]{{0,3}}(?:{_FILLER} )?"
_IN_FIGURES = rf"""
    \d{{2,4}}(?P<a>[-./])\d\d?(?P=a)\d\d?(?![-./]?\d) | \d\d?(?P<b>[-./])\ ?\d\d?(?P=b)\ ?(?:\d{{4}}|\d\d)(?!\d)
    | \d\d?\ \d\d?\ {_YEAR} | {_YEAR},?\ \d\d?,?\ \d\d?(?!\d) | (?:(?:19|20)\d{{6}}|\d{{4}}(?:19|20)\d\d)(?!\d)
"""
_WITH_A_MONTH = (
    rf"(?:{_YEAR}{_BETWEEN})?(?:{_DAY}{_BETWEEN}{_MONTH}|{_MONTH}{_BETWEEN}{_DAY})"
    rf"(?:{_BETWEEN}{_YEAR}|[-/ ]?\d\d(?![\d:]| ?[a-z]))?|{_MONTH}{_BETWEEN}{_YEAR}"
)
_UNSPACED_YEAR = rf"(?:{any_of(WORDS.eras)} ?)?(?:{NUMERAL}{{1,4}}|元) ?年 ?"
_UNSPACED = rf"(?:{_UNSPACED_YEAR})?{NUMERAL}{{1,2}} ?月(?: ?{NUMERAL}{{1,3}} ?[日号號]?)?"
_WITHOUT_A_YEAR = r"(?:3[01]|[0-2]?\d)(?:/(?:3[01]|[0-2]?\d)(?![\d/])|\.(?:1[0-2]|0?\d)\.(?!\d))"
_DATE = re.compile(rf"(?<![0-9a-z])(?:(?x:{_IN_FIGURES})|{_WITH_A_MONTH}|{_UNSPACED}|{_WITHOUT_A_YEAR})")
_PART = rf"(?:{NUMBER_WORD}|{_MONTH}|\d{{1,4}}(?:st|nd|rd|th)?(?!\d))"
_IN_WORDS = re.compile(rf"(?<![0-9a-zß-ÿ]){_PART}(?:[ ,.-]{{1,2}}(?:{_FILLER} )?{_PART}){{1,9}}")
_HAS_A_MONTH = re.compile(rf"(?<![a-z]){_MONTH}")
_HAS_A_NUMBER_WORD = re.compile(rf"(?<![a-z]){NUMBER_WORD}")
_ONLY_FILLERS = re.compile(rf"(?>\W|_|'s|{any_of(WORDS.fillers | WORDS.date_fillers)})*+")
_ANOTHER_MATTER = re.compile(r"\d|[.!?。] |[;。\n]\s*\S")
_END_OF_CELL = re.compile(r'(?<=\S)[\t,;|]"?\Z')
_NEXT_CELL = re.compile(r'"?[\t,;|]\S')
_SPREADSHEET_SERIAL = re.compile(r"\d{4,6}(?:\.0)?")
_CUES = Phrases(WORDS.birth, WORDS.birth_after)


class BirthDateRecognizer(Recognizer):
    def __init__(self) -> None:
        super().__init__("BIRTH_DATE")

    def results(self, text: str) -> Iterator[Result]:
        for cue, start, end in _CUES.find(text):
            span = _date_after(text, end) if cue in WORDS.birth else None
            if not span and cue in WORDS.birth_after:
                span = _date_before(text, start, end)
            if span and not _heads_another_column(text, start, text[end : span[0]]):
                yield birth_date(text, *span)


def birth_date(text: str, start: int, end: int) -> Result:
    return Result("BIRTH_DATE", start, end, " ".join(text[start:end].lower().split()))


def date_in(value: str) -> tuple[int, int] | None:
    """The date in a cell or a field that is headed as a date of birth."""
    if _SPREADSHEET_SERIAL.fullmatch(value) and len(value) > 4:
        return 0, len(value)
    return _first_date(lower(value[:_LONGEST]))


def is_a_date(written: str) -> bool:
    return _first_date(lower(written)) is not None


def _first_date(lowered: str) -> tuple[int, int] | None:
    date = _DATE.search(lowered)
    if date and date[0][-1].isdigit() and not _HAS_A_MONTH.search(date[0]):
        return date.span()
    words = _IN_WORDS.search(lowered)
    if words and _HAS_A_NUMBER_WORD.search(words[0]) and (not date or words.start() <= date.start() < words.end()):
        is_whole = date and re.search(r"\d{4}\Z", date[0]) and date.start() == words.start()
        if not is_whole and (_HAS_A_MONTH.search(words[0]) or words[0].count(" ") >= 3):
            return words.span()
    return (date.start(), date.start() + len(date[0].rstrip())) if date else None


def _heads_another_column(text: str, cue_start: int, gap: str) -> bool:
    """The cue is a table's heading, and the date is in the next row, where only its column says what it is."""
    return "\n" in gap and bool(_END_OF_CELL.search(text, max(cue_start - 3, 0), cue_start) or _NEXT_CELL.match(gap))


def _date_after(text: str, position: int) -> tuple[int, int] | None:
    following = lower(text[position : position + REACH + _LONGEST])
    if not (span := _first_date(following)) or span[0] > REACH:
        return None
    gap = following[: span[0]]
    if not _ONLY_FILLERS.fullmatch(gap):
        # "Born in Bonn on ..." is a birth, and "birthday party on ..." is not.
        next_word = WORD.search(gap)
        has_a_year = re.search(r"\d{4}|\d\D\d\d?\D\d\d", following[slice(*span)])
        if not has_a_year or _ANOTHER_MATTER.search(gap) or not next_word:
            return None
        if gap[:1] == " " and next_word.start() == 1 and kind_of(next_word[0]) is not Kind.FUNCTION_WORD:
            return None
    elif re.search(r"[,;\t|] *\r?\n", gap) or gap.count("\n") > 2:
        return None
    return position + span[0], position + span[1]


def _date_before(text: str, start: int, end: int) -> tuple[int, int] | None:
    if end - start == 1 and text[end : end + 1].isalpha() and text[end] not in "的人":
        return None  # 生效 and 生产 are not about a birth.
    offset = max(0, start - REACH)
    before = lower(text[offset:start])
    for pattern in (_DATE, _IN_WORDS):
        for date in pattern.finditer(before):
            if re.fullmatch(r" ?(?:(?:in|zu) [\w -]{2,24} |[在于於]\w{2,6})?", before[date.end() :]) and is_a_date(
                date[0]
            ):
                return offset + date.start(), offset + date.end()
    return None
