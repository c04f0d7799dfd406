"""How chats take turns: each has one event at a time with the host, so a flood in one holds up no other."""

from weakref import WeakValueDictionary

import anyio


class Locks:
    """One for each key, such as a chat. It is granted in the order of asking, and lasts only while it is wanted."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[str, anyio.Lock] = WeakValueDictionary()

    def __getitem__(self, key: str) -> anyio.Lock:
        return self._locks.setdefault(key, anyio.Lock())
