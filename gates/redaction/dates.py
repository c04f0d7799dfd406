"""Reads which day a written date means, so that a birth date is known again as `1984-03-17` after `17 March 1984`."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from functools import cache

from gates.redaction.folding import lower
from gates.redaction.vocabulary import MONTH_NUMBERS, WORDS, any_of

Readings = tuple[date, ...]
"""The days that a spelling can mean. `03/04/1984` has two, with the day first and with the month first."""


def dates_in(text: str) -> Iterator[tuple[Readings, int, int]]:
    """Each date that has a day, a month and a year, with its span. They may overlap."""
    taken_to = 0
    for found in _pattern().finditer(lower(text)):
        if found.start() >= taken_to and (readings := _readings(found[2], found[3], found[4])):
            yield readings, *found.span(1)
            # In a list, one date's year must not begin another date with the next one's day and month.
            taken_to = found.end(1) if len(found[4]) == 4 else 0


def readings_of_digits(digits: str) -> Readings:
    """Of eight digits without separators."""
    return _readings(digits[:4], digits[4:6], digits[6:]) + _readings(digits[:2], digits[2:4], digits[4:])


def key_of_date(written: str) -> str:
    """What a date is indexed by. Empty unless the text is one whole date, with a year of four digits."""
    if re.fullmatch(r"[0-9]{8}", written):
        return key_of(readings_of_digits(written))
    whole = (readings for readings, start, end in dates_in(written) if end - start == len(written))
    return key_of(next(whole, ())) if re.search(r"[0-9]{4}", written) else ""


def key_of(readings: Sequence[date]) -> str:
    return " or ".join(map(date.isoformat, readings))


def keys_sharing_a_day(readings: Readings) -> set[str]:
    """The keys of all the spellings that can mean one of these days."""
    keys = {key_of(readings)}
    for day in readings:
        keys.add(key_of([day]))
        if day.day <= 12 and day.day != day.month:
            swapped = day.replace(month=day.day, day=day.month)
            keys |= {key_of([day, swapped]), key_of([swapped, day])}
    return keys


def _readings(first: str, second: str, third: str) -> Readings:
    if len(first) == 4 and first.isdecimal():
        orders = [(first, second, third)]
    else:
        orders = [(third, second, first), (third, first, second)]
    days = []
    for year, month, day in orders:
        for full_year in [f"19{year}", f"20{year}"] if len(year) == 2 else [year]:
            with suppress(ValueError):  # a month's name in the wrong place, or no such day
                days.append(date(int(full_year), int(MONTH_NUMBERS.get(month, month)), int(day)))
    return tuple(each for each in dict.fromkeys(days) if 1800 <= each.year < 2100)


@cache
def _pattern() -> re.Pattern[str]:
    """A look-ahead, so that a number before a date does not use up its day."""
    part = rf"([0-9]{{1,4}}(?![0-9])|{any_of(MONTH_NUMBERS)}(?![a-zß-ÿ]))"
    gap = rf"(?:st|nd|rd|th|er|º)?[ ,./_年月-]{{0,3}}(?:{any_of(WORDS.date_fillers)} )?'?"
    return re.compile(rf"(?<![0-9])(?:(?=[0-9])|(?<![a-zß-ÿ]))(?=({part}{gap}{part}{gap}{part}(?: ?[日号號])?))")
