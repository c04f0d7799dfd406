"""Every name in Latin script, for `names = true`. The model is slow, so it reads only where one may be."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from adapters.on_demand import OnDemand
from gates.redaction.name_shapes import NAME_KINDS, WORD, Kind, kind_of, name_at
from gates.redaction.recognizers.recognizer import Recognizer, Result, person
from gates.redaction.vocabulary import WORDS

if TYPE_CHECKING:
    from gates.redaction.recognizers.names_model import NamesModel

CONTEXT = 6
"""How many words the model reads on each side of one that may be a name."""
_LIKELY = 0.3
"""Less than even odds, because a missed name costs more than a hidden word."""
_LIKELY_RECASED = 0.8
_WITHIN_A_NAME = re.compile(r"[ .]{0,2}(?:(?:[A-Z]\.?|van|von|der|den|de|del|da|di|la|le|bin|al) ){0,2}")
_UNREAD = re.compile(r"[_\ufffc\x00\x01]|(?<![a-z])[a-z]{2,10}://\S+")
_SIGNATURE = re.compile(
    rf"^(?P<dash>[-~]{{1,2}} ?)?(?P<name>{WORD.pattern})(?:[,.:]| -| [x\d][\d-]{{3,8}}\.?)? ?\r?$", re.MULTILINE
)
_INTERNAL_ADDRESS = re.compile(
    r"\b[A-Z][a-z]{1,20} (?:[A-Z] )?[A-Z][a-z]{1,20}(?:/[A-Za-z]{2,20}){0,3}@[A-Z]{2,20}\b(?!\.\w)"
)
"""As mail servers in companies write a sender: Jo Lee/Sales@ACME."""
_SHOUTED = re.compile(r"\b[A-Z]{4,}\b")
_IN_CODE = re.compile(r"[\d=]|\.[a-z]{2}|\(\)")


@lru_cache(maxsize=1)
def _model_in(folder: Path) -> "OnDemand[NamesModel]":
    """Cached, so that a reload of the configuration keeps the model that is in memory."""

    def load() -> "NamesModel":
        from gates.redaction.recognizers.names_model import NamesModel

        return NamesModel(folder)

    return OnDemand(load)


class NameRecognizer(Recognizer):
    def __init__(self, folder: Path) -> None:
        super().__init__("PERSON")
        self._model = _model_in(folder)

    def results(self, text: str) -> Iterator[Result]:
        text = _UNREAD.sub(lambda match: " " * len(match[0]), text)
        words = [word for word in WORD.finditer(text) if not _IN_CODE.match(text, word.end())]
        start = end = 0
        for word in self._name_words(text, words):
            if end and not _WITHIN_A_NAME.fullmatch(text, end, word.start()):
                yield from _name(text, start, end)
                end = 0
            start = start if end else word.start()
            end = word.end()
        yield from _name(text, start, end)
        yield from self._without_a_sentence(text, words)

    def _without_a_sentence(self, text: str, words: list[re.Match[str]]) -> Iterator[Result]:
        """The model needs a sentence, which signatures, greetings and lists lack."""
        for word in words:
            is_given = kind_of(word[0]) is Kind.GIVEN_NAME and word[0].lower() not in WORDS.places
            if (
                is_given
                and (word[0].istitle() or len(word[0]) > 3)
                and (name := name_at(text, word.start(), any_case=True))
            ):
                yield person(text, name.start, word.end() if word[0].islower() else name.end)
        for line in _SIGNATURE.finditer(text):
            is_initials = line["name"].isupper() and (
                len(line["name"]) == 2 or (line["dash"] and len(line["name"]) <= 3)
            )
            is_a_name = line["name"].istitle() and len(line["name"]) > 1 and self._is_rare(line["name"].lower())
            if (is_initials or is_a_name) and kind_of(line["name"]) in NAME_KINDS:
                yield person(text, *line.span("name"))
        yield from (person(text, *match.span()) for match in _INTERNAL_ADDRESS.finditer(text))

    def _name_words(self, text: str, words: list[re.Match[str]]) -> Iterator[re.Match[str]]:
        recased = self._lower_case_names(text, words)
        candidates = [index for index, word in enumerate(words) if index in recased or self._may_be_a_name(text, word)]
        for passage in _passages(candidates, len(words)):
            offset = words[passage[0]].start()
            # With the mark that follows, since a comma or a colon tells the model much.
            characters = list(text[offset : words[passage[-1]].end() + 2])
            for index in recased.intersection(passage):
                characters[words[index].start() - offset] = words[index][0][0].upper()[0]
            odds = self._model.get().odds(_SHOUTED.sub(lambda word: word[0].title(), "".join(characters)))
            for index in passage:
                word = words[index]
                is_likely = odds[word.start() - offset] > (_LIKELY_RECASED if index in recased else _LIKELY)
                if is_likely and (word[0][0].isupper() or index in recased):
                    yield word

    def _may_be_a_name(self, text: str, match: re.Match[str]) -> bool:
        word = match[0]
        if not word[0].isupper() or len(word) < 2:
            return False
        kind = kind_of(word)
        if kind is Kind.UNKNOWN:
            is_within_a_sentence = text[max(0, match.start() - 2) : match.start()].rstrip(" ").islower()
            return (is_within_a_sentence and word.istitle()) or not self._model.get().knows(word.lower())
        return kind in NAME_KINDS or (kind is Kind.RARELY_A_NAME and self._is_rare(word.lower()))

    def _lower_case_names(self, text: str, words: list[re.Match[str]]) -> set[int]:
        """The model leans on capitals, which chat often lacks. These words are given one before it reads them."""
        found = set()
        for index, word in enumerate(words):
            if not word[0].islower():
                continue
            is_given = kind_of(word[0]) is Kind.GIVEN_NAME
            following = words[index + 1] if index + 1 < len(words) else None
            has_surname = (
                following is not None
                and text[word.end() : following.start()] == " "
                and (is_given or word[0] in WORDS.given_names or self._is_strange(word[0]))
                and (self._is_strange(following[0]) or (is_given and kind_of(following[0]) is Kind.NAME_OR_WORD))
            )
            if has_surname:
                found |= {index, index + 1}
            elif is_given or (self._model.get().knows(word[0].title()) and self._is_strange(word[0])):
                found.add(index)
        return found

    def _is_strange(self, word: str) -> bool:
        return word.isalpha() and len(word) > 2 and kind_of(word) in NAME_KINDS and self._is_rare(word.lower())

    def _is_rare(self, word: str) -> bool:
        return not (
            word in WORDS.jargon or word in WORDS.places or word in WORDS.months or self._model.get().knows(word)
        )


def _passages(candidates: list[int], count: int) -> Iterator[range]:
    """The words around the candidates. Passages that touch are joined."""
    start = end = 0
    for index in candidates:
        if index - CONTEXT > end:
            if end:
                yield range(start, end)
            start = index - CONTEXT
        end = min(count, index + CONTEXT + 1)
    if end:
        yield range(start, end)


def _name(text: str, start: int, end: int) -> Iterator[Result]:
    words = text[start:end].lower().split()
    is_a_word = all(word in WORDS.jargon or kind_of(word) in (Kind.ORDINARY, Kind.FUNCTION_WORD) for word in words)
    if end - start > 1 and not is_a_word:
        yield person(text, start, end)
