"""Shares one speech model among everyone who sends voice notes."""

import threading
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from typing import TYPE_CHECKING

import anyio

from adapters.locks import Locks
from adapters.threads import in_thread
from adapters.voice.transcript import AudioError, Transcript

if TYPE_CHECKING:
    from adapters.voice.transcriber import Transcriber

MAX_WAITING = 200
MAX_WAITING_PER_SENDER = 30
MAX_IN_MEMORY = 4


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

    async def transcribe(self, sender: str, fetch: Callable[[], Awaitable[bytes]]) -> Transcript:
        """Raises AudioError, or whatever `fetch` or `load` does."""
        if self._waiting[sender] >= MAX_WAITING_PER_SENDER:
            raise AudioError(f"{MAX_WAITING_PER_SENDER} of your voice notes are already waiting, which is the limit")
        if self._waiting.total() >= MAX_WAITING:
            raise AudioError(f"{MAX_WAITING} voice notes are already waiting, which is the limit")
        self._waiting[sender] += 1
        try:
            async with self._senders[sender], self._in_memory:
                steps = self._steps(await fetch())
                while True:
                    async with self._model:
                        if transcript := await in_thread(next, steps):
                            return transcript
        finally:
            self._waiting -= Counter([sender])

    def _steps(self, audio: bytes) -> Iterator[Transcript | None]:
        # A cancelled caller leaves its thread loading; the next waits for that instead of loading a second copy.
        with self._loading:
            self._transcriber = self._transcriber or self._load()
        yield from self._transcriber.steps(audio)
