"""What countries' numbering plans say about a written number, by way of `phonenumbers`."""

import re
from collections.abc import Iterator, Sequence

import phonenumbers
from phonenumbers import PhoneMetadata, PhoneNumber, PhoneNumberFormat, PhoneNumberType, ValidationResult

from gates.redaction.recognizers.digits import only_digits

DECIMAL = re.compile(r"\+?\d+\.\d+")
_NORTH_AMERICAN = re.compile(r"(?:(?:00)?1[-. ]?)?(?:\(\d{3}\)[- ]?\d{3}[-. ]?|\d{3}[-/]\d{3}-|\d{3}\.\d{3}\.)\d{4}")


class PhonePlans:
    def __init__(self, regions: Sequence[str]) -> None:
        self._outlines = {region: _outline(region) for region in regions}
        self._north_american = any(phonenumbers.is_nanpa_country(region) for region in regions)

    def canonical(self, written: str) -> str:
        """E.164 where the number is valid in some region, the first that fits; otherwise its digits."""
        if number := next(self._readings(written), None):
            return phonenumbers.format_number(number, PhoneNumberFormat.E164)
        return f"+{only_digits(written)}" if "+" in written else only_digits(written)

    def is_evident(self, written: str) -> bool:
        """Whether this is a phone number with no help from the words around it."""
        if "+" in written:
            return any(self._readings(written)) and not (DECIMAL.fullmatch(written) and len(written) < 12)
        if self._north_american and _NORTH_AMERICAN.fullmatch(written):
            return True
        groups = re.findall(r"\d+", written)
        if len("".join(groups)) < 8 or DECIMAL.fullmatch(written):
            return False
        if len(groups) == 1:
            # Of bare digits, only a mobile number with its leading zero is unlike an id or a count.
            return written[0] == "0" and written[1] != "0" and any(map(_is_mobile, self._readings(written)))
        return any(_is_grouped_as_usual(number, groups) for number in self._readings(written))

    def _readings(self, written: str) -> Iterator[PhoneNumber]:
        digits = only_digits(written)
        international = "+" in written
        fitting = (region for region, outline in self._outlines.items() if outline.fullmatch(digits))
        for region in [None] if international else fitting:
            number = _parsed(written, region)
            if number and phonenumbers.is_valid_number(number):
                yield number


def has_a_possible_length(international: str) -> bool:
    """A mistyped number, or one in a range newer than the library, is still somebody's."""
    if len(only_digits(international)) < 10 or DECIMAL.fullmatch(international):
        return False
    number = _parsed(international, None)
    return number is not None and phonenumbers.is_possible_number_with_reason(number) == ValidationResult.IS_POSSIBLE


def _outline(region: str) -> re.Pattern[str]:
    """The digits that could be dialled in a region. It spares most regions the library's slow parser."""
    plan = PhoneMetadata.metadata_for_region(region)
    if not plan or not plan.general_desc:
        raise ValueError(f"no numbering plan for {region}")
    # The library also accepts a number without its leading zero, which makes most digits valid somewhere.
    # In Brazil, China and India they really are written so.
    optional = "" if plan.national_prefix == "0" and region not in ("BR", "CN", "IN") else "?"
    national = rf"(?:{plan.national_prefix_for_parsing or ''}){optional}(?:{plan.general_desc.national_number_pattern})"
    return re.compile(rf"(?:{plan.international_prefix})\d{{8,15}}|{national}")


def _parsed(written: str, region: str | None) -> PhoneNumber | None:
    try:
        return phonenumbers.parse(written, region)
    except phonenumbers.NumberParseException:
        return None


def _is_mobile(number: PhoneNumber) -> bool:
    return phonenumbers.number_type(number) == PhoneNumberType.MOBILE


def _is_grouped_as_usual(number: PhoneNumber, groups: list[str]) -> bool:
    if groups[0].startswith("0"):
        # After a leading zero people group as they like. Only a country code may stand as a single digit.
        shortest = 1 if groups[0].startswith(("00", "011")) else 2
        return len("".join(groups)) >= 9 and 2 <= len(groups[0]) <= 6 and min(map(len, groups)) >= shortest
    code, *usual = re.findall(r"\d+", phonenumbers.format_number(number, PhoneNumberFormat.INTERNATIONAL))
    return groups in (usual, [code, *usual]) and (number.country_code != 91 or _is_mobile(number))
