"""Audio bytes to text, all in memory."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from opencc import OpenCC

from adapters.voice.decoding import RATE, decode
from adapters.voice.pieces import Sound, pieces, quietest, speech_in
from adapters.voice.settings import VoiceSettings
from adapters.voice.transcript import AudioError, Transcript
from adapters.voice.whisper import FULL_WINDOW, Hearing, Whisper

SHORTEST_WINDOW = 15
MARGIN = 3
LOW_LOG_PROBABILITY = -0.8
SURE_OF_LANGUAGE = 0.8
SHORTEST_TO_HALVE = 10 * RATE
SHORTEST_REST = 3 * RATE // 2


class Transcriber:
    """Everything here blocks. Making one raises SetupError if the model cannot run as the settings ask."""

    def __init__(self, folder: Path, settings: VoiceSettings) -> None:
        self._settings = settings
        self._whisper = Whisper(folder, settings)
        self._script = OpenCC("t2s" if settings.chinese_script == "simplified" else "s2tw")

    def transcribe(self, audio: bytes) -> Transcript:
        """Raises AudioError."""
        return next(filter(None, self.steps(audio)))

    def steps(self, audio: bytes) -> Iterator[Transcript | None]:
        """The same work with a None between its pieces, where another note can have a turn."""
        if len(audio) > self._settings.max_bytes:
            raise AudioError(f"it is too large: the limit is {self._settings.max_megabytes} MB")
        samples = decode(audio, self._settings.max_minutes)
        language = self._settings.language
        heard: list[Hearing] = []
        for number, piece in enumerate(pieces(samples)):
            if number:
                yield None
            for hearing in self._hear(piece, language):
                heard.append(hearing)
                if hearing.language_probability >= SURE_OF_LANGUAGE:
                    language = hearing.language
        text = " ".join(filter(None, map(self._written, heard)))
        yield Transcript(text, heard[-1].language if text else "", round(len(samples) / RATE, 2))

    def _hear(self, sound: Sound, language: str | None) -> Iterator[Hearing]:
        if not len(speech := speech_in(sound)):
            return
        # Whisper was trained on 30 s windows. A shorter one costs far less, but is believed only when all is well.
        window = min(max(SHORTEST_WINDOW, len(speech) / RATE + MARGIN), FULL_WINDOW)
        hearing = self._whisper.hear(speech, language, window)
        doubtful = hearing.repeats or hearing.runaway or hearing.log_probability < LOW_LOG_PROBABILITY
        if doubtful and window < FULL_WINDOW:
            hearing = self._whisper.hear(speech, language, FULL_WINDOW)

        if hearing.runaway and len(speech) >= SHORTEST_TO_HALVE:
            # What follows a loop, or the last token there was room for, would be lost.
            for half in np.split(speech, [quietest(speech)]):
                yield from self._hear(half, language)
            return
        if hearing.runaway:
            hearing = self._whisper.hear(speech, hearing.language, FULL_WINDOW, penalty=1.3)
        if not hearing.silent:
            yield hearing
        if hearing.stopped_at and RATE <= hearing.stopped_at < len(speech) - SHORTEST_REST:
            yield from self._hear(speech[hearing.stopped_at :], hearing.language)

    def _written(self, hearing: Hearing) -> str:
        """Whisper mixes the two Chinese scripts, even within a sentence."""
        return str(self._script.convert(hearing.text)) if hearing.language in ("zh", "yue") else hearing.text
