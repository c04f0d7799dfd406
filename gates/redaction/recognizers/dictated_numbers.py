"""Numbers in transcripts. One misheard digit breaks a checksum, so length and the words nearby decide instead."""

import re
from collections.abc import Iterator
from itertools import pairwise

from gates.redaction.recognizers.birth_dates import BirthDateRecognizer
from gates.redaction.recognizers.cards import NAMED_AS_A_CARD
from gates.redaction.recognizers.digits import NAMED_AS_AN_ID
from gates.redaction.recognizers.ibans import NAMED_AS_AN_IBAN, has_iban_format
from gates.redaction.recognizers.labelled_ids import LabelledIdRecognizer
from gates.redaction.recognizers.national_ids import NAMED_AS_A_TAIWAN_ID, NAMED_AS_AN_SSN
from gates.redaction.recognizers.password_words import PASSWORD_WORDS, PIN_WORDS
from gates.redaction.recognizers.phone_plans import PhonePlans
from gates.redaction.recognizers.phone_words import NAMED_AS_A_PHONE, QUANTITY
from gates.redaction.recognizers.recognizer import Recognizer, Result, follows, label
from gates.redaction.recognizers.spoken_digits import SpokenNumber, spoken_numbers

_NAMED_AS_A_PIN = label(rf"(?:{PIN_WORDS}|{PASSWORD_WORDS})(?: (?:is|was)|[是為为])?[ ,:]{{0,2}}")
_LETTER = label(r"(?<![a-z'])([a-z])[ ,.-]{0,2}")
_COUNTRY = label(r"(?<![a-z])([a-z])[ .-]{0,2}([a-z])[ ,.-]{0,2}")
_BANK_CODE = re.compile(r"[ ,.-]{0,2}(?:[a-zA-Z][ ,.-]{0,2}){1,5}")
_AMOUNT = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d\d)?|\d+\.\d+")
_CURRENCY = label("[$€£¥] ?")
_LABELLED = (BirthDateRecognizer(), LabelledIdRecognizer(spoken=True))


class DictatedNumberRecognizer(Recognizer):
    def __init__(self, phones: PhonePlans) -> None:
        super().__init__("CREDIT_CARD", "IBAN_CODE", "PHONE_NUMBER", "SECRET", "TW_NATIONAL_ID", "US_SSN")
        self._phones = phones

    def results(self, text: str) -> Iterator[Result]:
        numbers = list(spoken_numbers(text))
        covered = 0
        # What is called a birth date or an account is no phone number, whatever its length.
        labelled = (
            {
                position
                for each in _LABELLED
                for found in each.results(text)
                for position in range(found.start, found.end)
            }
            if numbers
            else set()
        )
        numbers = [number for number in numbers if not {number.start, number.end - 1} <= labelled]
        for index, number in enumerate(numbers):
            if number.start >= covered and (
                result := _iban(text, numbers[index : index + 3]) or self._read(text, number)
            ):
                covered = result.end
                yield result

    def _read(self, text: str, number: SpokenNumber) -> Result | None:
        start = number.start
        end = number.end
        digits = number.digits
        count = len(digits)
        if count < 3 or QUANTITY.match(text, end) or follows(_CURRENCY, text, start):
            return None
        if count <= 12 and follows(_NAMED_AS_A_PIN, text, start):
            return Result("SECRET", start, end, digits)
        if count < 7:
            return None
        if 8 <= count <= 10 and follows(NAMED_AS_AN_SSN, text, start):
            return Result("US_SSN", start, end, digits)
        letter = _LETTER.search(text, max(0, start - 3), start)
        if (8 <= count <= 10 and follows(NAMED_AS_A_TAIWAN_ID, text, start)) or (
            letter and letter[1].isupper() and count == 9 and digits[0] in "1289"
        ):
            if letter:
                return Result("TW_NATIONAL_ID", letter.start(), end, letter[1].upper() + digits)
            return Result("TW_NATIONAL_ID", start, end, digits)
        if count >= 12 and not number.plus and follows(NAMED_AS_A_CARD, text, start):
            return Result("CREDIT_CARD", start, end, digits)
        named = number.plus or follows(NAMED_AS_A_PHONE, text, start)
        if digits.endswith("00000") or not (named or _could_be_private(text, number)):
            return None
        if count > 15 or (count > 12 and not named):
            return Result("CREDIT_CARD", start, end, digits)
        spelled_out = len(number.groups) == count
        if count == 9 and spelled_out and not named:
            return Result("US_SSN", start, end, digits)
        if named or spelled_out or count >= 10:
            return Result("PHONE_NUMBER", start, end, self._phones.canonical(f"+{digits}" if number.plus else digits))
        return None


def _could_be_private(text: str, number: SpokenNumber) -> bool:
    """Not an order number, an amount, counting, or a list of years, round or rising figures."""
    groups = number.groups
    return not (
        follows(NAMED_AS_AN_ID, text, number.start)
        or (_AMOUNT.fullmatch(text, number.start, number.end) and len(number.digits) < 15)
        or (len(groups) > 2 and all(re.fullmatch(r"(?:19|20)\d\d|[1-9]\d?[05]|[1-9]0+", group) for group in groups))
        or (all(len(group) == 2 for group in groups) and groups[0] >= "10" and list(groups) == sorted(set(groups)))
        or (len(groups) > 3 and {int(after[:9]) - int(before[:9]) for before, after in pairwise(groups)} in ({1}, {-1}))
        or (re.search(r"thousand| to | for |\d\.\d\d?, ", text[number.start : number.end]) and len(groups) < 8)
    )


def _iban(text: str, numbers: list[SpokenNumber]) -> Result | None:
    """A country's letters, then digits, which the letters of a bank's code may interrupt."""
    first = numbers[0]
    country = _COUNTRY.search(text, max(0, first.start - 6), first.start)
    compact = (country[1] + country[2] if country else "") + first.digits
    end = first.end
    for number in numbers[1:]:
        if len(compact) >= 22 or not _BANK_CODE.fullmatch(text, end, number.start):
            break
        compact = compact + re.sub(r"\W", "", text[end : number.start]) + number.digits
        end = number.end
    if len(compact) >= 14 and (follows(NAMED_AS_AN_IBAN, text, first.start) or has_iban_format(compact.upper())):
        return Result("IBAN_CODE", country.start() if country else first.start, end, compact.upper())
    return None
