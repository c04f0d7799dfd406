"""Reads Chinese and Japanese names, which neither capitals nor spaces set apart: a known surname, then a given name."""

import re

from gates.redaction.vocabulary import WORDS, is_unspaced

HAN = r"\u3400-\u9fff々"
KANA = r"\u30a1-\u30fa\u30fc"
"""Katakana only. Hiragana is what stands between names."""

_HAN = re.compile(f"[{HAN}]")
_GIVEN_CHARACTERS = frozenset("".join(WORDS.given_name_characters))
_BOUNDARIES = tuple(filter(is_unspaced, WORDS.function_words | WORDS.titles_after))
_BEFORE_NAMES = tuple(filter(is_unspaced, WORDS.function_words | WORDS.roles | WORDS.parties))
_ORDINARY = tuple(word for word in WORDS.ordinary_words if is_unspaced(word) and len(word) > 1)
_JAPANESE_NAME = re.compile(rf"(?<![{HAN}{KANA}])(?:[{HAN}]{{1,3}} )?[{HAN}{KANA}・]{{1,12}} ?\Z")
_JAPANESE_GIVEN_NAME = re.compile(rf" ?([{HAN}]{{1,3}})(?![{HAN}])")


def surname_length(text: str, start: int) -> int:
    return next(
        (size for size in (3, 2, 1) if len(part := text[start : start + size]) == size and part in WORDS.surnames), 0
    )


def han_name_end(text: str, start: int, *, introduced: bool) -> int | None:
    """Where the name that begins here ends. Unless it is `introduced`, its characters must be usual in names."""
    if not (length := surname_length(text, start)):
        return None
    given = start + length
    if length > 1 and (japanese := _JAPANESE_GIVEN_NAME.match(text, given)) and not _ends_at(text, japanese.start(1)):
        return japanese.end() - text.endswith(_BOUNDARIES, given, japanese.end())
    ends = []
    for end in (given + 1, given + 2):
        usual = text[end - 1 : end] in _GIVEN_CHARACTERS
        if not usual and (not introduced or _ends_at(text, end - 1)):
            break
        ends.append((end, usual))
    for end, usual in reversed(ends):
        is_a_word = text.startswith(_ORDINARY, start) and (end - start == 2 or not (introduced and usual))
        if not is_a_word and (_ends_at(text, end) or (usual and (introduced or end - start > 2))):
            return end
    return given if length > 1 and introduced else None


def han_name_start(text: str, end: int) -> int | None:
    """Where the name begins that ends here, before a title such as 先生. It may be a surname alone."""
    for start in range(max(0, end - 4), end):
        length = surname_length(text, start)
        given = text[start + length : end]
        if length and len(given) <= 2 and start + length <= end and not text.startswith(_ORDINARY, start):
            is_set_apart = starts_a_word(text, start) and not any(
                _ends_at(text, at) for at in range(start + length, end)
            )
            if (is_set_apart or _GIVEN_CHARACTERS.issuperset(given)) and not text.endswith(_ORDINARY, 0, end):
                return start
    return None


def japanese_name_span(text: str, end: int) -> tuple[int, int] | None:
    """Before an honorific, the change of script shows where a name begins."""
    match = _JAPANESE_NAME.search(text, max(0, end - 17), end)
    if not match or (name := match[0].rstrip()) in WORDS.ordinary_words or name.endswith(_ORDINARY):
        return None
    first, space, rest = name.partition(" ")
    if space and (first in WORDS.parties or first in WORDS.name_headings):
        return match.start() + len(first) + 1, match.start() + len(name)
    is_kana = re.search(f"[{KANA}]", rest or first) is not None
    return (match.start(), match.start() + len(name)) if is_kana or len(name) <= 6 else None


def starts_a_word(text: str, start: int) -> bool:
    return start == 0 or not _HAN.match(text, start - 1) or text.endswith(_BEFORE_NAMES, 0, start)


def _ends_at(text: str, end: int) -> bool:
    return not _HAN.match(text, end) or text.startswith(_BOUNDARIES, end)


def has_usual_characters(given_name: str) -> bool:
    return _GIVEN_CHARACTERS.issuperset(given_name)
