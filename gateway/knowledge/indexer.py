"""Keeps the index in step with the folders of `[knowledge.*]`."""

import logging
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import anyio
from filelock import AsyncFileLock

from adapters.threads import in_thread
from gateway.common.repeating import every
from gateway.domain.documents import PreparedDocument
from gateway.knowledge.child import ChildPreparer
from gateway.knowledge.folders import File, Folder
from gateway.runtime.encrypted_words import detector_settings
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, Transaction
from gateway.store.documents import passage_rows
from gateway.weights.cache import WeightsError
from gateway.weights.embeddings import embeddings_folder

SCAN_SECONDS = 10
PASSAGES_AT_ONCE = 25
"""Written or deleted in one transaction, for which every message waits."""
FORMAT = 1
"""Raise it when passages are cut or searched differently, and every document is indexed again."""
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Job:
    collection: str
    file: File
    version: str
    """Changes when the file must be indexed again."""

    @property
    def failed_version(self) -> str:
        """For a file that could not be read: touching it is enough to have it tried again."""
        return f"{self.version} {self.file.changed_ns}"


class Indexer:
    """One daemon of a cluster runs it. The others search what it has stored."""

    def __init__(self, store: Store, live: LiveConfig, *, in_background: bool = True) -> None:
        self._in_background = in_background
        self._store = store
        self._live = live
        self._configured: set[str] | None = None
        self._folders: dict[str, Folder] = defaultdict(partial(Folder, store.keys))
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

    async def _index_all(self, waiting: list[_Job]) -> None:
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

        redact = await in_thread(detector_settings, config)
        preparer = ChildPreparer(redact, str(model), in_background=self._in_background)
        async with preparer, anyio.create_task_group() as tasks:
            tasks.start_soon(keep_scanning)
            while waiting:
                job = waiting.pop()
                # A scan lists a file again while it is being indexed.
                if job.file.path not in self._stored[job.collection]:
                    await self._index(job, preparer)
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

    async def _scan(self) -> list[_Job]:
        """Takes what has gone or changed out of the index, and returns what is to be indexed, the newest last."""
        config = self._live.config
        folders = {name: config.folder / each.path.expanduser() for name, each in config.knowledge.items()}
        # A restricted collection within another one's folder must not be found through that one.
        excluded = [folder for name, folder in folders.items() if config.knowledge[name].is_restricted]
        excluded += [config.data_folder, *filter(None, [config.file])]
        waiting = []
        for name, folder in folders.items():
            try:
                files = await anyio.to_thread.run_sync(self._folders[name].files, folder, excluded)
                problem = ""
            except OSError as error:
                files = {}
                problem = f"{folder} cannot be read: {error.strerror}. Correct `path` in [knowledge.{name}]."
            if problem and problem != self._problems.get(name):
                log.error("%s", problem)
            made_by = f"{FORMAT} {config.search.model}"
            jobs = {path: _Job(name, file, f"{made_by} {file.content}") for path, file in files.items()}
            waiting += await self._scan_collection(name, jobs, problem)
        return sorted(waiting, key=lambda each: each.file.changed_ns)

    async def _scan_collection(self, name: str, files: dict[str, _Job], problem: str) -> list[_Job]:
        is_first = name not in self._stored
        if is_first:
            self._stored[name] = await self._store.run(lambda tx: tx.documents.versions(name), durable=False)
        stored = self._stored[name]
        stale = [
            path
            for path, version in stored.items()
            if path not in files or version not in (files[path].version, files[path].failed_version)
        ]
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

    async def _index(self, job: _Job, preparer: ChildPreparer) -> None:
        file = job.file
        if file.problem:
            document = PreparedDocument(problem=file.problem)
        else:
            document = await preparer.prepare(file.path, Path(file.location))
        if document.problem:
            log.warning("A file in [knowledge.%s] was not indexed: see `gatehouse knowledge status`", job.collection)
        await self._save(job.collection, file.path, job.failed_version if document.problem else job.version, document)

    async def _save(self, collection: str, path: str, version: str, document: PreparedDocument) -> None:
        """Searches see the document only after the last step. One that was left half written is removed first."""
        run = partial(self._store.run, durable=False)
        await self._remove(collection, path)
        document_id = await run(lambda tx: tx.documents.begin(collection, path, document.title, document.problem))
        for first in range(0, len(document.passages), PASSAGES_AT_ONCE):
            positions = range(first, first + PASSAGES_AT_ONCE)
            rows = await anyio.to_thread.run_sync(passage_rows, self._store.keys, collection, document, positions)
            await run(partial(_add_passages, document_id, rows))
        await run(lambda tx: tx.documents.finish(collection, document_id, version, document))
        self._stored[collection][path] = version


def _add_passages(document_id: int, rows: list[dict[str, object]], tx: Transaction) -> None:
    tx.documents.add_passages(document_id, rows)


def _drop_collection(collection: str, tx: Transaction) -> None:
    tx.documents.drop_collection(collection)


def _note_problem(collection: str, problem: str, tx: Transaction) -> None:
    tx.documents.note_scan(collection, None, problem)
