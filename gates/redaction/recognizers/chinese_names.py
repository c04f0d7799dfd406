"""Every Chinese name, for `names = true`. Jieba's dictionary says where words end, and which of them are names."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from gates.redaction.recognizers.han_names import HAN, han_name_end, has_usual_characters, surname_length
from gates.redaction.recognizers.recognizer import Recognizer, Result, person
from gates.redaction.vocabulary import WORDS

if TYPE_CHECKING:
    from opencc import OpenCC

_RUN = re.compile(f"[{HAN}]{{2,500}}")
_TRANSLITERATIONS = frozenset("".join(WORDS.transliterations))


@cache
def _simplifier() -> "OpenCC":
    from opencc import OpenCC

    return OpenCC("t2s")


class ChineseNameRecognizer(Recognizer):
    """The dictionary is loaded when the first Chinese text arrives."""

    def __init__(self) -> None:
        super().__init__("PERSON")

    def results(self, text: str) -> Iterator[Result]:
        for run in _RUN.finditer(text):
            # The dictionary is in simplified characters.
            simplified = _simplifier().convert(run[0])
            for start, end in _names(simplified if len(simplified) == len(run[0]) else run[0]):
                yield person(text, run.start() + start, run.start() + end)


def _names(run: str) -> Iterator[tuple[int, int]]:
    import rjieba

    tags = {}
    position = 0
    for word, tag in rjieba.tag(run):
        tags[position] = (word, tag)
        position += len(word)
    done = 0
    for start, (word, tag) in tags.items():
        if start < done or word in WORDS.ordinary_words:
            continue
        end = han_name_end(run, start, introduced=False) or _end_by_dictionary(run, start, tags)
        is_whole = end is not None and (end in tags or end == len(run))
        is_tagged = tag.startswith("nr") or tag == "x"
        if (
            end
            and is_whole
            and (is_tagged or (len(word) == 1 and tag[0] not in "pcdv") or end - start > max(2, len(word)))
        ):
            done = end
        elif is_tagged and _is_shaped_like_a_name(word):
            done = start + len(word)
        elif word in WORDS.familiar_prefixes and surname_length(run, start + 1):
            done = start + 2
        else:
            continue
        yield start, done


def _is_shaped_like_a_name(word: str) -> bool:
    """The dictionary tags many ordinary words as names too."""
    if len(word) == 2 and word[0] in WORDS.familiar_prefixes:
        return surname_length(word, 1) > 0 or has_usual_characters(word[1])
    if len(word) == 2 and word[0] == word[1]:
        return has_usual_characters(word)
    if len(word) > 2 and _TRANSLITERATIONS.issuperset(word):
        return True
    given_name = word[length:] if (length := surname_length(word, 0)) else ""
    return len(given_name) <= 2 and any(map(has_usual_characters, given_name))


def _end_by_dictionary(run: str, start: int, tags: dict[int, tuple[str, str]]) -> int | None:
    """Where no small word follows a name, the start of the next word in the dictionary shows its end."""
    given = start + surname_length(run, start)
    ends = (end for end in (given + 2, given + 1) if end in tags and has_usual_characters(run[given:end]))
    return next(ends, None) if given > start else None
