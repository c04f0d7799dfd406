"""The flat, floor or suite that belongs to a street address."""

import re

from gates.redaction.folding import lower
from gates.redaction.recognizers.number_words import NUMBER_WORD
from gates.redaction.vocabulary import WORDS, any_of

_REACH = 70
_SPOKEN = rf"{NUMBER_WORD}(?:[ -]{NUMBER_WORD}){{0,3}}"
_CODE = rf"(?:{_SPOKEN}|[a-z]?-?\d{{1,5}}(?:-?[a-z]|[-/]\d{{1,4}})?|[a-z](?![ '][a-z]))(?![0-9a-zß-ÿ])"
_FLAT = (
    rf"(?:(?:{any_of(WORDS.flats)}(?:\.? ?(?:#|no\.?|nr\.?|number) ?|\.? |\.)|# ?){_CODE}"
    rf"|\d{{1,2}}(?:st|nd|rd|th|\.|e|ème|er)? ?{any_of(WORDS.floors)}(?![a-z])"
    r"|\d{1,2}\.?[ºo°ª](?: ?[a-h])?(?![a-z])"
    rf"|{any_of(WORDS.flat_sides)}(?![a-z]))"
)
_AFTER = re.compile(rf"(?:\.?(?:,? |,? ?\r?\n[ \t>]{{0,8}}(?![#\s])| - | / |(?=#)){_FLAT}){{1,4}}")
_BEFORE = re.compile(rf"(?<![a-z])(?:{_FLAT},?\s){{1,2}}\Z")
_MAY_BE_BEFORE = re.compile(r"(?:\d[a-zA-Z]?|\b[A-Z]|loor),?\s\Z")


def with_flat(text: str, start: int, end: int) -> tuple[int, int]:
    """Widens the span of a street and its number."""
    if after := _AFTER.match(lower(text[end : end + _REACH])):
        end += after.end()
    if _MAY_BE_BEFORE.search(text, max(0, start - 7), start):
        offset = max(0, start - _REACH)
        if before := _BEFORE.search(lower(text[offset:start])):
            start = offset + before.start()
    return start, end
