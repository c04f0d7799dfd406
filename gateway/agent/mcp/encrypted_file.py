"""A few encrypted values in a private file, which the daemon and a command can use at the same time."""

import json
import math
from base64 import b64decode, b64encode
from pathlib import Path

import anyio
import filelock
from cryptography.exceptions import InvalidTag

from gateway.common.clock import now
from gateway.common.keys import Keys
from gateway.common.private_files import write_private


class EncryptedFile:
    """It has the methods of the SDK's `OAuthStore`."""

    def __init__(self, path: Path, keys: Keys) -> None:
        self._path = path
        self._keys = keys

    async def get(self, key: object, /) -> str | None:
        entries = await anyio.to_thread.run_sync(self._read)
        return entries.get(str(key), (None,))[0]

    async def compare_and_set(self, key: object, expected: str | None, value: str | None, ttl: int | None, /) -> bool:
        """A `value` of None deletes. Others last `ttl` seconds, or for ever."""
        return await anyio.to_thread.run_sync(self._compare_and_set, str(key), expected, value, ttl)

    async def set(self, key: str, value: str, ttl: int | None = None) -> None:
        while not await self.compare_and_set(key, await self.get(key), value, ttl):
            pass

    def _compare_and_set(self, key: str, expected: str | None, value: str | None, ttl: int | None) -> bool:
        with filelock.FileLock(self._path.with_suffix(".lock"), mode=0o600, timeout=30):
            entries = self._read()
            if entries.pop(key, (None,))[0] != expected:
                return False
            if value is not None:
                entries[key] = (value, math.inf if ttl is None else now().timestamp() + ttl)
            write_private(self._path, b64encode(self._keys.encrypt(json.dumps(entries).encode())).decode())
            return True

    def _read(self) -> dict[str, tuple[str, float]]:
        try:
            entries = json.loads(self._keys.decrypt(b64decode(self._path.read_bytes())))
        except (FileNotFoundError, InvalidTag, ValueError):  # a file that outlived its database is of no more use
            return {}
        return {key: (value, until) for key, (value, until) in entries.items() if until > now().timestamp()}
