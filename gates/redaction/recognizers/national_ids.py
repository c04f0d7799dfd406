"""US Social Security numbers, and Taiwan's national and resident ids."""

import re
from collections.abc import Iterator

from gates.redaction.recognizers.digits import only_digits
from gates.redaction.recognizers.figures import is_series
from gates.redaction.recognizers.phone_words import NAMED_AS_A_PHONE
from gates.redaction.recognizers.recognizer import Recognizer, Result, follows, label, words

SSN_WORDS = words(r"ssns? ss\s?# social(?:[\s_-]?security)?") + "|社會安全|社会安全"
NAMED_AS_AN_SSN = label(rf"(?:{SSN_WORDS})\D{{0,32}}")
TAIWAN_ID_WORDS = words(r"national[\s_]id id[\s_](?:card|number) arc") + "|身[分份][證证]|居留[證证]|統一證號"
NAMED_AS_A_TAIWAN_ID = label(rf"(?:{TAIWAN_ID_WORDS})\D{{0,24}}")

_SSN = re.compile(r"(?<!\d)(?<!\d[-.])\d{3}([-. ]?| - )\d\d([-. ]?| - )\d{4}(?![0-9a-zA-Z]|[-.]\d)")
_NEVER_ISSUED = re.compile(r"000|666|9|...00|.....0000")
_NAMED_OTHERWISE = label(
    words("order invoice ticket part sku serial tracking commit build model")
    + r"(?: (?:number|no|id))?(?: is)?[ :#.]{0,3}"
)
_IN_A_ROW_OF_FIGURES = label(r"[\d+)] ?|[a-z]")
_TAIWAN_ID = re.compile(r"(?<![a-z0-9])[a-z][ -]?[1289a-d](?:[ -]?\d){8}(?![a-z0-9])", re.IGNORECASE | re.ASCII)
_PLACES = "ABCDEFGHJKLMNPQRSTUVXYWZIO"
"""An id's letter stands for its position here, plus ten."""


class SsnRecognizer(Recognizer):
    """An SSN has no checksum, so it needs its 3-2-4 grouping or its name."""

    def __init__(self) -> None:
        super().__init__("US_SSN")

    def results(self, text: str) -> Iterator[Result]:
        for match in _SSN.finditer(text):
            digits = only_digits(match[0])
            start = match.start()
            if follows(NAMED_AS_AN_SSN, text, start) or (
                match[1] == match[2] != ""
                and not _NEVER_ISSUED.match(digits)
                and not follows(_NAMED_OTHERWISE, text, start)
                and not is_series(text, start, match.end())
                and (match[1] == "-" or not _could_be_another_number(text, start))
            ):
                yield Result("US_SSN", start, match.end(), digits)


class TaiwanIdRecognizer(Recognizer):
    def __init__(self) -> None:
        super().__init__("TW_NATIONAL_ID")

    def results(self, text: str) -> Iterator[Result]:
        for match in _TAIWAN_ID.finditer(text):
            compact = re.sub("[ -]", "", match[0]).upper()
            checks_out = _passes_checksum(compact) and not follows(_NAMED_OTHERWISE, text, match.start())
            if checks_out or follows(NAMED_AS_A_TAIWAN_ID, text, match.start()):
                yield Result("TW_NATIONAL_ID", *match.span(), compact)


def _could_be_another_number(text: str, start: int) -> bool:
    return follows(_IN_A_ROW_OF_FIGURES, text, start) or follows(NAMED_AS_A_PHONE, text, start)


def _passes_checksum(compact: str) -> bool:
    second = compact[1] if compact[1].isdigit() else _PLACES.index(compact[1]) % 10  # Older resident ids: two letters.
    digits = f"{_PLACES.index(compact[0]) + 10}{second}{compact[2:]}"
    return (
        sum(int(digit) * weight for digit, weight in zip(digits, (1, 9, 8, 7, 6, 5, 4, 3, 2, 1, 1), strict=True)) % 10
        == 0
    )
