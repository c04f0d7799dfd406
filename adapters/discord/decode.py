"""Discord's markup as readable text. Emphasis stays as typed, since `2*3*4` and `__init__` look just like it."""

import re
from collections.abc import Callable
from datetime import UTC, datetime

MARKUP = re.compile(
    r"""
      \\(?P<escaped>[*_~|`])
    | (?P<code>```.+?```|``.+?``|`[^`]+`)
    | <(?P<sigil>@[!&]?|\#)(?P<id>[0-9]{1,20})>
    | <a?(?P<emoji>:\w{1,32}:)[0-9]{1,20}>
    | <(?P<command>/[-\w ]{1,100}):[0-9]{1,20}>
    | <t:(?P<seconds>-?[0-9]{1,10})(?::[a-zA-Z])?>
    | \[(?P<label>[^\[\]\n]+)\]\((?:<(?P<quiet_target>https?://[^\s<>]+)>|(?P<target>https?://(?:[^\s()]|\([^\s()]*\))+))\)
    | <(?P<url>https?://[^\s<>]+)>
    """,
    re.VERBOSE | re.DOTALL,
)
KINDS = {"@": "user", "@!": "user", "@&": "role", "#": "channel"}


def decode(content: str, name_of: Callable[[int], str | None]) -> str:
    """`name_of` knows users, roles and channels by id."""

    def readable(match: re.Match[str]) -> str:
        if sigil := match["sigil"]:
            return sigil[0] + (name_of(int(match["id"])) or f"{KINDS[sigil]}-{match['id']}")
        if match["seconds"]:
            return f"{datetime.fromtimestamp(int(match['seconds']), UTC):%Y-%m-%dT%H:%M:%SZ}"
        if match["label"]:
            label = decode(match["label"], name_of)
            target = match["target"] or match["quiet_target"]
            return target if label == target else f"{label} ({target})"
        return match[match.lastgroup or 0]

    return MARKUP.sub(readable, content)
