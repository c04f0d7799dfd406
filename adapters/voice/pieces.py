"""Cuts a recording into pieces that Whisper can read at once, and finds the speech in each."""

import os
from collections.abc import Iterator

import numpy as np
from faster_whisper.vad import get_speech_timestamps
from numpy.typing import NDArray

from adapters.voice.decoding import RATE, Samples

# ONNX Runtime, which runs the speech detector, reports to its maker unless this is set before it first loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

Sound = NDArray[np.float32]

LONGEST = 27 * RATE
STEP = RATE // 100
PAUSE_STEPS = 30


def pieces(samples: Samples) -> Iterator[Sound]:
    """Each cut falls in a pause, so that no word is split."""
    while len(samples):
        sound = samples[:LONGEST].astype(np.float32) / np.float32(2**15)
        cut = quietest(sound) if len(samples) > LONGEST else len(sound)
        yield sound[:cut]
        samples = samples[cut:]


def quietest(sound: Sound) -> int:
    """The middle of the quietest 0.3 s, away from both ends so that neither side is left with a scrap."""
    energy = np.square(sound[: len(sound) // STEP * STEP]).reshape(-1, STEP).sum(axis=1)
    first = len(energy) * 2 // 5
    last = len(energy) * 9 // 10
    window_energy = np.convolve(energy[first:last], np.ones(PAUSE_STEPS), "valid")
    return (first + int(window_energy.argmin()) + PAUSE_STEPS // 2) * STEP


def speech_in(sound: Sound) -> Sound:
    """The sound without its long silences, for which Whisper would invent words."""
    return np.concatenate([sound[:0], *(sound[span["start"] : span["end"]] for span in get_speech_timestamps(sound))])
