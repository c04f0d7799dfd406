"""An empty database for each run of a case."""

import shutil
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from adapters.threads import in_thread
from gateway.store.database import FILE_NAME, Store


class Scratch(ExitStack):
    """Lends out stores and reuses them: migrating a new one and compiling its queries would be most of a short run."""

    def __init__(self) -> None:
        """Migrates a database, so call it from a worker thread."""
        super().__init__()
        self._empty = Path(self.enter_context(TemporaryDirectory(prefix="gatehouse-eval-")), "empty")
        self._idle: list[Store] = []
        with Store(self._empty):
            pass

    @asynccontextmanager
    async def store(self) -> AsyncIterator[Store]:
        store = self._idle.pop() if self._idle else self.enter_context(await in_thread(self._new))
        yield store
        await in_thread(self._clear, store)
        self._idle.append(store)

    def _new(self) -> Store:
        return Store(Path(shutil.copytree(self._empty, mkdtemp(dir=self._empty.parent), dirs_exist_ok=True)))

    def _clear(self, store: Store) -> None:
        store.backend.close()
        for file in store.path.parent.glob(f"{FILE_NAME}*"):  # with its journal
            file.unlink()
        shutil.copy(self._empty / FILE_NAME, store.path)
        store.events.take()
