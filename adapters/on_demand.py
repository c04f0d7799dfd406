"""Local models, which are loaded at their first use and give their memory back after some idle minutes."""

import ctypes
import gc
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar
from weakref import WeakSet

IDLE_SECONDS = 600
Model = TypeVar("Model")

_loaded: "WeakSet[OnDemand[Any]]" = WeakSet()
# Guards `_loaded` and each one's count of users. It is never held for long, so the event loop may take it.
_state = threading.Lock()


class OnDemand(Generic[Model]):
    """Owns a model that `unload_idle` may drop. Threads may share it. Ask for the model at each use, and keep none."""

    def __init__(self, load: Callable[[], Model]) -> None:
        self._load = load
        self._loading = threading.Lock()
        self._model: Model | None = None
        self._users = 0
        self._used_at = 0.0

    def get(self) -> Model:
        """Loads the model if need be, so call it from a worker thread. After a failure, the next call tries again."""
        with self.in_use(), self._loading:
            if self._model is None:
                self._model = self._load()
                with _state:
                    _loaded.add(self)
            return self._model

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Keeps the model from counting as idle during work that may take minutes. It loads nothing."""
        with _state:
            self._users += 1
        try:
            yield
        finally:
            with _state:
                self._users -= 1
                self._used_at = time.monotonic()

    def _is_idle(self) -> bool:
        return not self._users and time.monotonic() - self._used_at >= IDLE_SECONDS

    def _give_up(self) -> Model | None:
        """Returns the model, so that it is freed after the lock is released."""
        model = self._model
        self._model = None
        _loaded.remove(self)
        return model


def unload_idle() -> None:
    """Call it from a worker thread: freeing a model waits for its threads to end."""
    with _state:
        idle = [each._give_up() for each in list(_loaded) if each._is_idle()]
    if idle:
        idle.clear()
        gc.collect()
    return_free_memory()  # also what a burst of messages has used and freed


def return_free_memory() -> None:
    """glibc keeps what has been freed in the middle of its heaps until it is asked to hand that to the system."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
