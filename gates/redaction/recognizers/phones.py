"""Phone numbers: international forms, the configured regions' national forms, and digits that are called a phone."""

import re
from collections.abc import Iterator, Sequence

import phonenumbers
from phonenumbers import PhoneNumber, PhoneNumberFormat, PhoneNumberType, ValidationResult

from gates.redaction.recognizers.digits import NAMED_AS_AN_ID, only_digits, runs, touches_a_letter
from gates.redaction.recognizers.recognizer import Recognizer, Result, follows, label, words

PHONE_WORDS = (
    words(
        r"""(?:tele|cell|smart)?phone(?:s|num(?:ber)?)? tel ph fax mobile mob cell landline hotline helpline voicemail whatsapp viber
        msisdn t[eé]l[eé]phone t[eé]l tel[eé]fono telefone? telefoon m[oó]vil celular handy portable телефон тел"""
    )
    + "|電話|电话|手機|手机|傳真|传真|門號|市話|專線|携帯|전화|휴대폰|연락처"
)
_VERBS = words(
    r"""call(?:s|ed|ing|back)? ring(?:ing)? rang dial(?:l?ed|l?ing)? text(?:s|ed|ing)? sms messages? msg reach(?:ed|able)?
    contact(?:ed)? answer(?:s|ing)? signal ruf anrufen appelle[rz]? ll[aá]mame llamar?"""
)
_PLACES = words("office desk home work direct reception")
NAMED_AS_A_PHONE = label(
    "|".join(
        [
            rf"(?:{PHONE_WORDS})[^\d\n]{{0,32}}(?:[:?]\s{{1,4}})?",
            rf"(?<![,;\t|\"])(?:{PHONE_WORDS})(?: number)?\s{{1,4}}",
            rf"{_VERBS}(?:(?: [\w']+){{0,4}} (?:at|on|to|from|via|au|al|unter)(?: (?:my|our) [a-z]+)?"
            r"| (?:my|our) [a-z]+|(?: (?:me|us|him|her|them|back|now|please|info|details|number|(?-i:[A-Z][a-z]+))){0,3})\W{0,4}",
            rf"{words('my his her our their your new whose')}(?:'s)?(?: (?:new|own|personal|private|{_PLACES}))? "
            r"(?:number|line|no)(?:'s| is| was| (?:has )?changed to)?\W{0,4}",
            rf"'s number(?: is)?\W{{1,4}}|{_PLACES}(?: number| line)?(?: is |\W{{0,2}}:\W{{0,3}})|(?<!\w)(?-i:[TMFP]): ?",
            r"(?:打|撥|拨|致電|致电|來電|来电|回電|回电|聯絡|聯繫|联系|連絡|簡訊|短信|我的號碼|我的号码|[📞☎📱])[^\d\n]{0,8}",
        ]
    )
)
_NAMED_AFTERWARDS = re.compile(
    rf"[ (\[-]{{1,3}}(?:{PHONE_WORDS}|{_PLACES})[)\]]?(?! ?\w)| is (?:my|his|her|our|the) (?:\w+ )?(?:number|{PHONE_WORDS})",
    re.IGNORECASE,
)
QUANTITY = re.compile(
    r" ?(?:%|元|塊|块|次|"
    + words(
        "[kmgt]i?b bytes? bits? ms ns seconds times rows users requests records tokens dollars usd eur euros? [km]?hz"
    )
    + ")",
    re.IGNORECASE,
)
_NEXT_IN_A_LIST = re.compile(r" ?(?:[,;/、]|,? ?(?:or|and|或|和))? ?")
_EXTENSION = re.compile(r" ?(?:x|ext\.?|extension|#|分機|分机|轉) ?(\d{1,6})(?!\w)", re.IGNORECASE | re.ASCII)
_NORTH_AMERICAN = re.compile(r"(?:(?:00)?1[-. ]?)?(?:\(\d{3}\)[- ]?\d{3}[-. ]?|\d{3}-\d{3}-|\d{3}\.\d{3}\.)\d{4}")
_TAIL = re.compile(r" \d{1,4}")
_NEXT_WORD = re.compile(r" ?[a-zA-Z/]")
_DECIMAL = re.compile(r"\+?\d+\.\d+")
_ROUND_OR_YEARS = re.compile(r"[1-9]\d{0,2}(?:[ .]?000){2,}|[1-9]\d?[ .]\d00[ .]000|(?:19|20)\d\d[- ]+(?:19|20)\d\d")
_PART_OF_A_NAME = label(r"\d\.|(?-i:[A-Z]{2})-")


