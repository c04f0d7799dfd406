"""Locks by key, so that work for one chat or sender is done in order and does not hold up the others."""

from weakref import WeakValueDictionary

import anyio


class Locks:
    """One lock for each key. A lock serves its waiters in order, and is dropped when nobody holds or awaits it."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[str, anyio.Lock] = WeakValueDictionary()

    def __getitem__(self, key: str) -> anyio.Lock:
        return self._locks.setdefault(key, anyio.Lock())
