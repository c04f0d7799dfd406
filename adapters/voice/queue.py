"""Shares one speech model among everyone who sends voice notes."""

from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

import anyio

from adapters.locks import Locks
from adapters.on_demand import OnDemand
from adapters.threads import in_thread
from adapters.voice.transcript import NO_HINTS, AudioError, Hints, Transcript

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
        self._transcriber = OnDemand(load)
        self._waiting: Counter[str] = Counter()
        self._senders = Locks()
        self._in_memory = anyio.Semaphore(MAX_IN_MEMORY)
        self._model = anyio.Lock()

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
        with self._transcriber.in_use():
            yield await in_thread(self._transcriber.get)