class PhoneRecognizer(Recognizer):
    def __init__(self, regions: Sequence[str]) -> None:
        super().__init__("PHONE_NUMBER")
        self._regions = regions
        self._north_american = any(phonenumbers.is_nanpa_country(region) for region in regions)

    def results(self, text: str) -> Iterator[Result]:
        last_end = -1
        for pieces in runs(text):
            for first, (start, _) in enumerate(pieces):
                if start < last_end:
                    continue
                in_list = last_end >= 0 and _NEXT_IN_A_LIST.fullmatch(text, last_end, start) is not None
                if end := self._end_of_number(text, pieces, first, in_list):
                    value = self.canonical(text[start:end])
                    if extension := _EXTENSION.match(text, end):
                        end, value = extension.end(), f"{value} x{extension[1]}"
                    last_end = end
                    yield Result("PHONE_NUMBER", start, end, value)

    def canonical(self, written: str) -> str:
        """E.164 where the number is valid in some region, the first that fits; otherwise its digits."""
        if number := next(self._readings(written), None):
            return phonenumbers.format_number(number, PhoneNumberFormat.E164)
        return "+" * ("+" in written) + only_digits(written)

    def _end_of_number(self, text: str, pieces: list[tuple[int, int]], first: int, in_list: bool) -> int | None:
        start = pieces[first][0]
        opens = first == 0 or in_list
        if not opens and text[start : pieces[first][1]].isdigit() and (text[start] != "0" or first > 1):
            return None  # One more column in a row of figures.
        ends = [end for _, end in pieces[first : first + 17] if 7 <= end - start <= 40]
        ends = [end for end in reversed(ends) if 7 <= len(only_digits(text[start:end])) <= 17]
        ends = [end for end in ends if not QUANTITY.match(text, end)]
        international = "+" in text[start : start + 2]
        if not ends or (not international and follows(NAMED_AS_AN_ID, text, start)):
            return None
        named = first == 0 and (follows(NAMED_AS_A_PHONE, text, start) or bool(_NAMED_AFTERWARDS.match(text, ends[0])))
        if not named:
            ends = [end for end in ends if _stands_alone(text, start, end, international)]
        for end in ends:
            if self._speaks_for_itself(text[start:end], whole=opens and end == pieces[-1][1]):
                # Some countries' numbers vary in length, and a valid beginning must not leave the rest showing.
                has_tail = (named or international) and ends[0] == pieces[-1][1] and _TAIL.fullmatch(text, end, ends[0])
                return ends[0] if has_tail and not _NEXT_WORD.match(text, ends[0]) else end
        for end in ends:
            written = text[start:end]
            if (named or (in_list and not written.isdigit())) and _could_be_dialled(text, start, end):
                return end
            if international and _is_possible(written):
                return end
        return None

    def _speaks_for_itself(self, written: str, whole: bool) -> bool:
        """Whether this is a phone number with no help from the words around it."""
        if "+" in written:
            return any(self._readings(written)) and not (_DECIMAL.fullmatch(written) and len(written) < 12)
        if self._north_american and _NORTH_AMERICAN.fullmatch(written):
            return True
        groups = re.findall(r"\d+", written)
        if len("".join(groups)) < 8 or _DECIMAL.fullmatch(written):
            return False
        if len(groups) == 1:
            # Of bare digits, only a mobile number with its leading zero is unlike an id or a count.
            return written[0] == "0" and written[1] != "0" and any(map(_is_mobile, self._readings(written)))
        if not whole and not re.search(r"[-.(]", written) and not (written[0] == "0" and len(groups[0]) > 2):
            return False
        return any(_is_written_as(number, groups) for number in self._readings(written))

    def _readings(self, written: str) -> Iterator[PhoneNumber]:
        for region in [None] if "+" in written else self._regions:
            try:
                number = phonenumbers.parse(written, region)
            except phonenumbers.NumberParseException:
                continue
            if phonenumbers.is_valid_number(number) and ("+" in written or _has_trunk_prefix(number, written)):
                yield number


def _stands_alone(text: str, start: int, end: int, international: bool) -> bool:
    if international:
        return not text[max(0, start - 1) : start].isdigit() and not touches_a_letter(
            text, start + 1, end - _has_extension(text, end)
        )
    return not touches_a_letter(text, start, end - _has_extension(text, end)) and not follows(
        _PART_OF_A_NAME, text, start
    )


def _has_extension(text: str, end: int) -> bool:
    return _EXTENSION.match(text, end) is not None


def _could_be_dialled(text: str, start: int, end: int) -> bool:
    written = text[start:end]
    digits = only_digits(written)
    return not (
        len(digits.removeprefix("00")) > 15
        or _ROUND_OR_YEARS.fullmatch(written)
        or (_DECIMAL.fullmatch(written)
        and not re.fullmatch(r"\d{3}\.\d{4}", written))
        or re.fullmatch(r"\d\d?\.\d\d?\.\d+(?:[-.]\d+)?|1[5-9]\d{11}", written)  # A version, or a time in milliseconds.
        or touches_a_letter(text, start + 1, end - _has_extension(text, end))
    )


def _is_possible(written: str) -> bool:
    try:
        reason = phonenumbers.is_possible_number_with_reason(phonenumbers.parse(written))
    except phonenumbers.NumberParseException:
        return False
    return reason == ValidationResult.IS_POSSIBLE and len(only_digits(written)) > 9 and not _DECIMAL.fullmatch(written)


def _is_mobile(number: PhoneNumber) -> bool:
    return phonenumbers.number_type(number) == PhoneNumberType.MOBILE


def _has_trunk_prefix(number: PhoneNumber, written: str) -> bool:
    """The library also accepts a number without its leading zero, which makes most digits valid somewhere."""
    if only_digits(written).startswith("0") or (number.country_code == 91 and _is_mobile(number)):
        return True  # Indian mobile numbers are commonly written without it.
    return not only_digits(phonenumbers.format_number(number, PhoneNumberFormat.NATIONAL)).startswith("0")


def _is_written_as(number: PhoneNumber, groups: list[str]) -> bool:
    if groups[0].startswith("0"):
        return len("".join(groups)) >= 9 and 2 <= len(groups[0]) <= 6 and min(map(len, groups)) > (groups[0][1] != "0")
    code, *usual = re.findall(r"\d+", phonenumbers.format_number(number, PhoneNumberFormat.INTERNATIONAL))
    return groups in (usual, [code, *usual])
