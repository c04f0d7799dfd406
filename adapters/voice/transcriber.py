"""Audio bytes to text, all in memory."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from opencc import OpenCC

from adapters.threads import start_thread
from adapters.voice.decoding import Samples, stream
from adapters.voice.pieces import Piece, pieces, quietest, speech_in
from adapters.voice.settings import VoiceSettings, base_language
from adapters.voice.transcript import (
    NO_HINTS,
    RATE,
    AudioError,
    Hints,
    LongRecordingError,
    Progress,
    Segment,
    Transcript,
)
from adapters.voice.whisper import FULL_WINDOW, Expected, Recognition, Span, Whisper, spare_model_workers

LONGEST_NOTE = 10 * 60 * RATE
BATCH = 2
"""Each piece of a batch takes some 200 MB with the small model."""
SHORTEST_WINDOW = 10
MARGIN = 3
LOW_LOG_PROBABILITY = -0.8
SHORTEST_TO_HALVE = 10 * RATE
SHORTEST_REST = 3 * RATE // 2
MAX_NAMES = 12
_TRADITIONAL = {"hant", "tw", "hk", "mo"}
_SIMPLIFIED = {"hans", "cn", "sg"}


class Transcriber:
    """Owns the speech model. Its methods compute for seconds, so call them from a worker thread.

    The constructor raises SetupError if the model cannot run as the settings ask. The methods raise AudioError.
    """

    def __init__(self, folder: Path, settings: VoiceSettings) -> None:
        self._settings = settings
        self._whisper = Whisper(folder, settings)
        self._scripts = {"simplified": OpenCC("t2s"), "traditional": OpenCC("s2tw")}

    def transcribe(self, audio: bytes, hints: Hints = NO_HINTS) -> Transcript:
        """A recording of any length, in one call."""
        try:
            return next(filter(None, self.steps(audio, hints)))
        except LongRecordingError:
            length = self.length(audio)
            return _transcript([each for step in self.batches(audio, hints) for each in step.segments], length)

    def steps(self, audio: bytes, hints: Hints = NO_HINTS) -> Iterator[Transcript | None]:
        """Transcribes a note, and yields None between pieces so that the caller can let another use the model.

        Raises LongRecordingError, before any piece is heard, if it is no note but a meeting.
        """
        chunks: list[Samples] = []
        length = 0
        for chunk in self._stream(audio):
            chunks.append(chunk)
            length += len(chunk)
            if length > LONGEST_NOTE:
                raise LongRecordingError
        segments: list[Segment] = []
        for number, piece in enumerate(pieces(chunks)):
            if number:
                yield None
            segments += self._hear_batch([piece], hints, segments[-1].language if segments else "")
        yield _transcript(segments, length)

    def length(self, audio: bytes) -> int:
        """In samples. It decodes everything, so a recording past the limits is refused before hours are spent on it."""
        return sum(map(len, self._stream(audio)))

    def batches(self, audio: bytes, hints: Hints = NO_HINTS, start: int = 0) -> Iterator[Progress]:
        """Transcribes a long recording from the sample `start` on, a few minutes at a time, on the idle cores."""
        waiting = pieces(self._stream(audio), start)
        language = ""
        while taken := list(islice(waiting, BATCH * spare_model_workers())):
            threads = [
                start_thread(self._hear_batch, taken[first : first + BATCH], hints, language)
                for first in range(0, len(taken), BATCH)
            ]
            segments = tuple(each for thread in threads for each in thread.result())
            language = segments[-1].language if segments else language
            yield Progress(segments, int(taken[-1].positions[-1]) + 1)

    def _stream(self, audio: bytes) -> Iterator[Samples]:
        if len(audio) > self._settings.max_bytes:
            raise AudioError(f"it is too large: the limit is {self._settings.max_megabytes} MB")
        return stream(audio, self._settings.max_minutes)

    def _hear_batch(self, batch: Sequence[Piece], hints: Hints, last_language: str) -> list[Segment]:
        settings = self._settings
        expected = Expected(
            language=settings.language or (settings.languages[0] if len(settings.languages) == 1 else None),
            likely=(base_language(hints.language), last_language),
            words=(*settings.vocabulary, *hints.names[:MAX_NAMES]),
        )
        # Whisper mixes the two Chinese scripts, even within a sentence.
        script = self._scripts[_script_of(hints.language) or settings.chinese_script]
        return [
            replace(each, text=str(script.convert(each.text))) if each.language in ("zh", "yue") else each
            for each in self._recognize(batch, expected)
            if each.text
        ]

    def _recognize(self, batch: Sequence[Piece], expected: Expected) -> Iterator[Segment]:
        if not (speeches := [speech for piece in batch if len(speech := speech_in(piece))]):
            return
        # Whisper was trained on 30 s windows. A shorter one costs far less, but is trusted only with a clean result.
        window = min(max(SHORTEST_WINDOW, max(map(len, speeches)) / RATE + MARGIN), FULL_WINDOW)
        results = self._whisper.hear([each.sound for each in speeches], expected, window)
        for speech, result in zip(speeches, results, strict=True):
            doubtful = result.repeats or result.runaway or result.log_probability < LOW_LOG_PROBABILITY
            if doubtful and window < FULL_WINDOW and not result.switches_at:
                [result] = self._whisper.hear([speech.sound], expected, FULL_WINDOW)
            yield from self._repaired(speech, result, expected)

    def _repaired(self, speech: Piece, result: Recognition, expected: Expected) -> Iterator[Segment]:
        """Hears again whatever one pass cannot have heard properly."""
        # What follows a loop, or the last token there was room for, would be lost.
        must_halve = result.runaway and len(speech) >= SHORTEST_TO_HALVE
        if cut := result.switches_at or (quietest(speech.sound) if must_halve else 0):
            yield from self._recognize([speech[:cut]], expected)
            yield from self._recognize([speech[cut:]], expected)
            return
        settled = replace(expected, language=result.language)
        if result.runaway:
            [result] = self._whisper.hear([speech.sound], settled, FULL_WINDOW, penalty=1.3)
        if not result.silent:
            for span in result.spans or [Span(0, len(speech), result.text)]:
                yield Segment(speech.seconds_at(span.start), speech.seconds_at(span.end), span.text, result.language)
        if result.stopped_at and RATE <= result.stopped_at < len(speech) - SHORTEST_REST:
            yield from self._recognize([speech[result.stopped_at :]], settled)


def _transcript(segments: Sequence[Segment], length: int) -> Transcript:
    seconds: Counter[str] = Counter()
    for each in segments:
        seconds[each.language] += round(each.end - each.start)
    language = seconds.most_common(1)[0][0] if segments else ""
    return Transcript(" ".join(each.text for each in segments), language, round(length / RATE, 2))


def _script_of(tag: str) -> str:
    language, *subtags = tag.lower().replace("_", "-").split("-")
    for subtag in subtags if language in ("zh", "yue") else ():
        if subtag in _TRADITIONAL | _SIMPLIFIED:
            return "traditional" if subtag in _TRADITIONAL else "simplified"
    return ""
