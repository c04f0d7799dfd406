"""The ways in which a model writes a placeholder. Whatever is restored in its words is also defused in people's.

In brackets, any letter case and separator count: `[Email Address 1]`. Without them only `EMAIL_ADDRESS_1` does, since
`email_address_1` is an ordinary name for a variable or a column, and `Email Address 1` for a field of a form.
"""

import heapq
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

_OPENING = r"[\[<【［〔〖＜⟦〈《]"
_CLOSING = r"[\]>】］〕〗＞⟧〉》]"
_LOOSE_CHARACTER = r"[A-Za-z0-9_ \\#-]"
_NUMBER = r"(?P<number>[1-9][0-9]{0,8})"
_STARTS_A_WORD = r"(?<![A-Za-z0-9])(?<![A-Za-z0-9]_)"
# Backslashes are allowed wherever Markdown would take them for an escape.
_STRICT_NAME = rf"(?P<type>[A-Z](?:[A-Z0-9]|\\?_){{0,63}}?)\\?_{_NUMBER}"
_LOOSE_NAME = rf"(?P<type>[A-Za-z](?:[A-Za-z0-9 ]|\\?[_-]){{0,63}}?)(?:\\?[_-]| \#?){_NUMBER}"
_PATTERNS = (
    re.compile(rf"\\?{_OPENING} ?{_LOOSE_NAME} ?\\?{_CLOSING}"),
    re.compile(rf"\{{(?P<double>\{{)? ?{_STRICT_NAME} ?\}}(?(double)\}})"),
    re.compile(rf"{_STARTS_A_WORD}{_STRICT_NAME}(?!(?:\\?_)?[A-Za-z0-9])"),
)
_HAS_NUMBER = re.compile(r"[_ #-][1-9]")
_TO_TYPE = str.maketrans(" -", "__", "\\")
_UNFINISHED = re.compile(
    rf"\\?(?:{_OPENING}{_LOOSE_CHARACTER}{{0,140}}|\{{{{1,2}} ?[A-Z0-9_ \\]{{0,140}}\}}?"
    rf"|{_STARTS_A_WORD}[A-Z][A-Z0-9_\\]{{0,140}})?\Z"
)
_LONGEST = 150

_TYPED_MARK = "_AS_TYPED"
_TYPED_MARKS = re.compile(rf"{_TYPED_MARK}(?=(?:\\?[_-]| #?)[1-9])")


@dataclass(frozen=True, slots=True)
class Spelling:
    """Where a text holds something that may be a placeholder."""

    start: int
    end: int
    type: str
    number: int
    type_end: int
    """The offset at which the name of its type ends."""

    @property
    def key(self) -> tuple[str, int]:
        return self.type, self.number

    @property
    def exact(self) -> str:
        """As the gateway writes it."""
        return f"[{self.type}_{self.number}]"


def spellings_in(text: str, wanted: Callable[[Spelling], bool] | None = None) -> Iterator[Spelling]:
    """In order. Those that are `wanted` never overlap.

    Without it, each reading of a place is given: `[see PERSON_1]` may be of the type SEE_PERSON or of PERSON.
    """
    if not _HAS_NUMBER.search(text):
        return
    done = 0
    last_key = None
    for found in heapq.merge(*(pattern.finditer(text) for pattern in _PATTERNS), key=lambda found: found.start()):
        kind = found["type"].upper().translate(_TO_TYPE)
        spelling = Spelling(found.start(), found.end(), kind, int(found["number"]), found.end("type"))
        if spelling.start < done and (wanted or spelling.key == last_key):
            continue
        if wanted is None or wanted(spelling):
            done = spelling.end
            last_key = spelling.key
            yield spelling


def without_unfinished(text: str) -> str:
    """The start of an answer that is still being written, less an end that may yet become a placeholder."""
    unfinished = _UNFINISHED.search(text, max(len(text) - _LONGEST, 0))
    return text[: unfinished.start()] if unfinished else text


def marked_as_typed(text: str, spelling: Spelling) -> str:
    """What the model reads in the place of an imitation: `PERSON_1` becomes `PERSON_AS_TYPED_1`.

    The mark is inside the name, so that it outlasts a change of brackets, and a name in code stays a valid name.
    """
    marked = text[spelling.start : spelling.type_end] + _TYPED_MARK + text[spelling.type_end : spelling.end]
    is_exact = text[spelling.start : spelling.end] == spelling.exact
    return f"({marked[1:-1]})" if is_exact else marked


def without_typed_marks(text: str) -> str:
    """For text that leaves the gateway, once its values are in: code that a person pasted gets its names back."""
    return _TYPED_MARKS.sub("", text)
