"""Slack's markup as readable text."""

import re
from collections.abc import Callable

REFERENCE = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
ENTITIES = {"&lt;": "<", "&gt;": ">", "&amp;": "&"}
MARKUP = re.compile("|".join([REFERENCE.pattern, *ENTITIES]))


def mentioned_ids(text: str) -> list[str]:
    """The users and channels that the text refers to."""
    return [target[1:] for target, _ in REFERENCE.findall(text) if target[0] in "@#"]


def decode(text: str, name_of: Callable[[str], str]) -> str:
    """One pass, so that neither a name nor an escaped bracket is read as markup. `name_of` may return nothing."""

    def replace(match: re.Match[str]) -> str:
        return ENTITIES.get(match[0]) or _spell_out(_unescape(match[1]), _unescape(match[2] or ""), name_of)

    return MARKUP.sub(replace, text)


def _spell_out(target: str, label: str, name_of: Callable[[str], str]) -> str:
    sigil, rest = target[0], target[1:]
    if sigil in "@#":
        return sigil + (name_of(rest) or label or rest)
    if sigil == "!":  # everyone here, a user group or a date
        if rest.startswith("date^"):
            return label or rest
        return "@" + (label.removeprefix("@") or rest.removeprefix("subteam^"))
    address = target.removeprefix("mailto:").removeprefix("tel:")
    if not label:
        return address
    # Slack links an address, a host name or a phone number by itself. Those read as they were typed.
    as_typed = target in (label, f"mailto:{label}", f"http://{label}", "tel:" + re.sub(r"[^0-9+]", "", label))
    return label if as_typed or address == label else f"{label} ({address})"


def _unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
