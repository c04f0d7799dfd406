"""IBANs in any letter case and grouping, checked against each country's format and the mod-97 sum."""

import re
from collections.abc import Iterator

from gates.redaction.recognizers.recognizer import Recognizer, Result, follows, label

NAMED_AS_AN_IBAN = label(r"(?<![a-z])i[ .-]?ban(?![a-z])\D{0,20}")
# A look-ahead, so that a false start does not swallow the IBAN that follows it.
_CANDIDATE = re.compile(
    r"(?:(?<![a-z0-9])|(?<=iban))(?=([a-z]{2} ?\d\d(?:(?:[ .-]{1,2}|\r?\n)?[a-z0-9]){11,30}))", re.IGNORECASE | re.ASCII
)
_GROUP = re.compile(r"[a-zA-Z0-9]+")
# What follows the check digits, by SWIFT's IBAN registry (release 101): so many digits (n), letters (a) or either (c).
# A few are wider than the registry's, to agree with Presidio's.
_REGISTRY = """
    AD:8n12c AE:19n AL:8n16c AT:16n AZ:24c BA:16n BE:12n BG:4a6n8c BH:4a14c BI:23n BR:23n1a1c BY:4c4n16c CH:5n12c
    CR:18n CY:8n16c CZ:20n DE:18n DJ:23n DK:14n DO:4c20n EE:16n EG:25n ES:20n FI:14n FK:2a12n FO:14n FR:10n11c2n
    GB:4a14n GE:2c16n GI:4a15c GL:14n GR:7n16c GT:24c HN:4a20n HR:17n HU:24n IE:4c14n IL:19n IQ:4a15n IS:22n
    IT:1a10n12c JO:4a4n18c KW:4a22c KZ:3n13c LB:4n20c LC:4a24c LI:5n12c LT:16n LU:3n13c LV:4a13c LY:21n MC:10n11c2n
    MD:20c ME:18n MK:3n10c2n MN:16n MR:23n MT:4a5n18c MU:4a19n3a NI:4a20n NL:4a10n NO:11n OM:3n16c PK:20c PL:24n
    PS:4a21c PT:21n QA:4a21c RO:4a16c RS:18n RU:14n15c SA:2n18c SC:4a20n3a SD:14n SE:20n SI:15n SK:20n SM:1a10n12c
    SO:19n ST:21n SV:4a20n TL:19n TN:20n TR:5n17c UA:6n19c VA:18n VG:4c16n XK:16n YE:4a4n18c
"""
_CHARACTERS = {"n": "[0-9]", "a": "[A-Z]", "c": "[A-Z0-9]"}
_FORMATS = {
    country: "[0-9]{2}" + "".join(f"{_CHARACTERS[kind]}{{{count}}}" for count, kind in re.findall(r"(\d+)(.)", fields))
    for country, fields in (entry.split(":") for entry in _REGISTRY.split())
}


def has_iban_format(compact: str) -> bool:
    """`compact` is in capitals, without spaces."""
    pattern = _FORMATS.get(compact[:2])
    return pattern is not None and re.fullmatch(pattern, compact[2:]) is not None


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
            # Some countries use IBANs that the registry does not list.
            unlisted = match[1][:2].upper() not in _FORMATS
            if unlisted and not follows(NAMED_AS_AN_IBAN, text, start):
                continue
            for group in _GROUP.finditer(text, start, match.end(1) + 1):
                compact += group[0].upper()
                if len(compact) >= 15 and (unlisted or has_iban_format(compact)) and _passes_mod_97(compact):
                    yield Result("IBAN_CODE", start, group.end(), compact)
                    break
