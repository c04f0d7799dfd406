"""Names that every provider takes. Each depends on its own server and tool alone, so none shifts to another tool."""

import hashlib
import re

LONGEST = 64
LONGEST_SERVER = 40
_PLAIN = re.compile(r"[A-Za-z0-9_-]+")
_MARKED = re.compile(r".*_[0-9a-f]{8}")


def prefix(server: str) -> str:
    """The server's part has no `__` in it and no `_` at its ends, so that no prefix starts another."""
    label = _stem(server)
    if not (0 < len(label) <= LONGEST_SERVER and server.isascii()):
        label = _marked(server, LONGEST_SERVER).lstrip("_")
    return f"mcp__{label}__"


def tool_name(server: str, tool: str) -> str:
    start = prefix(server)
    return start + fitted(tool, LONGEST - len(start))


def fitted(name: str, room: int) -> str:
    """The name itself if it will do. Otherwise it is marked with a hash, as is one that looks marked."""
    if _PLAIN.fullmatch(name) and len(name) <= room and not _MARKED.fullmatch(name):
        return name
    return _marked(name, room)


def _marked(name: str, room: int) -> str:
    mark = hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:8]
    return f"{_stem(name)[: room - len(mark) - 1].rstrip('_')}_{mark}"


def _stem(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9-]+", "_", name).strip("_")
