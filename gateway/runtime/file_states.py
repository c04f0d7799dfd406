"""Tells a finished edit of the configuration's files from a save that is still under way.

Many programs save a file by emptying or removing it and then writing it piece by piece. What is there in between is
often valid, and lacks the allow lists, bans and rules that have not been written yet.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from gateway.common.errors import ConfigError
from gateway.config.files import bounded_text


class Stamp(NamedTuple):
    """Changes whenever a file does, and is cheap to read."""

    modified_ns: int
    size: int
    inode: int


Stamps = Mapping[Path, Stamp]
"""Of the files that exist."""


@dataclass(frozen=True, repr=False)
class FileState:
    inode: int
    text: str
    """Without the blank space around it."""


FileStates = Mapping[Path, FileState]


def read_stamps(paths: Iterable[Path]) -> Stamps:
    stamps = {}
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            stamps[path] = Stamp(status.st_mtime_ns, status.st_size, status.st_ino)
    return stamps


def read_states(stamps: Stamps) -> FileStates:
    """Leaves out folders, and files that cannot be read: loading the configuration says what is wrong with those."""
    states = {}
    for path, stamp in stamps.items():
        if path.is_file():
            with suppress(ConfigError):
                states[path] = FileState(stamp.inode, bounded_text(path).strip())
    return states


def emptied_files(before: FileStates, after: FileStates) -> list[Path]:
    return [path for path, old in before.items() if old.text and path in after and not after[path].text]


def looks_unfinished(before: FileStates, after: FileStates) -> bool:
    """Whether a file has vanished, is empty or has lost its end. An edit can do each of these on purpose, too."""
    for path, old in before.items():
        if not old.text:
            continue
        new = after.get(path)
        if new is None:
            if not path.exists():
                return True
        # A file with another inode was written elsewhere and then moved into place, so it is whole.
        elif not new.text or (new.inode == old.inode and _has_lost_its_end(old.text, new.text)):
            return True
    return False


def _has_lost_its_end(old: str, new: str) -> bool:
    """The part that has been written may hold an edit, so it need not be a prefix of the old text."""
    if len(new) >= len(old):
        return False
    *earlier_lines, old_last = old.splitlines()
    new_last = new.splitlines()[-1]
    return old.startswith(new) or (new_last != old_last and new_last in earlier_lines)
