"""Lists the files of a collection's folder, each with a version that changes when its content does."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gateway.common.keys import Keys

MAX_FILES = 100_000
MAX_MEGABYTES = 100
_NOT_DOCUMENTS = ("thumbs.db", "desktop.ini", "node_modules", "__pycache__", "__macosx")


@dataclass(frozen=True, kw_only=True)
class File:
    path: str
    """From the collection's folder."""
    location: str
    changed_ns: int
    """When its inode last changed, which moves even if a copy keeps the old modification time."""
    content: str = ""
    """A keyed hash, so that a fresh checkout, or the same folder on another machine, is not indexed again."""
    problem: str = ""


class Folder:
    """Remembers its last listing, so that only a file that was touched is read. Use it from a worker thread."""

    def __init__(self, keys: Keys) -> None:
        self._keys = keys
        self._files: dict[str, File] = {}

    def files(self, folder: Path, excluded: list[Path]) -> dict[str, File]:
        """By path, without hidden files and what lies in `excluded`. Raises `OSError` if the folder cannot be read."""
        root = folder.resolve(strict=True)
        left_out = {str(each.resolve()) for each in excluded} - {str(root)}
        files = {}
        for entry in _walk(str(root), left_out):
            path = entry.path[len(str(root)) :].lstrip("/").encode(errors="replace").decode()
            try:
                files[path] = self._file(path, entry, root, left_out)
            except FileNotFoundError:
                continue
            except OSError as error:
                problem = f"it cannot be opened: {error.strerror}"
                files[path] = File(path=path, location=entry.path, changed_ns=0, problem=problem)
            if len(files) > MAX_FILES:
                raise OSError(0, f"it holds more than {MAX_FILES:,} files")
        self._files = files
        return files

    def _file(self, path: str, entry: os.DirEntry[str], root: Path, left_out: set[str]) -> File:
        details = entry.stat()
        problem = ""
        if entry.is_symlink() and not _leads_to_a_document(Path(entry.path), root, left_out):
            problem = "it is a symbolic link to something other than a document of this folder"
        elif details.st_size > MAX_MEGABYTES * 10**6:
            problem = f"it is larger than {MAX_MEGABYTES} MB"
        if problem:
            return File(path=path, location=entry.path, changed_ns=details.st_ctime_ns, problem=problem)
        known = self._files.get(path)
        if known and known.content and (known.location, known.changed_ns) == (entry.path, details.st_ctime_ns):
            return known
        with Path(entry.path).open("rb") as opened:
            content = self._keys.digest("content", hashlib.file_digest(opened, "sha256").hexdigest())[:12].hex()
        return File(path=path, location=entry.path, changed_ns=details.st_ctime_ns, content=content)


def _walk(folder: str, left_out: set[str]) -> Iterator[os.DirEntry[str]]:
    """A subfolder that cannot be opened is yielded like a file, so that it is listed as unreadable."""
    with os.scandir(folder) as listing:
        entries = list(listing)
    for entry in entries:
        if entry.name.startswith((".", "~$")) or entry.name.lower() in _NOT_DOCUMENTS or entry.path in left_out:
            continue
        if entry.is_dir(follow_symlinks=False):
            try:
                yield from _walk(entry.path, left_out)
            except OSError:
                yield entry
        elif entry.is_symlink() or entry.is_file():
            yield entry


def _leads_to_a_document(link: Path, root: Path, left_out: set[str]) -> bool:
    """Whoever can write to the folder could otherwise have any file of the machine read out."""
    target = link.resolve()
    if not (target.is_file() and target.is_relative_to(root)):
        return False
    inner = [each for each in (target, *target.parents) if each.is_relative_to(root) and each != root]
    # Kubernetes mounts each file as a link into a folder whose name starts with two dots.
    return not any(str(each) in left_out or (each.name[0] == "." and each.name[:2] != "..") for each in inner)
