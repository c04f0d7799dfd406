"""Placeholders go to a remote agent under numbers of their own, and only those come back as placeholders.

Another Gatehouse defuses the placeholders that it is sent, and has an `[EMAIL_ADDRESS_1]` of its own. Under our own
numbers, the two could not be told apart in its answer.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import count

from gates.redaction.placeholder_spellings import spellings_in
from gates.redaction.placeholders import defuse

_LOWEST_NUMBER = 10_000
_NUMBERS = 80_000


@dataclass(frozen=True)
class Aliased:
    text: str
    aliases: dict[str, str]
    """Our placeholders, by the names under which they have gone out in this task so far."""


def aliased(text: str, types: Collection[str], aliases: Mapping[str, str], seed: int) -> Aliased:
    """The same arguments give the same result, so a message that is sent again is the same message."""
    by_ours = {ours: alias for alias, ours in aliases.items()}
    spellings = list(spellings_in(text, lambda each: each.type in types))
    numbers = count(_LOWEST_NUMBER + seed % _NUMBERS)
    pieces = []
    done = 0
    for each in spellings:
        if each.exact not in by_ours:
            names = (f"{each.type}_{number}" for number in numbers)
            by_ours[each.exact] = next(name for name in names if name not in aliases)
        pieces += [text[done : each.start], f"[{by_ours[each.exact]}]"]
        done = each.end
    return Aliased("".join(pieces) + text[done:], {alias: ours for ours, alias in by_ours.items()})


def unaliased(text: str, types: Collection[str], aliases: Mapping[str, str]) -> str:
    """An alias becomes our placeholder again, in whichever spelling it returns. Any other placeholder is defused."""
    ours = {f"[{alias}]": placeholder for alias, placeholder in aliases.items()}
    text = defuse(text, types, spared=ours)
    pieces = []
    done = 0
    for each in spellings_in(text, lambda each: each.exact in ours):
        # Another Gatehouse shows a placeholder that is not its own in parentheses.
        is_bare = text[each.start].isalpha()
        in_parentheses = is_bare and text[each.start - 1 : each.start] == "(" and text[each.end : each.end + 1] == ")"
        margin = 1 if in_parentheses else 0
        pieces += [text[done : each.start - margin], ours[each.exact]]
        done = each.end + margin
    return "".join(pieces) + text[done:]
