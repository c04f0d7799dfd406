"""Keeps one person recognisable: after "Anna Schmidt" is `[PERSON_1]`, "Ms Schmidt" is `Ms [PERSON_LAST_NAME_1]`.

A full name makes its first and last name known values (`known.py`), which are then found like any repeat.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from gates.redaction.entities import FIRST_NAME, LAST_NAME
from gates.redaction.finding import Finding
from gates.redaction.name_shapes import WORD, Kind, canonical_name, kind_of, name_at
from gates.redaction.vocabulary import WORDS, is_unspaced

_LINK_BEFORE = re.compile(r"(?:://|www\.)\S*\Z")
_HOST_AFTER = re.compile(r"[\w-]{0,40}\.[a-z]{2}")


def name_parts(name: str) -> dict[str, str]:
    """The first and last name by their types of placeholder, spelled as they would stand alone."""
    if is_unspaced(name):
        length = next((size for size in (3, 2, 1) if name[:size] in WORDS.surnames), 0)
        given = name[length:].strip()
        return {LAST_NAME: name[:length], FIRST_NAME: given} if length and 0 < len(given) <= 3 else {}
    surname, _, given = (name.title() if name.isupper() or name.islower() else name).partition(",")
    words = f"{given} {surname}".split()
    if len(words) < 2:
        return {}
    return {part: word for part, word in ((FIRST_NAME, words[0]), (LAST_NAME, words[-1])) if _is_a_word(word)}


def _is_a_word(word: str) -> bool:
    return len(word) > 1 and WORD.fullmatch(word) is not None


def may_be_a_part(finding: Finding) -> bool:
    return finding.type == "PERSON" and not finding.part and " " not in finding.value and len(finding.value) < 40


def linked(findings: Iterable[Finding], repeats: Iterable[Finding], text: str) -> list[Finding]:
    """Of all the people whom a name at one place could mean, keeps one. The result may overlap."""
    kept = []
    detected: dict[tuple[int, int], Finding] = {}
    meanings: defaultdict[tuple[int, int], list[Finding]] = defaultdict(list)
    for finding in findings:
        if may_be_a_part(finding):
            detected.setdefault((finding.start, finding.end), finding)
        else:
            kept.append(finding)
    for repeat in repeats:
        if repeat.type == "PERSON":
            meanings[repeat.start, repeat.end].append(repeat)
        else:
            kept.append(repeat)
    kept += [finding for span, finding in detected.items() if span not in meanings]
    strangers: list[Finding] = []
    for span, possible in meanings.items():
        written = text[slice(*span)]
        chosen = _chosen(possible, written, detected.get(span))
        if span in detected:
            kept.append(chosen)
        elif _is_meant_as_a_name(written, is_part=all(each.part for each in possible)) and not _is_in_a_link(
            text, *span
        ):
            kept.append(chosen)
            strangers += _namesake(chosen, text) if chosen.part else ()
    return kept + strangers


def _chosen(possible: list[Finding], written: str, detected: Finding | None) -> Finding:
    """A name keeps the placeholder that it has. Else it means the only such person in this text, or in the chat."""
    wholes = [each for each in possible if not each.part]
    if stored := [each for each in wholes if each.digest]:
        return stored[0]
    parts = [each for each in possible if each.part]
    people = {(each.value, each.digest): each for each in [each for each in parts if not each.digest] or parts}
    if len(people) == 1:
        return next(iter(people.values()))
    return detected or next(iter(wholes), None) or _own_name(parts[0], parts[0].start, written)


def _is_meant_as_a_name(written: str, *, is_part: bool) -> bool:
    """Knowing a Mark Price must not hide every mark and price."""
    if is_unspaced(written):
        return len(written) > 1 and written not in WORDS.ordinary_words
    if not WORD.fullmatch(written):
        return not is_part or not any(character.isspace() for character in written)
    kind = kind_of(written)
    if written.islower():
        return kind is Kind.GIVEN_NAME or (kind is Kind.UNKNOWN and len(written) > 3)
    if written.isupper() and len(written) < 4:
        return kind is Kind.GIVEN_NAME
    return kind is not Kind.FUNCTION_WORD and (kind is not Kind.ORDINARY or not is_part)


def _is_in_a_link(text: str, start: int, end: int) -> bool:
    """A placeholder is never restored in a link, and a first name alone is not worth breaking one for."""
    written = text[start:end]
    if not (written.isalpha() and written.islower()):
        return False
    return _LINK_BEFORE.search(text, max(0, start - 80), start) is not None or _HOST_AFTER.match(text, end) is not None


def _namesake(part: Finding, text: str) -> Iterator[Finding]:
    """The Anna of "Anna Meier" and the Schmidt of "Peter Schmidt" are not Anna Schmidt."""
    start = part.start
    before = text[max(0, start - 30) : start].split(" ")
    if len(before) > 1 and not before[-1] and before[-2].istitle() and kind_of(before[-2]) is Kind.GIVEN_NAME:
        start -= len(before[-2]) + 1
    name = name_at(text, start)
    if name and name.words > 1 and name.end >= part.end:
        yield _own_name(part, start, text[start : name.end])


def _own_name(like: Finding, start: int, written: str) -> Finding:
    return replace(like, start=start, end=start + len(written), value=canonical_name(written), part="", digest=b"")
