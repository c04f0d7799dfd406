"""Reads one cell as a number or a date, in each of the ways in which people write them."""

import re
import unicodedata
from datetime import datetime
from typing import Literal, NamedTuple

DecimalMark = Literal[".", ","]
DateOrder = Literal["day first", "month first"]

MAX_DIGITS = 15
"""A longer whole number is an id, and a spreadsheet would round it."""

_UNIT = r"[A-Z]{0,2}[$€£¥₹₩₽₺₪₫฿]|%|USD|EUR|GBP|CHF|JPY|CNY|TWD|CAD|AUD|SEK|NOK|DKK|PLN|INR|BRL|kr\.?|zł|Kč|元|円"
_AMOUNT = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])? ?(?P<before>{_UNIT})? ?(?P<inner>[-(])?(?P<digits>[\d.,][\d.,' ]*?)"
    rf"(?P<exponent>[eE][-+]?\d{{1,2}})? ?(?P<after>{_UNIT})?(?P<close>[-)])?"
)
_DIGITS = {
    mark: re.compile(
        rf"(?:0|[1-9]\d*|[1-9]\d{{0,2}}(?:[{group}' ]\d{{2,3}})*[{group}' ]\d{{3}})?(?:[{mark}]\d+)?",
    )
    for mark, group in ((".", ","), (",", "."))
}
_TIME = r"(?:[T ,]+(?P<time>\d{1,2}:\d\d.*))?"
_YEAR_FIRST = re.compile(rf"(?P<year>\d{{4}})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)[日.]?{_TIME}")
_YEAR_LAST = re.compile(rf"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)(?P=mark) ?(?P<year>\d{{4}}|\d\d){_TIME}")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_NAMED_MONTH = re.compile(
    rf"(?:[a-z]{{3,9}},? )?(?:{_DAY}[- ]?{_MONTH}|{_MONTH}[- ]{_DAY})[-, ]*(?:\d{{4}}|\d\d){_TIME}", re.IGNORECASE
)
_MISSING = re.compile(r"[-–—.?]*|n/?a|n\.a\.|#n/a|null|none|nan|nil|\\n", re.IGNORECASE)
_EMAIL = re.compile(r"[^\s@]+@[^\s@]+\.\w+")
_SPELLINGS = str.maketrans({"−": "-", "–": "-", "’": "'"})


class Number(NamedTuple):
    value: int | float
    unit: str


def is_missing(cell: str) -> bool:
    return _MISSING.fullmatch(cell) is not None


def looks_like_a_value(cell: str) -> bool:
    """Whether it is a number, a date or an address, and so hardly a heading."""
    if len(cell) > 80:
        return False
    return any(each.fullmatch(_plain(cell)) for each in (_AMOUNT, _YEAR_FIRST, _YEAR_LAST, _NAMED_MONTH, _EMAIL))


def as_number(cell: str, mark: DecimalMark) -> Number | None:
    """None also for digits with a leading zero, such as a postal code."""
    if len(cell) > 40 or not (found := _AMOUNT.fullmatch(_plain(cell))) or not _DIGITS[mark].fullmatch(found["digits"]):
        return None
    in_brackets = "(" in (found["open"], found["inner"])
    if in_brackets != (found["close"] == ")"):
        return None
    digits = re.sub(rf"[^\d{mark}]", "", found["digits"]).replace(",", ".") + (found["exponent"] or "")
    if digits.isdecimal() and len(digits) > MAX_DIGITS:
        return None
    value = int(digits) if digits.isdecimal() else float(digits)
    is_negative = in_brackets or "-" in (found["sign"], found["inner"], found["close"])
    return Number(-value if is_negative else value, found["before"] or found["after"] or "")


def as_date(cell: str, order: DateOrder) -> str | None:
    """In ISO form, with the time if it has one."""
    if len(cell) > 60:
        return None
    cell = _plain(cell)
    try:
        if found := _YEAR_FIRST.fullmatch(cell):
            day = _day(int(found["year"]), int(found["month"]), int(found["day"]))
        elif found := _YEAR_LAST.fullmatch(cell):
            # Nobody who writes dots puts the month first.
            is_day_first = order == "day first" or found["mark"] == "."
            month, number = (found["second"], found["first"]) if is_day_first else (found["first"], found["second"])
            day = _day(int(found["year"]), int(month), int(number))
        elif found := _NAMED_MONTH.fullmatch(cell):
            day = _parsed(cell).date().isoformat()
        else:
            return None
        clock = _parsed(f"{day} {found['time']}").isoformat(" ", "seconds") if found["time"] else day
    except (ValueError, ArithmeticError):  # dateutil reads a long run of digits as a decimal, and fails
        return None
    return clock.removesuffix(" 00:00:00")


def _day(year: int, month: int, day: int) -> str:
    if year < 100:
        year += 2000 if year < 50 else 1900
    return datetime(year, month, day).date().isoformat()  # noqa: DTZ001 - a day has no zone


def _parsed(written: str) -> datetime:
    from dateutil.parser import parse  # type: ignore[import-untyped]

    parsed: datetime = parse(written, tzinfos=lambda _, offset: offset)  # or it warns, quoting an unknown zone
    return parsed


def _plain(cell: str) -> str:
    return cell if cell.isascii() else unicodedata.normalize("NFKC", cell).translate(_SPELLINGS)
