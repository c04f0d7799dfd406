"""The words around a number that say it is a phone number, or that it is not."""

import re

from gates.redaction.recognizers.recognizer import label, listed, words
from gates.redaction.vocabulary import WORDS

# In lower case, "handy" is English.
PHONE_WORDS = f"{listed(WORDS.phone)}|{words('(?-i:Handy)')}"
_VERBS = f"(?:{listed(WORDS.phone_verbs)})"
_PLACES = words("office desk home work direct reception")
_OWNERS = words("my his her our their your new whose")

_BEFORE = [
    # The phone is ...
    rf"(?:{PHONE_WORDS})[^\d\n]{{0,32}}(?:[:?]\s{{1,4}})?",
    # On a line of its own, as in a form, but not as the last heading of a table.
    rf"(?<![,;\t|\"])(?:{PHONE_WORDS})(?: number)?\s{{1,4}}",
    # Reach Amy on ..., call my office ..., text me ...
    rf"{_VERBS}(?:(?: [\w']+){{0,4}} (?:at|on|to|from|via|au|al|unter)(?: (?:my|our) [a-z]+)?| (?:my|our) [a-z]+"
    r"|(?: (?:me|us|him|her|them|back|now|please|info|details|number|(?-i:[A-Z][a-z]+))){0,3})\W{0,4}",
    # Her new number is ...
    rf"(?:{_OWNERS}|'s)(?: (?:new|own|personal|private|{_PLACES}))? "
    r"(?:number|line|no)(?:'s| is| was| (?:has )?changed to)?\W{0,4}",
    r"area code(?: is)? ",
    # A signature's Desk: ... and M: ...
    rf"{_PLACES}(?: number| line)?(?: is |\W{{0,2}}:\W{{0,3}})|(?<!\w)(?-i:[TMFP]): ?",
    r"(?:打|撥|拨|致電|致电|來電|来电|回電|回电|聯絡|聯繫|联系|連絡|簡訊|短信|我的號碼|我的号码|[📞☎📱])[^\d\n]{0,8}",
]
NAMED_AS_A_PHONE = label("|".join(_BEFORE))
NAMED_AFTERWARDS = re.compile(
    rf"[ (\[-]{{1,3}}(?:{PHONE_WORDS}|{_PLACES})[)\]]?(?! ?\w)"
    rf"| is (?:my|his|her|our|the) (?:\w+ )?(?:number|{PHONE_WORDS})",
    re.IGNORECASE,
)

_UNITS = words(
    "[kmgt]i?b bytes? bits? ms ns seconds times rows users requests records tokens dollars usd eur euros? [km]?hz"
)
QUANTITY = re.compile(rf" ?(?:%|元|塊|块|次|{_UNITS})", re.IGNORECASE)
