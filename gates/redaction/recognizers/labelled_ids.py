"""Bank accounts, and passport, licence, tax and national id numbers, known by the words before them."""

import re
from collections.abc import Iterator

from gates.redaction.folding import count_digits, lower
from gates.redaction.recognizers.ibans import is_valid_iban
from gates.redaction.recognizers.phone_words import QUANTITY
from gates.redaction.recognizers.recognizer import Recognizer, Result
from gates.redaction.recognizers.spoken_digits import spoken_numbers
from gates.redaction.vocabulary import WORDS, Phrases, any_of

LABELS = {
    label: entity
    for entity, labels in (
        ("PASSPORT", WORDS.passport),
        ("DRIVER_LICENSE", WORDS.driver_license),
        ("TAX_ID", WORDS.tax_id),
        ("NATIONAL_ID", WORDS.national_id),
        ("BANK_ACCOUNT", WORDS.bank_account),
    )
    for label in labels
}
_LONGEST = 200

_CUES = Phrases(LABELS, WORDS.accounts)
_BANKING = Phrases(WORDS.banking)
_FILLER = any_of(word for word in WORDS.fillers if word != "a")  # It may be the number's first letter.
_GAP = re.compile(rf"(?>'s |[ \t:=#.*_\"'`(|)?-]|,(?= )|\r?\n|{_FILLER}(?:(?![a-z0-9])|(?<![a-z]))){{0,16}}+")
# "... number for the new tenant is", "... (as printed):"
_LONG_GAP = re.compile(
    r"(?: (?:number|no\.?))?"
    r"(?: (?:for|of|von|de|at|with|bei) [^\d\n.,]{2,36}?(?: is| ist| lautet|:)| ?\([^\n()]{1,24}\):?) ?"
)
_GROUP = r"[A-Za-z]{0,6}\d[A-Za-z0-9]*+"
_NUMBER = re.compile(
    rf"(?:[A-Z]{{1,4}}[ -])?{_GROUP}(?:[-./](?:{_GROUP}|[A-Z]{{1,2}}\b)"
    rf"| (?:\d++(?![-./:]\d{{1,2}}[-./:])|[A-Z] ?\d++|[A-HJ-Z]\b)(?![a-z])){{0,9}}"
    r"(?:\([0-9A]\))?(?![A-Za-z0-9@_])"
)
_SOMETHING_ELSE = re.compile(
    r"(?:19|20)\d\d[-./]\d\d?[-./]\d\d?|\d\d?[-./]\d\d?[-./](?:19|20)\d\d|\d{1,3}(?:\.\d{1,3}){3}(?:/\d+)?|\d+\.\d\d"
    r"|(?:19|20)\d\d[-/](?:19|20)?\d\d|0x\w+"
)
_SPOKEN_LETTERS = re.compile(r"(?:[A-Za-z](?: as in [a-zA-Z]+)?[ ,.-]{1,2}|[A-Z]{1,3}[ ,.-]{0,2}){0,5}")
_CHINESE_ID = re.compile(r"\d{17}[\dX]")
_TAIWANESE_ID = re.compile(r"[A-Z][1289A-D]\d{8}")


class LabelledIdRecognizer(Recognizer):
    def __init__(self, *, spoken: bool) -> None:
        super().__init__(*set(LABELS.values()), "CN_NATIONAL_ID", "TW_NATIONAL_ID")
        self._spoken = spoken

    def results(self, text: str) -> Iterator[Result]:
        for label, start, end in _CUES.find(text):
            if label not in LABELS and not _BANKING.occur(text, start - 60, end + 60):
                continue
            following = lower(text[end : end + 100])
            for pattern in (_GAP, _LONG_GAP):
                if not (gap := pattern.match(following)):
                    continue
                # TIN, EIN and DL are words too.
                if len(label) <= 3 and label.isascii() and not text[start:end].isupper() and not gap[0].strip():
                    continue
                if result := self._number(text, end + gap.end(), LABELS.get(label, "BANK_ACCOUNT")):
                    yield result
                    break

    def _number(self, text: str, start: int, entity: str) -> Result | None:
        typed = id_at(text, start, entity)
        dictated = _dictated(text, start, entity) if self._spoken else None
        return dictated if dictated and (not typed or dictated.end > typed.end) else typed


def id_at(text: str, start: int, entity: str) -> Result | None:
    """The number that begins here, if it could be one of this type."""
    match = _NUMBER.match(text, start, start + 64)
    if not match or _SOMETHING_ELSE.fullmatch(match[0]) or QUANTITY.match(text, match.end()):
        return None
    return _result(entity, start, match.end(), re.sub(r"\W", "", match[0]).upper())


def _result(entity: str, start: int, end: int, compact: str) -> Result | None:
    if len(compact) < 6 or count_digits(compact) < (5 if entity == "BANK_ACCOUNT" else 3) or is_valid_iban(compact):
        return None
    if entity == "NATIONAL_ID" and _CHINESE_ID.fullmatch(compact):
        entity = "CN_NATIONAL_ID"
    elif entity == "NATIONAL_ID" and _TAIWANESE_ID.fullmatch(compact):
        entity = "TW_NATIONAL_ID"
    return Result(entity, start, end, compact)


def _dictated(text: str, start: int, entity: str) -> Result | None:
    """Digits as words, with letters before, between and after them."""
    part = text[start : start + _LONGEST]
    compact = ""
    end = 0
    for number in spoken_numbers(part):
        if not _SPOKEN_LETTERS.fullmatch(part[end : number.start].lstrip(" ,.-")):
            break
        compact += re.sub(r" as in \w+|\W", "", part[end : number.start]).upper() + number.digits
        end = number.end
    if end and (last := re.match(r"[ ,-]?([A-HJ-Z])(?![A-Za-z'])", part[end:])):
        compact += last[1]
        end += last.end()
    return _result(entity, start, start + end, compact)
