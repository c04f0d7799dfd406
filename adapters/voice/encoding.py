"""Turns samples into the audio files that chat apps play."""

import base64
import io
from collections.abc import Iterable
from typing import Literal, NamedTuple

import av
import numpy as np

from adapters.voice.decoding import Samples, decode
from adapters.voice.transcript import RATE

MAX_MINUTES = 30
WAVEFORM_POINTS = 256
_CODECS = {"mp3": "libmp3lame", "ogg": "libopus"}


class VoiceMessage(NamedTuple):
    ogg_opus: bytes
    seconds: float
    waveform: str
    """Base64 of a byte of loudness for each tenth of a second, or for each 256th of a longer sound."""


def encode(chunks: Iterable[Samples], container: Literal["mp3", "ogg"]) -> bytes:
    file = io.BytesIO()
    with av.open(file, "w", container) as output:
        track = output.add_stream(_CODECS[container], RATE, layout="mono", bit_rate=32_000)
        assert isinstance(track, av.AudioStream)
        position = 0
        for samples in chunks:
            frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
            frame.sample_rate = RATE
            frame.pts = position
            position += len(samples)
            output.mux(track.encode(frame))
        output.mux(track.encode(None))
    return file.getvalue()


def voice_message(audio: bytes) -> VoiceMessage:
    """What Discord needs to show a sound as a voice message. It computes, so call it from a worker thread."""
    samples = decode(audio, MAX_MINUTES)
    points = min(max(len(samples) * 10 // RATE, 1), WAVEFORM_POINTS)
    peaks = [np.abs(part.astype(np.int32)).max() for part in np.array_split(samples, points)]
    waveform = bytes(min(int(peak) // 128, 255) for peak in peaks)
    return VoiceMessage(encode([samples], "ogg"), round(len(samples) / RATE, 2), base64.b64encode(waveform).decode())
