"""Finds the runs of digits that could be a card or a phone number."""

import re
from collections.abc import Iterator

from gates.redaction.recognizers.recognizer import label, words

_OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
_YEAR = r"(?:19|20)\d\d"
_DAY = r"(?:3[01]|[0-2]?\d)"
SOMETHING_ELSE = "|".join(
    [
        r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}",
        rf"(?:{_YEAR}[-/.]{_DAY}[-/.]{_DAY}|{_DAY}[-/.]{_DAY}[-/.]{_YEAR})(?!\d|[-.]\d)",
        rf"{_OCTET}(?:\.{_OCTET}){{3}}(?!\.?\d)(?:/\d\d?)?",
        r"(?:[0-9a-fA-F]{2}-){5}[0-9a-fA-F]{2}",
        r"\d\d?:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?!\d)(?: ?[-+]\d\d:?00)?",
    ]
)
"""UUIDs, dates, IP and MAC addresses and times of day."""

_OPENING = r"\(\+ ?\d{1,3}\)[-.]?|(?:\+ ?)?(?:\(\d(?:[ -]?\d){0,5}\)[-.]?|(?:0\d{2,4}/(?=\d{3})|\d{3}/(?=\d{3}-))?\d++)"
_PIECE = rf"(?!{SOMETHING_ELSE})(?:{_OPENING})(?>[-.]?\(\d{{1,5}}\)|[-.)]?\d++)*+"
# As in Germany and Austria: "030 / 901820", "+49 (0)30/901820".
_AREA_CODE_AND_SLASH = r"(?:0\d{2,4}|(?:\+|00)\d{2,3} ?(?:\(0\) ?)?\d{1,5}) ?/ ?(?=\d\d)"
_RUN = re.compile(
    rf"(?=[0-9a-fA-F+(])(?<!\d)"
    rf"(?:{SOMETHING_ELSE}|(?P<run>(?:{_AREA_CODE_AND_SLASH})?{_PIECE}(?>(?: - |  ?){_PIECE})*+))"
)
_PIECES = re.compile(r"(?:\(?\+ )?[-+(.)]{0,2}\d[^ ]*")
_SEVEN_DIGITS = re.compile(r"\d(?:\D{0,3}\d){6}")
_NOT_DIGITS = re.compile(r"\D")

ID_WORDS = words(
    r"""id ids uid pid uuid order orders invoice ticket issue bug ref reference tracking serial sku isbn imei version
    build commit error code port ports size sizes seed offset timestamp ts epoch inode part model txn transaction
    job run po kb patent rev"""
)
NAMED_AS_AN_ID = label(
    rf"(?:{ID_WORDS}|訂單|订单|單號|单号|編號|编号|序號|序号|發票|发票)"
    r"(?:[\W_]{1,3}(?:number|num|no|is|was|are)|號碼|号码|是)*[ :=#\"'_.-]{0,4}|[$€£¥] ?|(?<![a-z] )(?<![a-z])#"
)


def only_digits(text: str) -> str:
    return _NOT_DIGITS.sub("", text)


def runs(text: str) -> Iterator[list[tuple[int, int]]]:
    """Each run of numbers, as the spans between its spaces: a value may begin or end at any of them."""
    if _SEVEN_DIGITS.search(text):
        for match in _RUN.finditer(text):
            if match["run"] and _SEVEN_DIGITS.search(match["run"]):
                yield [piece.span() for piece in _PIECES.finditer(text, *match.span())]


def touches_a_letter(text: str, start: int, end: int) -> bool:
    """As digits inside a hash or an identifier do. Chinese and Japanese have no spaces, so only ASCII counts."""
    return any(edge.isascii() and edge.isalpha() for edge in (text[max(0, start - 1) : start], text[end : end + 1]))
