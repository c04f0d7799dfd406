"""Placeholders go out under numbers of their own, and only those come back.

Another Gatehouse defuses the placeholders that it is sent, and has an `[EMAIL_ADDRESS_1]` of its own. Under our own
numbers, the two could not be told apart in its answer.
"""

import re
from collections.abc import Collection, Mapping
from itertools import count

from gates.redaction.placeholders import PLACEHOLDER

_LOWEST, _RANGE = 10_000, 80_000
# With backslashes, since a placeholder that is escaped as Markdown is restored too.
_WORD = re.compile(r"(\\?[\[(])?([A-Z0-9_\\]++)([\])])?")


def aliased(text: str, types: Collection[str], aliases: Mapping[str, str], seed: int) -> tuple[str, dict[str, str]]:
    """The text to send, and `aliases` with those that it added. The same arguments give the same result."""
    by_ours = {ours: alias for alias, ours in aliases.items()}
    taken = {*aliases, *(found[2] for found in _WORD.finditer(text))}
    numbers = count(_LOWEST + seed % _RANGE)

    def rename(found: re.Match[str]) -> str:
        if found[1] not in types:
            return found[0]
        if found[0] not in by_ours:
            by_ours[found[0]] = next(name for number in numbers if (name := f"{found[1]}_{number}") not in taken)
        return f"[{by_ours[found[0]]}]"

    return PLACEHOLDER.sub(rename, text), {alias: ours for ours, alias in by_ours.items()}


def unaliased(text: str, types: Collection[str], aliases: Mapping[str, str]) -> str:
    """An alias becomes our placeholder again, in whichever brackets it returns. Any other placeholder is defused."""

    def rename(found: re.Match[str]) -> str:
        before, name, after = found[1] or "", found[2].replace("\\", ""), found[3] or ""
        if name in aliases:
            return aliases[name] if before and after else before + aliases[name] + after
        imitation = PLACEHOLDER.fullmatch(before[-1:] + name + after)
        return f"({name})" if imitation and imitation[1] in types else found[0]

    return _WORD.sub(rename, text)
