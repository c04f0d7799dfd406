"""Payment card numbers: an issuer's prefix and length, or a word such as "card", and always the Luhn check."""

import re
from collections.abc import Iterator

from gates.redaction.recognizers.digits import NAMED_AS_AN_ID, only_digits, runs, touches_a_letter
from gates.redaction.recognizers.figures import is_regular
from gates.redaction.recognizers.recognizer import Recognizer, Result, follows, label, listed
from gates.redaction.vocabulary import WORDS

CARD_WORDS = listed(WORDS.card)
NAMED_AS_A_CARD = label(rf"(?:{CARD_WORDS})\D{{0,40}}")

# No issuer here has 17 or 18 digits, nor 13, 16 or 19 that start with 1: those are chat ids and timestamps.
_ISSUED = re.compile(
    r"""4\d{12}(?:\d{3}){0,2}                       # Visa
    | (?:5\d|2[2-7])\d{14}                          # Mastercard, Mir, Maestro
    | 3[47]\d{13} | 3[0689]\d{12}(?:\d\d)?          # American Express, Diners Club
    | 35\d{14}(?:\d{3})? | (?:2131|1800)\d{11}      # JCB
    | (?:6\d|8[12])\d{14} | 6\d{18} | 9792\d{12}    # Discover, UnionPay, RuPay, Troy
    | (?:50|5[6-8]|63|67)\d{10,13}                  # Maestro's short numbers
    """,
    re.VERBOSE,
)
_GROUPED = re.compile(r"\d{4}(?:[-. ]{1,3}\d{4}){2,3}(?:[-. ]{1,3}\d{1,5})?|\d{4}[-. ]{1,3}\d{6}[-. ]{1,3}\d{4,5}")
_ANY_GROUPS = re.compile(r"\d+(?:(?:-| {1,2})\d+)*")
# A card in a PDF, a table or a file name: other marks between its groups, or joined to another number by a dash.
_LOOSE = re.compile(
    r"(?<![0-9a-zA-Z])(?<!\d[ _./\t-])\d{4}(?:(?:[_/\t·•]|[ -]?\r?\n|[ -])\d{4}){3}(?![0-9a-zA-Z]|[ _/\t-]\d{4})"
    r"|(?<=\d-)\d{15,16}(?![0-9a-zA-Z])|(?<![\w.])\d{15,16}(?=-\d)",
    re.ASCII,
)
_DOUBLED = str.maketrans("0123456789", "0246813579")


def passes_luhn(digits: str) -> bool:
    return sum(map(int, digits[-1::-2] + digits[-2::-2].translate(_DOUBLED))) % 10 == 0


class CardRecognizer(Recognizer):
    def __init__(self) -> None:
        super().__init__("CREDIT_CARD")

    def results(self, text: str) -> Iterator[Result]:
        for pieces in runs(text):
            # Every start is tried: a chance match that begins in the number before must not leave half a card showing.
            cards = dict(_cards_among(text, pieces))
            covered = 0
            for start, end in cards.items():
                if start >= covered:
                    covered = end if end + 1 in cards else 0  # What straddles two cards in a row is no third.
                    yield Result("CREDIT_CARD", start, end, only_digits(text[start:end]))
        for match in _LOOSE.finditer(text):
            if _ISSUED.fullmatch(digits := only_digits(match[0])) and passes_luhn(digits) and not is_regular(match[0]):
                yield Result("CREDIT_CARD", *match.span(), digits)


def _cards_among(text: str, pieces: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    whole = (pieces[0][0], pieces[-1][1])
    if len(pieces) > 5 and whole[1] - whole[0] <= 40 and _is_card(text, *whole, whole=True):
        yield whole
    for first, (start, _) in enumerate(pieces):
        for _, end in reversed(pieces[first : first + 5]):
            if 12 <= end - start <= 40 and _is_card(text, start, end, whole=(start, end) == whole):
                yield start, end
                break


def _is_card(text: str, start: int, end: int, whole: bool) -> bool:
    written = text[start:end]
    grouped = _GROUPED.fullmatch(written)
    if not (grouped or written.isdigit() or (whole and _ANY_GROUPS.fullmatch(written))):
        return False
    digits = only_digits(written)
    if not 12 <= len(digits) <= 19 or len(set(digits)) == 1 or not passes_luhn(digits):
        return False
    if follows(NAMED_AS_A_CARD, text, start) and (whole or _ISSUED.fullmatch(digits)):
        return True
    if not _ISSUED.fullmatch(digits) or is_regular(written):
        return False
    if len(digits) not in (15, 16) and not (written.isdigit() or (whole and grouped)):
        return False
    if len(digits) < 15 and follows(NAMED_AS_AN_ID, text, start):
        return False
    return bool(grouped) or not touches_a_letter(text, start, end)
