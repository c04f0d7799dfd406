"""IBANs in any letter case and grouping, checked against Presidio's formats by country and the mod-97 sum."""

import re
from collections.abc import Iterator

from presidio_analyzer.predefined_recognizers.generic.iban_patterns import regex_per_country

from gates.redaction.recognizers.recognizer import Recognizer, Result, follows, label

NAMED_AS_AN_IBAN = label(r"(?<![a-z])i[ .-]?ban(?![a-z])\D{0,20}")
# A look-ahead, so that a false start does not swallow the IBAN that follows it.
_CANDIDATE = re.compile(
    r"(?:(?<![a-z0-9])|(?<=iban))(?=([a-z]{2} ?\d\d(?:(?:[ .-]{1,2}|\r?\n)?[a-z0-9]){11,30}))", re.IGNORECASE | re.ASCII
)
_GROUP = re.compile(r"[a-zA-Z0-9]+")


def has_iban_format(compact: str) -> bool:
    country = regex_per_country.get(compact[:2])
    return country is not None and re.fullmatch(country, compact) is not None


def is_valid_iban(compact: str) -> bool:
    return has_iban_format(compact) and _passes_mod_97(compact)


def _passes_mod_97(compact: str) -> bool:
    return int("".join(str(int(character, 36)) for character in compact[4:] + compact[:4])) % 97 == 1


class IbanCodeRecognizer(Recognizer):
    def __init__(self) -> None:
        super().__init__("IBAN_CODE")

    def results(self, text: str) -> Iterator[Result]:
        for match in _CANDIDATE.finditer(text):
            start = match.start()
            compact = ""
            # Presidio's table lacks the newest countries.
            unlisted = match[1][:2].upper() not in regex_per_country
            if unlisted and not follows(NAMED_AS_AN_IBAN, text, start):
                continue
            for group in _GROUP.finditer(text, start, match.end(1) + 1):
                compact += group[0].upper()
                if len(compact) >= 15 and (unlisted or has_iban_format(compact)) and _passes_mod_97(compact):
                    yield Result("IBAN_CODE", start, group.end(), compact)
                    break
