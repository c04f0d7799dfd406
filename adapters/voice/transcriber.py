"""Audio bytes to text, all in memory."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from opencc import OpenCC

from adapters.on_demand import return_free_memory
from adapters.threads import start_thread
from adapters.voice.decoding import Samples, stream
from adapters.voice.encoding import encode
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
from adapters.voice.whisper import (
    BEAMS,
    FULL_WINDOW,
    Expected,
    Recognition,
    Span,
    Whisper,
    spare_model_workers,
    window_for,
)

LONGEST_NOTE = 10 * 60 * RATE
SHORTEST_IN_BATCH = 8 * RATE
LONGEST_IN_BATCH = 16 * RATE
"""Between these a second of speech costs the encoder least. A shorter piece is padded, and a longer one costs up to
twice as much for each second."""
PIECES_AT_ONCE = 4
"""Of a long recording, over all workers. Each takes some 80 MB with the small model."""
PIECES_A_STEP = 3 * PIECES_AT_ONCE
TIMESTAMP_SLACK = RATE // 2
SHORTEST_TO_HALVE = 10 * RATE
SHORTEST_REST = 3 * RATE // 2
MAX_NAMES = 12
_TRADITIONAL = {"hant", "tw", "hk", "mo"}
_SIMPLIFIED = {"hans", "cn", "sg"}


class Effort(NamedTuple):
    """How much CPU a piece gets."""

    beams: int
    low_log_probability: float
    """Below this, the piece is heard again with the full window and more beams."""


FOR_NOTES = Effort(beams=2, low_log_probability=-0.8)
FOR_MEETINGS = Effort(beams=1, low_log_probability=-1)
FOR_NOTES_ON_A_NARROW_MODEL = FOR_NOTES._replace(beams=5)
"""tiny and base are less sure of each word, so fewer beams than Whisper's usual five cost them one in a hundred."""
WIDTH_OF_BASE = 512


