"""Indexing without its child process, which takes seconds to load the model again."""

from contextlib import AbstractAsyncContextManager

from adapters.threads import in_thread
from gateway.knowledge import indexer


class _InThread(AbstractAsyncContextManager):
    def __init__(self, redact, model, in_background):
        self._settings = (redact, model)

    async def prepare(self, path, location):
        return await in_thread(self._prepare, path, location)

    def _prepare(self, path, location):
        from gateway.knowledge.preparing import Preparer

        return Preparer(*self._settings).prepare(path, location)

    async def __aexit__(self, *_):
        pass


def index_in_process(monkeypatch):
    monkeypatch.setattr(indexer, "ChildPreparer", _InThread)
