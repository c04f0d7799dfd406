"""Ranks short texts by the words that they share with a query."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

Item = TypeVar("Item")
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_WORD = re.compile(rf"([{_UNSPACED}]+)|[^\W_{_UNSPACED}]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


def words_of(text: str) -> set[str]:
    """Chinese and other scripts without spaces give each character and each pair of neighbours."""
    words: set[str] = set()
    for found in _WORD.finditer(_HUMP.sub(" ", unicodedata.normalize("NFKC", text)).casefold()):
        if run := found[1]:
            words.update(run, map(str.__add__, run, run[1:]))
        else:
            words.add(found[0].removesuffix("s") or found[0])
    return words


def best_matches(query: str, candidates: Sequence[tuple[Item, set[str]]], limit: int) -> list[Item]:
    """A word counts for more the fewer candidates have it. Of equals, the earlier comes first."""
    wanted = words_of(query[:1000])
    shared = [(item, words & wanted) for item, words in candidates]
    spread = Counter(word for _, words in shared for word in words)
    scored = [
        (sum(math.log(1 + len(shared) / spread[w]) for w in sorted(words)), item) for item, words in shared if words
    ]
    return [item for _, item in sorted(scored, key=lambda each: -each[0])[:limit]]