class Transcriber:
    """Owns the speech model. Its methods compute for seconds, so call them from a worker thread.

    The constructor raises SetupError if the model cannot run as the settings ask. The methods raise AudioError.
    """

    def __init__(self, folder: Path, settings: VoiceSettings) -> None:
        self._settings = settings
        self._whisper = Whisper(folder, settings)
        self._for_notes = FOR_NOTES if self._whisper.width() > WIDTH_OF_BASE else FOR_NOTES_ON_A_NARROW_MODEL
        self._scripts = {"simplified": OpenCC("t2s"), "traditional": OpenCC("s2tw")}
        return_free_memory()  # of the weights as they were before they were made int8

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
            expected = self._expected(hints, segments[-1].language if segments else "")
            segments += self._written(self._recognize(piece, expected, self._for_notes), hints)
        yield _transcript(segments, length)

    def compacted(self, audio: bytes) -> bytes:
        """The sound alone, at 14 MB an hour, to keep in memory while a large file or a video is transcribed."""
        return encode(self._stream(audio), "ogg")

    def length(self, audio: bytes) -> int:
        """In samples. It decodes everything, so a recording past the limits is refused before hours are spent on it."""
        return sum(map(len, self._stream(audio)))

    def batches(self, audio: bytes, hints: Hints = NO_HINTS, start: int = 0) -> Iterator[Progress]:
        """Transcribes a long recording from the sample `start` on, a few minutes at a time, on the idle cores."""
        waiting = pieces(self._stream(audio), start, LONGEST_IN_BATCH, SHORTEST_IN_BATCH)
        language = ""
        while taken := list(islice(waiting, PIECES_A_STEP)):
            expected = replace(self._expected(hints, language), usual=language)
            segments = self._written(self._recognize_many(taken, expected), hints)
            language = segments[-1].language if segments else language
            yield Progress(tuple(segments), int(taken[-1].positions[-1]) + 1)

    def _stream(self, audio: bytes) -> Iterator[Samples]:
        if len(audio) > self._settings.max_bytes:
            raise AudioError(f"it is too large: the limit is {self._settings.max_megabytes} MB")
        return stream(audio, self._settings.max_minutes)

    def _expected(self, hints: Hints, last_language: str) -> Expected:
        settings = self._settings
        return Expected(
            language=settings.language or (settings.languages[0] if len(settings.languages) == 1 else None),
            likely=(base_language(hints.language), last_language),
            words=(*settings.vocabulary, *hints.names[:MAX_NAMES]),
        )

    def _written(self, segments: Iterable[Segment], hints: Hints) -> list[Segment]:
        # Whisper mixes the two Chinese scripts, even within a sentence.
        script = self._scripts[_script_of(hints.language) or self._settings.chinese_script]
        return [
            replace(each, text=str(script.convert(each.text))) if each.language in ("zh", "yue") else each
            for each in segments
            if each.text
        ]

    def _recognize(self, piece: Piece, expected: Expected, effort: Effort) -> list[Segment]:
        speech = speech_in(piece)
        return self._recognize_batch([speech], expected, effort)[0] if len(speech) else []

    def _recognize_many(self, taken: Sequence[Piece], expected: Expected) -> list[Segment]:
        # A batch takes as many steps as its longest piece, so pieces of like length go together.
        speeches = sorted(filter(len, map(speech_in, taken)), key=len)
        workers = spare_model_workers()
        size = PIECES_AT_ONCE // workers
        heard: list[list[Segment]] = []
        for first in range(0, len(speeches), PIECES_AT_ONCE):
            at_once = speeches[first : first + PIECES_AT_ONCE]
            threads = [
                start_thread(self._recognize_batch, at_once[row : row + size], expected, FOR_MEETINGS)
                for row in range(0, len(at_once), size)
            ]
            heard += [segments for thread in threads for segments in thread.result()]
        in_order = sorted(zip(speeches, heard, strict=True), key=lambda each: each[0].seconds_at(0))
        return [each for _, segments in in_order for each in segments]

    def _recognize_batch(self, speeches: Sequence[Piece], expected: Expected, effort: Effort) -> list[list[Segment]]:
        """The segments of each piece."""
        # Whisper was trained on 30 s windows. A shorter one costs far less, but is trusted only with a clean result.
        windows = [window_for(len(each)) for each in speeches]
        results = self._whisper.hear([each.sound for each in speeches], expected, windows, beams=effort.beams)
        if len(speeches) > 1:
            return_free_memory()
        heard = []
        for speech, window, result in zip(speeches, windows, results, strict=True):
            if window < FULL_WINDOW and _is_doubtful(result, len(speech), effort):
                [result] = self._whisper.hear([speech.sound], expected, [FULL_WINDOW], beams=max(BEAMS, effort.beams))
            heard.append(list(self._repaired(speech, result, expected, effort)))
        return heard

    def _repaired(self, speech: Piece, result: Recognition, expected: Expected, effort: Effort) -> Iterator[Segment]:
        """Hears again whatever one pass cannot have heard properly."""
        # What follows a loop, or the last token there was room for, would be lost.
        must_halve = result.runaway and len(speech) >= SHORTEST_TO_HALVE
        if cut := result.switches_at or (quietest(speech.sound) if must_halve else 0):
            yield from self._recognize(speech[:cut], expected, effort)
            yield from self._recognize(speech[cut:], expected, effort)
            return
        settled = replace(expected, language=result.language)
        if result.runaway:
            [result] = self._whisper.hear([speech.sound], settled, [FULL_WINDOW], penalty=1.3)
        if not result.silent:
            for span in result.spans or [Span(0, len(speech), result.text)]:
                yield Segment(speech.seconds_at(span.start), speech.seconds_at(span.end), span.text, result.language)
        if result.stopped_at and RATE <= result.stopped_at < len(speech) - SHORTEST_REST:
            yield from self._recognize(speech[result.stopped_at :], settled, effort)


def _is_doubtful(result: Recognition, samples: int, effort: Effort) -> bool:
    # A repeat that is timed within the speech is the speaker's own. Whisper's come after the speech has ended.
    ends_in_time = result.stopped_at is not None and result.stopped_at <= samples + TIMESTAMP_SLACK
    return (
        result.runaway or result.log_probability < effort.low_log_probability or (result.repeats and not ends_in_time)
    )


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
