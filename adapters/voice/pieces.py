"""Cuts a recording into pieces that Whisper can read at once, and finds the speech in each."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from faster_whisper.vad import VadOptions, get_speech_timestamps
from numpy.typing import NDArray

from adapters.voice.decoding import Samples
from adapters.voice.transcript import RATE

# ONNX Runtime, which runs the speech detector, reports to its maker unless this is set before it first loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

Sound = NDArray[np.float32]

LONGEST = 27 * RATE
STEP = RATE // 100
PAUSE_STEPS = 30
SHORTEST_PHRASE = 3 * RATE // 2
SPEECH_THRESHOLD = 0.25
"""The detector's usual 0.5 cuts whole sentences out of thin, telephone-like speech. Hiss and hum stay below this."""


@dataclass(frozen=True)
class Piece:
    """Some sound, and where in the recording each sample of it was: silences may have been taken out."""

    sound: Sound
    positions: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.sound)

    def __getitem__(self, part: slice | NDArray[np.int64]) -> "Piece":
        return Piece(self.sound[part], self.positions[part])

    def seconds_at(self, sample: int) -> float:
        return round(float(self.positions[min(sample, len(self) - 1)]) / RATE, 2)


def pieces(chunks: Iterable[Samples], start: int = 0, longest: int = LONGEST, shortest: int = 0) -> Iterator[Piece]:
    """From the sample `start` on. Each cut falls in a pause, so that no word is split."""
    waiting = bytearray()
    skipped = 0
    for chunk in chunks:
        skip = min(start - skipped, len(chunk))
        skipped += skip
        waiting += chunk[skip:].tobytes()
        while len(waiting) > 2 * longest:
            sound = _sound(waiting[: 2 * longest])
            cut = quietest(sound, shortest)
            yield Piece(sound[:cut], np.arange(start, start + cut))
            del waiting[: 2 * cut]
            start += cut
            skipped += cut
    if waiting:
        yield Piece(_sound(waiting), np.arange(start, start + len(waiting) // 2))


def _sound(samples: bytearray) -> Sound:
    return np.frombuffer(samples, np.int16).astype(np.float32) / np.float32(2**15)


def quietest(sound: Sound, earliest: int = 0) -> int:
    """The middle of the quietest 0.3 s, away from both ends so that neither side is left with a scrap."""
    energy = np.square(sound[: len(sound) // STEP * STEP]).reshape(-1, STEP).sum(axis=1)
    first = max(len(energy) * 2 // 5, earliest // STEP)
    last = len(energy) * 9 // 10
    window_energy = np.convolve(energy[first:last], np.ones(PAUSE_STEPS), "valid")
    return (first + int(window_energy.argmin()) + PAUSE_STEPS // 2) * STEP


def speech_in(piece: Piece) -> Piece:
    """The piece without its long silences, for which Whisper would invent words."""
    found = get_speech_timestamps(piece.sound, VadOptions(threshold=SPEECH_THRESHOLD))
    spans = [np.arange(span["start"], span["end"]) for span in found]
    return piece[np.concatenate([np.arange(0), *spans])]


def phrase_starts(sound: Sound) -> list[int]:
    """The samples at which a speaker may have changed language: pauses with a few words on either side."""
    starts = [0]
    if len(sound) >= 2 * SHORTEST_PHRASE:
        spans = get_speech_timestamps(sound, VadOptions(min_silence_duration_ms=200, speech_pad_ms=0))
        for before, after in pairwise(spans):
            pause = (before["end"] + after["start"]) // 2
            if min(pause - starts[-1], len(sound) - pause) >= SHORTEST_PHRASE:
                starts.append(pause)
    return starts
