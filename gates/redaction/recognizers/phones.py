"""Phone numbers: international forms, the configured regions' national forms, and digits that are called a phone."""

import re
from collections.abc import Iterator

from gates.redaction.recognizers.digits import NAMED_AS_AN_ID, only_digits, runs, touches_a_letter
from gates.redaction.recognizers.figures import is_series
from gates.redaction.recognizers.phone_plans import DECIMAL, PhonePlans, has_a_possible_length
from gates.redaction.recognizers.phone_words import NAMED_AFTERWARDS, NAMED_AS_A_PHONE, QUANTITY
from gates.redaction.recognizers.recognizer import Recognizer, Result, follows
from gates.redaction.vocabulary import is_unspaced

_NEXT_IN_A_LIST = re.compile(r" ?(?:[,;/、]|,? ?(?:or|and|或|和))? ?")
_EXTENSION = re.compile(r" ?(?:x|ext\.?|extension|#|分機|分机|轉) ?(\d{1,6})(?!\w)", re.IGNORECASE | re.ASCII)
_LAST_GROUP = re.compile(r" \d{1,4}(?! ?[\w/]|[-.:]\d)", re.ASCII)
_IN_A_NAME = re.compile(r"(?<=\d\.)|(?<=[A-Z]{2}-)|(?<=[a-zA-Z])")
_CHINESE_MOBILE = re.compile(r"(?:(?<=[\u4e00-\u9fff][ ,:(])|(?<=[\u4e00-\u9fff]))1[3-9]\d{9}(?![0-9a-zA-Z.])")
"""In China these are written as bare digits, usually right after their owner's name."""
_NOT_DIALLED = re.compile(
    r"""[1-9]\d{0,2}(?:[ .]?000){2,} | [1-9]\d?[ .]?\d00[ .]?000   # a round amount
    | (?:19|20)\d\d[- ]+(?:19|20)\d\d                            # years
    | \d\d?\.\d\d?\.\d+(?:[-.]\d+)?                              # a version
    | 1[5-9]\d{11}                                               # a time in milliseconds
    """,
    re.VERBOSE,
)


class PhoneNumberRecognizer(Recognizer):
    def __init__(self, plans: PhonePlans) -> None:
        super().__init__("PHONE_NUMBER")
        self._plans = plans

    def results(self, text: str) -> Iterator[Result]:
        for mobile in _CHINESE_MOBILE.finditer(text) if is_unspaced(text) else ():
            if not follows(NAMED_AS_AN_ID, text, mobile.start()) and not QUANTITY.match(text, mobile.end()):
                yield Result("PHONE_NUMBER", *mobile.span(), self._plans.canonical(mobile[0]))
        last_end = 0
        for pieces in runs(text):
            for first, (start, _) in enumerate(pieces):
                if start < last_end:
                    continue
                in_list = last_end > 0 and _NEXT_IN_A_LIST.fullmatch(text, last_end, start) is not None
                if end := self._end_of_number(text, pieces, first, in_list):
                    value = self._plans.canonical(text[start:end])
                    if extension := _EXTENSION.match(text, end):
                        end = extension.end()
                        value = f"{value} x{extension[1]}"
                    last_end = end
                    yield Result("PHONE_NUMBER", start, end, value)

    def _end_of_number(self, text: str, pieces: list[tuple[int, int]], first: int, in_list: bool) -> int | None:
        """Where the number that starts at this piece ends, if one does."""
        start = pieces[first][0]
        opens = first == 0 or in_list
        if not opens and text[slice(*pieces[first])].isdigit() and (text[start] != "0" or first > 1):
            return None  # One more column in a row of figures.
        international = "+" in text[start : start + 2]
        ends = [end for _, end in reversed(pieces[first : first + 17]) if _could_end_at(text, start, end)]
        if not ends or (not international and follows(NAMED_AS_AN_ID, text, start)):
            return None
        # The longest reading comes first, unless it takes the beginning of another number.
        ends.sort(key=lambda end: not _may_be_followed(text, end, pieces[-1][1]))
        named = first == 0 and (follows(NAMED_AS_A_PHONE, text, start) or bool(NAMED_AFTERWARDS.match(text, max(ends))))
        if not (named or international) and _IN_A_NAME.match(text, start):
            return None
        ends = [end for end in ends if not is_series(text, start, end, named=named or in_list)]
        for end in ends:
            written = text[start:end]
            # Spaces alone group any figures, so they count only when no other figure follows.
            distinct = end == pieces[-1][1] or re.search(r"[-.(+/]|\A0\d\d", written)
            if distinct and self._plans.is_evident(written):
                # Some countries' numbers vary in length, and a valid beginning must not leave the rest showing.
                rest = _LAST_GROUP.match(text, end) if named or international else None
                return rest.end() if rest else end
        for end in ends:
            written = text[start:end]
            if (named or (in_list and not written.isdigit())) and _could_be_dialled(written):
                return end
            if international and has_a_possible_length(written):
                return end
        return None


def _could_end_at(text: str, start: int, end: int) -> bool:
    return (
        7 <= end - start <= 40
        and "+" not in text[start + 2 : end]
        and 7 <= len(only_digits(text[start:end])) <= 17
        and not QUANTITY.match(text, end)
        and bool(_EXTENSION.match(text, end) or not touches_a_letter(text, start + 1, end))
    )


def _may_be_followed(text: str, end: int, end_of_run: int) -> bool:
    return end == end_of_run or (end_of_run - end > 9 and text[end + 1] in "0+(")


def _could_be_dialled(written: str) -> bool:
    if DECIMAL.fullmatch(written):
        return re.fullmatch(r"\d{3}\.\d{4}", written) is not None
    return len(only_digits(written).removeprefix("00")) <= 15 and not _NOT_DIALLED.fullmatch(written)
