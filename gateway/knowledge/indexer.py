"""Keeps the index in step with the folders of `[knowledge.*]`."""

import logging
import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import anyio
from filelock import AsyncFileLock

from adapters.threads import in_thread
from gateway.common.repeating import every
from gateway.domain.documents import PreparedDocument
from gateway.knowledge.child import ChildPreparer
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, Transaction
from gateway.store.documents import passage_rows
from gateway.weights.cache import WeightsError
from gateway.weights.embeddings import embeddings_folder

SCAN_SECONDS = 10
MAX_FILES = 100_000
PASSAGES_AT_ONCE = 25
"""Written or deleted in one transaction, for which every message waits."""
FORMAT = 1
"""Raise it when passages are cut or searched differently, and every document is indexed again."""
_NOT_DOCUMENTS = ("thumbs.db", "desktop.ini", "node_modules", "__pycache__", "__macosx")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _File:
    collection: str
    path: str
    """From the collection's folder."""
    location: Path
    changed_ns: int
    version: str
    """Changes when the file must be indexed again."""


class Indexer:
    """One daemon of a cluster runs it. The others search what it has stored."""

    def __init__(self, store: Store, live: LiveConfig) -> None:
        self._store = store
        self._live = live
        self._configured: set[str] | None = None
        self._problems: dict[str, str] = {}
        self._stored: dict[str, dict[str, str]] = {}
        """By collection and path, the versions in the index, so that a scan which finds no change reads no rows."""

    async def run(self) -> None:
        self._stored.clear()  # another daemon may have held the job meanwhile
        self._configured = None
        await every(SCAN_SECONDS, self.update, "Indexing documents", retry_seconds=60)

    async def update(self) -> None:
        """Returns once the index holds what the folders do. Raises `WeightsError` if there is no model."""
        await self._drop_removed_collections()
        if await self._scan():
            # A daemon and a command may both have come here. The second finds the work done.
            async with AsyncFileLock(self._live.config.data_folder / "indexing.lock"):
                self._stored.clear()
                if waiting := await self._scan():
                    await self._index_all(waiting)

    async def _index_all(self, waiting: list[_File]) -> None:
        config = self._live.config
        try:
            model = await in_thread(embeddings_folder, config.model_source(config.search.model))
        except WeightsError as error:
            for name in {each.collection for each in waiting}:
                await self._store.run(partial(_note_problem, name, str(error)))
            self._stored.clear()
            raise
        log.info("Indexing %s new or changed documents", f"{len(waiting):,}")
        done = 0

        async def keep_scanning() -> None:
            """During a long first run, too, a change or a deletion must show within a minute."""
            while True:
                await anyio.sleep(SCAN_SECONDS)
                waiting[:] = await self._scan()
                log.info("Indexed %s of %s documents", f"{done:,}", f"{done + len(waiting):,}")

        async with ChildPreparer(config.gates.redact, str(model)) as preparer, anyio.create_task_group() as tasks:
            tasks.start_soon(keep_scanning)
            while waiting:
                file = waiting.pop()
                if file.path not in self._stored[file.collection]:
                    await self._save(file, await preparer.prepare(file.path, file.location))
                    done += 1
            tasks.cancel_scope.cancel()
        log.info("Indexed %s documents. The index is up to date", f"{done:,}")

    async def _drop_removed_collections(self) -> None:
        """Costs nothing until the configuration's collections change."""
        if (configured := set(self._live.config.knowledge)) == self._configured:
            return
        for name in await self._store.run(lambda tx: tx.documents.collections(), durable=False):
            if name not in configured:
                await self._scan_collection(name, {}, "")
                await self._store.run(partial(_drop_collection, name))
                del self._stored[name]
        self._configured = configured

    async def _scan(self) -> list[_File]:
        """Takes what has gone or changed out of the index, and returns what is to be indexed, the newest last."""
        config = self._live.config
        waiting = []
        for name, collection in config.knowledge.items():
            folder = config.folder / collection.path.expanduser()
            private = [config.data_folder, *filter(None, [config.file])]
            try:
                files = await anyio.to_thread.run_sync(_list_files, name, folder, private, config.search.model)
                problem = ""
            except OSError as error:
                files = {}
                problem = f"{folder} cannot be read: {error.strerror}. Correct `path` in [knowledge.{name}]."
            if problem and problem != self._problems.get(name):
                log.error("%s", problem)
            waiting += await self._scan_collection(name, files, problem)
        return sorted(waiting, key=lambda each: each.changed_ns)

    async def _scan_collection(self, name: str, files: dict[str, _File], problem: str) -> list[_File]:
        is_first = name not in self._stored
        if is_first:
            self._stored[name] = await self._store.run(lambda tx: tx.documents.versions(name), durable=False)
        stored = self._stored[name]
        stale = [path for path, version in stored.items() if path not in files or files[path].version != version]
        for path in stale:
            await self._remove(name, path)
        waiting = [file for path, file in files.items() if path not in stored]
        if is_first or stale or waiting or problem != self._problems.get(name):
            await self._store.run(lambda tx: tx.documents.note_scan(name, len(files), problem), durable=False)
        self._problems[name] = problem
        return waiting

    async def _remove(self, collection: str, path: str) -> None:
        while await self._store.run(lambda tx: tx.documents.remove(collection, path, PASSAGES_AT_ONCE), durable=False):
            pass
        self._stored[collection].pop(path, None)

    async def _save(self, file: _File, document: PreparedDocument) -> None:
        """Searches see the document only after the last step. One that was left half written is removed first."""
        if document.problem:
            log.warning("A file in [knowledge.%s] was not indexed: see `gatehouse knowledge status`", file.collection)
        run = partial(self._store.run, durable=False)
        await self._remove(file.collection, file.path)
        document_id = await run(
            lambda tx: tx.documents.begin(file.collection, file.path, document.title, document.problem)
        )
        for first in range(0, len(document.passages), PASSAGES_AT_ONCE):
            last = first + PASSAGES_AT_ONCE
            rows = await anyio.to_thread.run_sync(
                passage_rows, self._store.keys, file.collection, document, range(first, last)
            )
            await run(partial(_add_passages, document_id, rows))
        await run(lambda tx: tx.documents.finish(file.collection, document_id, file.version, document))
        self._stored[file.collection][file.path] = file.version


