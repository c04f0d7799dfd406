"""Audio bytes to text, all in memory."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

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
            speech = speech_in(piece)
            if len(speech) and not (hearing := self._hear(speech, language)).silent and hearing.text:
                heard.append(hearing)
                if hearing.language_probability >= SURE_OF_LANGUAGE:
                    language = hearing.language
        text = " ".join(
            self._script.convert(each.text) if each.language in ("zh", "yue") else each.text for each in heard
        )
        yield Transcript(text, heard[-1].language if heard else "", round(len(samples) / RATE, 2))

    def _hear(self, speech: Sound, language: str | None) -> Hearing:
        """Whisper was trained on 30 s windows. A shorter one costs far less, but is believed only when all is well."""
        window = min(max(SHORTEST_WINDOW, len(speech) / RATE + MARGIN), FULL_WINDOW)
        hearing = self._whisper.hear(speech, language, window)
        doubtful = hearing.repeats or hearing.runaway or hearing.log_probability < LOW_LOG_PROBABILITY
        if doubtful and window < FULL_WINDOW:
            hearing = self._whisper.hear(speech, language, FULL_WINDOW)
        if not hearing.runaway:
            return hearing
        if len(speech) < 10 * RATE:
            return self._whisper.hear(speech, hearing.language, FULL_WINDOW, penalty=1.3)
        # What follows a loop, or the last token there was room for, would be lost.
        cut = quietest(speech)
        halves = (self._hear(half, hearing.language) for half in (speech[:cut], speech[cut:]))
        return replace(hearing, text=" ".join(half.text for half in halves if not half.silent), silent=False)
