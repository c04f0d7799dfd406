"""Shares one speech model among everyone who sends voice notes."""

import threading
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

import anyio

from adapters.locks import Locks
from adapters.threads import in_thread
from adapters.voice.transcript import NO_HINTS, AudioError, Hints, Transcript

if TYPE_CHECKING:
    from adapters.voice.transcriber import Transcriber

MAX_WAITING = 200
MAX_WAITING_PER_SENDER = 30
MAX_IN_MEMORY = 4
IDLE_SECONDS = 600


class VoiceQueue:
    """Each sender has one note in progress, and those notes take turns at the model, half a minute of sound at a time.

    The fairness is that of anyio's locks, which serve their waiters in order.
    """

    def __init__(self, load: Callable[[], "Transcriber"]) -> None:
        self._load = load
        self._loading = threading.Lock()
        self._transcriber: Transcriber | None = None
        self._waiting: Counter[str] = Counter()
        self._senders = Locks()
        self._in_memory = anyio.Semaphore(MAX_IN_MEMORY)
        self._model = anyio.Lock()
        self._users = 0
        self._used_at = 0.0

    async def transcribe(
        self, sender: str, fetch: Callable[[], Awaitable[bytes]], hints: Hints = NO_HINTS
    ) -> Transcript:
        """Raises AudioError, LongRecordingError, or whatever `fetch` or `load` does."""
        if self._waiting[sender] >= MAX_WAITING_PER_SENDER:
            raise AudioError(f"{MAX_WAITING_PER_SENDER} of your voice notes are already waiting, which is the limit")
        if self._waiting.total() >= MAX_WAITING:
            raise AudioError(f"{MAX_WAITING} voice notes are already waiting, which is the limit")
        self._waiting[sender] += 1
        try:
            async with self._senders[sender], self._in_memory:
                audio = await fetch()
                async with self.transcriber() as transcriber:
                    steps = transcriber.steps(audio, hints)
                    while True:
                        async with self._model:
                            if transcript := await in_thread(next, steps):
                                return transcript
        finally:
            self._waiting -= Counter([sender])

    @asynccontextmanager
    async def transcriber(self) -> AsyncIterator["Transcriber"]:
        """Loads the model if need be. A long recording uses it directly, beside the notes and not in their queue."""
        self._users += 1
        try:
            yield self._transcriber or await in_thread(self._loaded)
        finally:
            self._users -= 1
            self._used_at = anyio.current_time()

    async def unload_if_idle(self) -> None:
        if self._transcriber and not self._users and anyio.current_time() - self._used_at >= IDLE_SECONDS:
            last_reference = [self._transcriber]
            self._transcriber = None
            await in_thread(last_reference.clear)  # it waits for the model's threads to end

    def _loaded(self) -> "Transcriber":
        # A cancelled caller leaves its thread loading; the next waits for that instead of loading a second copy.
        with self._loading:
            self._transcriber = self._transcriber or self._load()
            return self._transcriber