def _add_passages(document_id: int, rows: list[dict[str, object]], tx: Transaction) -> None:
    tx.documents.add_passages(document_id, rows)


def _drop_collection(collection: str, tx: Transaction) -> None:
    tx.documents.drop_collection(collection)


def _note_problem(collection: str, problem: str, tx: Transaction) -> None:
    tx.documents.note_scan(collection, None, problem)


def _list_files(collection: str, folder: Path, private: list[Path], model: str) -> dict[str, _File]:
    files = {}
    root = folder.resolve(strict=True)
    for location, details in _walk(root, {each.resolve() for each in private}):
        path = location.relative_to(root).as_posix().encode(errors="replace").decode()
        # The time of the last change of the inode, which a copy that keeps the old modification time moves too.
        version = f"{FORMAT} {model} {details.st_size} {details.st_ctime_ns}"
        files[path] = _File(collection, path, location, details.st_ctime_ns, version)
        if len(files) > MAX_FILES:
            raise OSError(0, f"it holds more than {MAX_FILES:,} files")
    return files


def _walk(folder: Path, private: set[Path]) -> Iterator[tuple[Path, os.stat_result]]:
    """Leaves out hidden files, the daemon's own, and symbolic links, which could lead to any file of the machine."""
    for location in sorted(folder.iterdir()):
        if location.name.startswith((".", "~$")) or location.name.lower() in _NOT_DOCUMENTS or location in private:
            continue
        try:
            details = location.lstat()
            if stat.S_ISDIR(details.st_mode):
                yield from _walk(location, private)
            elif stat.S_ISREG(details.st_mode):
                yield location, details
        except FileNotFoundError:
            continue
        except PermissionError:
            yield location, folder.stat()  # so that it is listed as unreadable
