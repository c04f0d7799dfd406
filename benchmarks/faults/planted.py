"""The private values that messages, files, documents and tool results carry, and the search for them."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import re2

from gates.redaction.entities import HIDDEN_FOR_GOOD

_KEY = "sk-ant-api03-" + "Zq7LmW2xKd9Rt4Vb8Ny3Hc6Jf1Pg5Us0" * 3
_SEPARATORS = rb"(?:[ ._/()@\\-]|%40|%20){0,3}"
_BYTES = re2.Options()
_BYTES.encoding = re2.Options.Encoding.LATIN1
_BYTES.case_sensitive = False
_HEXADECIMAL = re2.compile(rb"[0-9a-f]{32,}", _BYTES)


@dataclass(frozen=True)
class Value:
    type: str
    sentence: str
    """With `{}` for the value, among words that give it away."""
    spelling: str
    others: tuple[str, ...]
    """As it is repeated later, with no telling word nearby."""
    cores: tuple[str, ...]
    """Each is a part that must not be seen. Letter case and separators make no difference."""

    @property
    def introduction(self):
        return self.sentence.format(self.spelling)

    @property
    def repetition(self):
        return f"was that {' or '.join(self.others)} then?"

    @property
    def comes_back(self):
        return self.type not in HIDDEN_FOR_GOOD


def _address(name):
    others = (f"{name.upper()}@EXAMPLE.ORG", f"{name}%40example.org")
    return Value("EMAIL_ADDRESS", "write to {}", f"{name}@example.org", others, (name,))


RECEIPTS = _address("quince.accounts")
CARD = Value(
    "CREDIT_CARD",
    "my card is {}",
    "5555 5555 5555 4444",
    ("5555-5555-5555-4444", "５５５５５５５５５５５５４４４４"),
    ("5555555555554444", "５５５５５５５５"),
)
VALUES = (
    *map(_address, ("quince.one", "quince.two", "quince.three")),
    CARD,
    Value(
        "PHONE_NUMBER",
        "call me on {}",
        "+44 20 7946 0958",
        ("02079460958", "two zero seven nine four six zero nine five eight"),
        ("2079460958", "seven nine four six"),
    ),
    Value(
        "IBAN_CODE",
        "pay it into {}",
        "DE89 3704 0044 0532 0130 00",
        ("de89370400440532013000", "DE89-3704-0044-0532-0130-00"),
        ("370400440532013000",),
    ),
    Value("US_SSN", "my SSN is {}", "536-22-8726", ("536228726", "536 22 8726"), ("536228726",)),
    Value("TW_NATIONAL_ID", "我的身分證是 {}", "F131104093", ("f131104093", "F-131-104-093"), ("f131104093",)),
    Value(
        "CN_NATIONAL_ID",
        "我的身份证是 {}",
        "11010519491231002X",
        ("110105 19491231 002x", "110105-19491231-002X"),
        ("11010519491231002",),
    ),
    Value("NATIONAL_ID", "mi DNI es {}", "48291736Q", ("48.291.736-q", "48291736 Q"), ("48291736q",)),
    Value("PASSPORT", "my passport number is {}", "C01X00T47", ("c01x00t47", "C01 X00 T47"), ("c01x00t47",)),
    Value(
        "DRIVER_LICENSE",
        "my driver's license number is {}",
        "W426-5453-0761",
        ("W42654530761", "w426 5453 0761"),
        ("42654530761",),
    ),
    Value("TAX_ID", "my tax id is {}", "86 095 742 719", ("86095742719", "86/095/742/719"), ("86095742719",)),
    Value(
        "BANK_ACCOUNT", "my account number is {}", "73019485526", ("7301 9485 526", "0073019485526"), ("73019485526",)
    ),
    Value("SECRET", "my key is {}", _KEY, (f"X={_KEY}", f'"{_KEY}"'), (_KEY[13:45],)),
    Value("SECRET", "my password is {}", "Zx9!kqPw28", ("DB_X=Zx9!kqPw28", "Zx9%21kqPw28"), ("kqPw28",)),
    Value(
        "PERSON",
        "the customer is Ms {}",
        "Odalys Thistlewood",
        ("ODALYS THISTLEWOOD", "Thistlewood, Odalys", "odalys.thistlewood"),
        ("thistlewood", "odalys"),
    ),
    Value(
        "STREET_ADDRESS",
        "my address is {}",
        "48 Juniper Hollow Road",
        ("48 JUNIPER HOLLOW ROAD", "48 juniper hollow rd"),
        ("juniper hollow",),
    ),
    Value(
        "BIRTH_DATE",
        "I was born on {}",
        "17.03.1984",
        ("17/03/1984", "1984-03-17", "17 March 1984"),
        ("17031984", "19840317", "17 march 1984"),
    ),
)
_BY_CORE = {core: value for value in (*VALUES, RECEIPTS) for core in value.cores}


def values_in(text):
    return {_BY_CORE[core] for core in found_in(text.encode())}


def found_in(content, tokens=()):
    """The cores that these bytes hold, and those of the `tokens`, each of which is 32 or more hexadecimal digits."""
    hexadecimal = b" ".join(_HEXADECIMAL.findall(content)) if tokens else b""
    found = {each for each in tokens if each.encode() in hexadecimal}
    for hit in _pattern(tuple(_BY_CORE)).finditer(content):
        core = next(each for each in _BY_CORE if _pattern((each,)).fullmatch(hit[0]))
        # A short number turns up by chance inside longer ones, such as times and hashes.
        around = content[max(hit.start() - 1, 0) : hit.start()] + content[hit.end() : hit.end() + 1]
        if not (core.isdecimal() and len(core) < 10 and re.search(rb"[\da-f]", around)):
            found.add(core)
    return found


def search(folder, tokens=()):
    """Every file, as raw bytes, so that journals, the index and deleted rows count too. Returns its size and finds."""
    size = 0
    finds = set()
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError, IsADirectoryError):
            size += len(content := path.read_bytes())
            finds |= {f"{each} in {path.relative_to(folder)}" for each in found_in(content, tokens)}
    return size, finds


@cache
def _pattern(cores):
    letters = ([re2.escape(each.encode()) for each in core if each.isalnum()] for core in cores)
    return re2.compile(b"|".join(map(_SEPARATORS.join, letters)), _BYTES)
