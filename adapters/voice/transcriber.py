"""Audio bytes to text, all in memory."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from opencc import OpenCC

from adapters.voice.decoding import RATE, decode
from adapters.voice.pieces import Sound, pieces, quietest, speech_in
from adapters.voice.settings import VoiceSettings
from adapters.voice.transcript import AudioError, Transcript
from adapters.voice.whisper import FULL_WINDOW, Recognition, Whisper

SHORTEST_WINDOW = 15
MARGIN = 3
LOW_LOG_PROBABILITY = -0.8
SURE_OF_LANGUAGE = 0.8
SHORTEST_TO_HALVE = 10 * RATE
SHORTEST_REST = 3 * RATE // 2


class Transcriber:
    """Owns the speech model. Its methods compute for seconds, so call them from a worker thread.

    The constructor raises SetupError if the model cannot run as the settings ask.
    """

    def __init__(self, folder: Path, settings: VoiceSettings) -> None:
        self._settings = settings
        self._whisper = Whisper(folder, settings)
        self._script = OpenCC("t2s" if settings.chinese_script == "simplified" else "s2tw")

    def transcribe(self, audio: bytes) -> Transcript:
        """Raises AudioError."""
        return next(filter(None, self.steps(audio)))

    def steps(self, audio: bytes) -> Iterator[Transcript | None]:
        """Like `transcribe`, but yields None between pieces, so that the caller can let another note use the model."""
        if len(audio) > self._settings.max_bytes:
            raise AudioError(f"it is too large: the limit is {self._settings.max_megabytes} MB")
        samples = decode(audio, self._settings.max_minutes)
        language = self._settings.language
        results: list[Recognition] = []
        for number, piece in enumerate(pieces(samples)):
            if number:
                yield None
            for result in self._recognize(piece, language):
                results.append(result)
                if result.language_probability >= SURE_OF_LANGUAGE:
                    language = result.language
        text = " ".join(filter(None, map(self._written, results)))
        yield Transcript(text, results[-1].language if text else "", round(len(samples) / RATE, 2))

    def _recognize(self, sound: Sound, language: str | None) -> Iterator[Recognition]:
        if not len(speech := speech_in(sound)):
            return
        # Whisper was trained on 30 s windows. A shorter one costs far less, but is trusted only with a clean result.
        window = min(max(SHORTEST_WINDOW, len(speech) / RATE + MARGIN), FULL_WINDOW)
        result = self._whisper.hear(speech, language, window)
        doubtful = result.repeats or result.runaway or result.log_probability < LOW_LOG_PROBABILITY
        if doubtful and window < FULL_WINDOW:
            result = self._whisper.hear(speech, language, FULL_WINDOW)

        if result.runaway and len(speech) >= SHORTEST_TO_HALVE:
            # What follows a loop, or the last token there was room for, would be lost.
            for half in np.split(speech, [quietest(speech)]):
                yield from self._recognize(half, language)
            return
        if result.runaway:
            result = self._whisper.hear(speech, result.language, FULL_WINDOW, penalty=1.3)
        if not result.silent:
            yield result
        if result.stopped_at and RATE <= result.stopped_at < len(speech) - SHORTEST_REST:
            yield from self._recognize(speech[result.stopped_at :], result.language)

    def _written(self, result: Recognition) -> str:
        """Whisper mixes the two Chinese scripts, even within a sentence."""
        return str(self._script.convert(result.text)) if result.language in ("zh", "yue") else result.text
