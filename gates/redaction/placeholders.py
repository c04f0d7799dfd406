"""Puts placeholders, such as `[EMAIL_ADDRESS_1]`, in the place of findings, and values back in theirs."""

import re
from collections.abc import Callable, Container, Iterable, Mapping

from gates.redaction.placeholder_spellings import Spelling, marked_as_typed, spellings_in, without_typed_marks

PLACEHOLDER = re.compile(r"\[([A-Z][A-Z0-9_]{0,63})_([1-9][0-9]{0,8})\]")
"""A placeholder exactly as the gateway writes it. Models also use other spellings, which `spellings_in` finds."""
Values = Mapping[tuple[str, int], str]
"""Real values, by the type and number of their placeholders."""


def placeholders_in(text: str) -> list[tuple[str, int]]:
    """The type and number of all that may be a placeholder, in any spelling. Only the vault knows which really are."""
    return [each.key for each in spellings_in(text)]


def restore(text: str, values: Values) -> str:
    """Puts in every value, even inside a URL. Text that leaves the gateway goes through `outbound.restoring`."""
    known = spellings_in(text, lambda each: each.key in values)
    return without_typed_marks(_replaced(text, known, lambda each: values[each.key]))


def defuse(text: str, types: Container[str], spared: Container[str] = ()) -> str:
    """Marks whatever imitates a placeholder of these `types`, or the model could echo it and reveal somebody's value.

    `spared` are placeholders, in their exact spelling, that we sent out ourselves and that may come back.
    """
    if not types:
        return text
    imitations = spellings_in(text, lambda each: each.type in types and each.exact not in spared)
    return _replaced(text, imitations, lambda each: marked_as_typed(text, each))


def _replaced(text: str, spellings: Iterable[Spelling], replacement: Callable[[Spelling], str]) -> str:
    pieces = []
    done = 0
    for each in spellings:
        pieces += [text[done : each.start], replacement(each)]
        done = each.end
    return "".join(pieces) + text[done:]
