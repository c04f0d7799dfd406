"""Values whose key says what they are: in JSON, YAML, XML, a query string, a form, or a table of two columns."""

import re
from collections import defaultdict
from collections.abc import Iterator

from gates.redaction.recognizers.fields import (
    ADDRESS,
    MAX_HEADING,
    MAX_VALUE,
    NAME,
    PARTY,
    STREET,
    Value,
    field_of,
    private_parts,
)
from gates.redaction.recognizers.recognizer import Recognizer, Result
from gates.redaction.vocabulary import WORDS, any_of

_SEPARATOR = re.compile(r"[:=>](?![/:=])")
_KEY = re.compile(r"[ *_\"'`]{0,4}((?:\)[^()\n]{1,24}\( ?)?\.?[^\W_](?>[\w'/-]|\.(?! )| (?![ .]))*+)(<?)")
"""Matched against reversed text."""
_OPENING = re.compile(r"[*_]{0,2}[ \t>]{0,40}(?:\r?\n[ \t]{0,40}(?=[^\s:-][^:\n]{0,200}(?:\n|\Z)))?")
_QUOTED = rf"\"(?P<double>[^\"\n]{{0,{MAX_VALUE}}})\"|'(?P<single>[^\n]{{0,{MAX_VALUE}}}?)'(?!\w)"
# A bare value ends at the next key, since forms are often typed on one line.
_LONG_KEY = any_of(key for key in WORDS.name_headings | WORDS.birth | WORDS.street_headings if " " in key)
_NEXT_KEY = rf"(?:[ ,]+(?:[^\s,:]{{1,30}}|(?i:{_LONG_KEY}))|  [^\s,:][^\n,:]{{0,30}}):(?:\s|[^\x00-\x7f])"
_BARE = rf"[*_`]{{0,2}}(?P<bare>(?:(?!{_NEXT_KEY})[^\r\n\t;|<}}\]*`。&]|& ){{1,{MAX_VALUE}}})"
_VALUE = re.compile(f"{_QUOTED}|{_BARE}")
_FIRST_ITEM = re.compile(r"\s{0,40}\[\s{0,40}|[ \t]{0,8}\r?\n[ \t]{0,40}[-*•] ")
_NEXT_ITEM = re.compile(r",\s{0,40}|\r?\n[ \t]{0,40}[-*•] ")
_PAIR = re.compile(
    r"^(?:\| ?)?(?P<key>[^\W\d][^\n|\t,;:]{0,40}|\*[^\n|\t,;:]{1,40})(?:\||\t|[,;](?! ))"
    r" *+(?P<value>[^\n|\t;]{1,200}?) *+\|?\r?$"
    r"(?!\n[ |:]*-)",
    re.MULTILINE,
)
_HINT_OF_A_PERSON = re.compile(r"\w@\w|[\x00\x01]|\d{3}[ -]\d{3}")


class KeyedValueRecognizer(Recognizer):
    def __init__(self) -> None:
        super().__init__("BIRTH_DATE", "PERSON", "STREET_ADDRESS")

    def results(self, text: str) -> Iterator[Result]:
        by_field: defaultdict[str, list[Value]] = defaultdict(list)
        for field, value in (*_after_keys(text), *_in_pairs(text)):
            by_field[field].append(value)
        if by_field:
            is_personal = len(by_field) > 1 or _HINT_OF_A_PERSON.search(text) is not None
            for field, values in by_field.items():
                yield from private_parts(field, values, text, is_personal=is_personal)


def _after_keys(text: str) -> Iterator[tuple[str, Value]]:
    done = 0
    for separator in _SEPARATOR.finditer(text):
        at = separator.start()
        key = _KEY.match(text[max(0, at - MAX_HEADING) : at][::-1]) if at >= done else None
        if not key or (separator[0] == ">" and not (key[2] and key[1][-1] != "/")):
            continue
        if not (field := _field_of_key(key[1][::-1])):
            continue
        values = list(_values(text, at + 1))
        if len(values) > 1:
            done = values[-1].start
        for value in values:
            # In code, a bare word after = is a variable.
            is_code = separator[0] == "=" and text[value.start - 1] not in "\"'" and value.text.islower()
            if not (
                is_code
                and field in (NAME, PARTY, ADDRESS, STREET)
                and not re.search(r"[?&]\w*\Z", text[max(0, at - 30) : at])
            ):
                yield field, value


def _field_of_key(key: str) -> str | None:
    """On one line of a form, the value before a key runs into it: "Order 17 Name"."""
    last = key.rpartition(" ")[2]
    return field_of(key) or (field_of(last) if last != key and last.istitle() and not key.istitle() else None)


def _values(text: str, position: int) -> Iterator[Value]:
    """One value, or the items of a list."""
    is_list = _FIRST_ITEM.match(text, position)
    gap = is_list or _OPENING.match(text, position)
    while gap and (match := _VALUE.match(text, gap.end())):
        group = match.lastgroup or "bare"
        if value := match[group].rstrip(" ,_" if group == "bare" else " "):
            yield Value(match.start(group), value)
        gap = _NEXT_ITEM.match(text, match.end()) if is_list else None


def _in_pairs(text: str) -> Iterator[tuple[str, Value]]:
    for pair in _PAIR.finditer(text) if "\n" in text or "|" in text or "\t" in text else ():
        is_a_row_of_headings = "," in pair["value"] and ", " not in pair["value"]
        if not is_a_row_of_headings and (field := field_of(pair["key"])) and not field_of(pair["value"]):
            value = Value(pair.start("value"), pair["value"])
            # As the first row of a table, "Surname | Rank" has the same form.
            yield (
                (PARTY if field == NAME and value.text.isascii() and not _has_more_pairs(text, pair) else field),
                value,
            )


def _has_more_pairs(text: str, pair: re.Match[str]) -> bool:
    if pair.start() > 1 and text[pair.start() - 2] != "\n":
        return True
    following = _PAIR.match(text, pair.end() + 1)
    return following is not None and field_of(following["key"]) is not None
