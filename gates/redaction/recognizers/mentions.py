"""@mentions, for `names = true`. Adapters write a mention as @ and the person's display name."""

import re
from collections.abc import Iterator

from gates.redaction.name_shapes import Kind, kind_of, name_at
from gates.redaction.recognizers.han_names import han_name_end
from gates.redaction.recognizers.recognizer import Recognizer, Result, person
from gates.redaction.vocabulary import WORDS, is_unspaced

MAX_UNSPACED = 6

# A decorator, a package or a host goes on with one of ( / . instead.
_MENTION = re.compile(r"@(?<![a-zA-Z0-9_.@/]@)([^\W\d_][\w-]{1,31}+(?:\.[a-z]{4,20}+)?)(?![(/@]|\.\w)")
_GROUPS = frozenset({"channel", "all", "property", "dataclass", "staticmethod", "classmethod", "override", "param"})


class MentionRecognizer(Recognizer):
    def __init__(self) -> None:
        super().__init__("PERSON")

    def results(self, text: str) -> Iterator[Result]:
        for match in _MENTION.finditer(text):
            handle = match[1].lower()
            if is_unspaced(handle):
                if end := _end_of_unspaced(text, *match.span(1)):
                    yield person(text, match.start(1), end)
                continue
            is_a_word = kind_of(handle) in (Kind.ORDINARY, Kind.FUNCTION_WORD)
            if not (is_a_word or handle in _GROUPS or handle in WORDS.jargon):
                name = name_at(text, match.start(1))
                yield person(text, match.start(1), max(match.end(1), name.end if name else 0))


def _end_of_unspaced(text: str, start: int, end: int) -> int | None:
    """Typed by hand, a Chinese mention runs on into its sentence."""
    return end if end - start <= MAX_UNSPACED else han_name_end(text, start, introduced=True)
