"""National ids whose format and checksum give them away, with no word beside them."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from gates.redaction.recognizers.digits import NAMED_AS_AN_ID
from gates.redaction.recognizers.recognizer import Recognizer, Result, follows


def _is_chinese_id(compact: str) -> bool:
    """GB 11643: ISO 7064 MOD 11-2."""
    values = (10 if character == "X" else int(character) for character in reversed(compact))
    return sum(value * 2**place for place, value in enumerate(values)) % 11 == 1


def _is_spanish_id(compact: str) -> bool:
    number = int(compact[:-1].translate(str.maketrans("XYZ", "012")))
    return compact[-1] == "TRWAGMYFPDXBNJZSQVHLCKE"[number % 23]


def _is_french_id(compact: str) -> bool:
    number = int(compact[:13].replace("2A", "19").replace("2B", "18"))  # Corsica's departments have letters.
    return int(compact[13:]) == 97 - number % 97


def _is_german_tax_id(compact: str) -> bool:
    """ISO 7064 MOD 11,10. Of the first ten digits, one occurs two or three times."""
    product = 10
    for digit in compact[:10]:
        product = ((int(digit) + product) % 10 or 10) * 2 % 11
    return (11 - product) % 10 == int(compact[10]) and len(set(compact[:10])) in (8, 9)


def _is_german_pension_number(compact: str) -> bool:
    digits = f"{compact[:8]}{ord(compact[8]) - ord('A') + 1:02}{compact[9:11]}"
    products = (int(digit) * int(weight) for digit, weight in zip(digits, "212571212121", strict=True))
    return sum(product // 10 + product % 10 for product in products) % 10 == int(compact[11])


class _Format(NamedTuple):
    type: str
    pattern: str
    is_valid: Callable[[str], bool]


_MONTH = "(?:0[1-9]|1[0-2])"
_DAY = r"(?:0[1-9]|[12]\d|3[01])"
_FORMATS = (
    _Format("CN_NATIONAL_ID", rf"[1-8]\d{{5}}[ -]?(?:19|20)\d\d ?{_MONTH}{_DAY}[ -]?\d{{3}}[\dXx]", _is_chinese_id),
    _Format("NATIONAL_ID", r"(?:\d{8}|\d\d\.\d{3}\.\d{3}|[XYZ]-?\d{7})-?[A-Z]", _is_spanish_id),
    _Format("NATIONAL_ID", rf"[12] ?\d\d ?{_MONTH} ?(?:\d\d|2[AB]) ?\d{{3}} ?\d{{3}} ?\d\d", _is_french_id),
    _Format("NATIONAL_ID", rf"\d\d ?{_DAY}{_MONTH}\d\d ?[A-Z] ?\d\d ?\d", _is_german_pension_number),
    _Format("TAX_ID", r"[1-9]\d \d{3} \d{3} \d{3}", _is_german_tax_id),
    # A British National Insurance number has no checksum, but nothing else has its format.
    _Format("NATIONAL_ID", r"[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z] ?\d\d ?\d\d ?\d\d ?[A-D]", lambda _: True),
)
_EACH = "|".join(f"({each.pattern})" for each in _FORMATS)
_ANY = re.compile(rf"(?<![0-9a-zA-Z])(?<![0-9a-zA-Z][-.])(?:{_EACH})(?![0-9a-zA-Z]|[-.]\d)")
_SIX_DIGITS = re.compile(r"\d(?:[ .]?\d){5}")


class CheckedIdRecognizer(Recognizer):
    def __init__(self) -> None:
        super().__init__("CN_NATIONAL_ID", "NATIONAL_ID", "TAX_ID")

    def results(self, text: str) -> Iterator[Result]:
        for match in _ANY.finditer(text) if _SIX_DIGITS.search(text) else ():
            found = _FORMATS[(match.lastindex or 1) - 1]
            compact = re.sub("[ .-]", "", match[0]).upper()
            # China's id has a date in it too, so that it is not valid by chance.
            is_sure = found.type == "CN_NATIONAL_ID" or not follows(NAMED_AS_AN_ID, text, match.start())
            if is_sure and found.is_valid(compact):
                yield Result(found.type, *match.span(), compact)
