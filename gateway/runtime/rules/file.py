"""Reads and replaces one section of the project's file, and leaves every other byte of it as it was."""

import errno
import json
import os
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from gateway.common.errors import GatehouseError
from gateway.common.private_files import replacing
from gateway.config.files import DEFAULT_FILE, MAX_CHARACTERS, parse_toml, toml_table, value_at
from gateway.runtime.rules.sections import RULES, Section
from gateway.runtime.rules.text import plain, section_text, with_section

_BOM = "\ufeff"
_NOT_EMPTY = "# No settings.\n"
"""Written in place of nothing, since a daemon takes an empty file for a save that has not finished."""
_ELSEWHERE = "Make the change where the file comes from, or"
_FIXES = {
    errno.EROFS: f"it is on a read-only mount. {_ELSEWHERE} mount its folder writable.",
    errno.EBUSY: f"it is mounted by itself, so it cannot be replaced. {_ELSEWHERE} mount its folder instead.",
    errno.EACCES: f"it or its folder is read-only. {_ELSEWHERE} let Gatehouse's user write both.",
    errno.EPERM: f"it would lose its owner or group. {_ELSEWHERE} give it to Gatehouse's user and group.",
}


class SectionFile:
    """The file as it was when this object was made. It reads and writes the disk, so use it from a worker thread."""

    def __init__(self, file: Path | None, section: Section = RULES) -> None:
        self._section = section
        self.path = (file or DEFAULT_FILE).absolute()
        if file or self.path.exists():
            parse_toml(self.path)  # raises the usual error for a file that is missing, huge or not text
        self._bytes = self._read()
        marked = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")
        self._encoding = next((each for each in marked if self._bytes.startswith(_BOM.encode(each))), "")
        self._mark = _BOM if self._encoding else ""
        self._encoding = self._encoding or json.detect_encoding(self._bytes)
        self._text = self._bytes.decode(self._encoding).removeprefix(_BOM)
        self._table = toml_table(self.path, plain(self._text))
        self.text = section_text(self._text, section)

    @property
    def obstacle(self) -> str:
        """Why it cannot be written, as far as that shows without trying."""
        target = self.path.resolve()
        if os.statvfs(target if target.exists() else target.parent).f_flag & os.ST_RDONLY:
            return self._refusal(_FIXES[errno.EROFS])
        # Root may write anything, but a file without a write bit was not meant to be written.
        locked = target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222)
        return self._refusal(_FIXES[errno.EACCES]) if locked or not os.access(target.parent, os.W_OK) else ""

    def write(self, replacement: str) -> None:
        if obstacle := self.obstacle:
            raise GatehouseError(obstacle)
        text = with_section("" if self._text == _NOT_EMPTY else self._text, replacement, self._section)
        if not text.strip():
            text = _NOT_EMPTY
        target = self.path.resolve()
        if len(text) > MAX_CHARACTERS:
            raise GatehouseError(self._refusal(f"it would pass {MAX_CHARACTERS:,} characters. Make it shorter."))
        if not self._changes_only_the_section(text, replacement):
            raise GatehouseError(self._refusal("it has gates = { ... }. Write that as a table, under [gates]."))
        try:
            with replacing(target, like=target if target.exists() else None) as draft:
                draft.write((self._mark + text).encode(self._encoding))
                draft.flush()
                os.fsync(draft.fileno())  # now, so that next to no time passes between this check and the replacement
                if self._read() != self._bytes:
                    raise GatehouseError(self._refusal("it is being edited at this moment. Try again."))
        except OSError as error:
            fix = _FIXES.get(error.errno or 0, f"{error.strerror}. Check the disk's free space.")
            raise GatehouseError(self._refusal(fix)) from None

    def _changes_only_the_section(self, text: str, replacement: str) -> bool:
        with suppress(tomllib.TOMLDecodeError):
            new = tomllib.loads(plain(text))
            key = self._section.key
            written, wanted = (value_at(each, key) or None for each in (new, tomllib.loads(replacement)))
            return written == wanted and _without(new, key) == _without(self._table, key)
        return False

    def _read(self) -> bytes:
        return self.path.read_bytes() if self.path.exists() else b""

    def _refusal(self, why: str) -> str:
        return f"{self.path} cannot be changed: {why}"


def _without(table: dict[str, Any], key: tuple[str, ...]) -> dict[str, Any]:
    first, *rest = key
    inner = table.get(first, {})
    if rest and not isinstance(inner, dict):
        return table
    return table | {first: _without(inner, tuple(rest)) if rest else None}
