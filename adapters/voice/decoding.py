"""Turns the bytes of a recording into samples, by its content and whatever its name or label says."""

import io
from collections.abc import Iterator
from itertools import groupby

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from adapters.voice.transcript import RATE, AudioError

Samples = NDArray[np.int16]

OPTIONS = {
    # FFmpeg also knows playlists, and would open the local files and URLs that one names.
    "format_whitelist": "aac,amr,caf,flac,matroska,mov,mp3,ogg,wav",
    # The decoders that may run while a file is probed: the picture of a video note is never decoded.
    "codec_whitelist": "aac,amrnb,amrwb,flac,mp3float,opus,vorbis",
}
LENGTH_IS_GUESSED = ("aac", "amr", "mp3", "wav")
UNREADABLE = "it is damaged, or not in a known audio format (Ogg, M4A, AAC, MP3, AMR, WebM, WAV, FLAC, MP4)"


def decode(audio: bytes, max_minutes: int) -> Samples:
    """The whole sound at once, for a recording that is known to be short."""
    return np.concatenate(list(stream(audio, max_minutes)))


def stream(audio: bytes, max_minutes: int) -> Iterator[Samples]:
    """The sound in mono at `RATE`, a fraction of a second at a time, so that hours of it take little memory."""
    is_empty = True
    try:
        with av.open(io.BytesIO(audio), "r", container_options=OPTIONS, metadata_errors="ignore") as container:
            if not container.streams.audio:
                raise AudioError("it has no sound track")
            if container.duration and container.format.name not in LENGTH_IS_GUESSED:
                _check_length(container.duration / av.time_base, max_minutes)
            for frame in _resampled(_within(max_minutes, _frames(container))):
                is_empty = False
                yield np.asarray(frame.to_ndarray()[0], np.int16)
    except (av.FFmpegError, OSError, ValueError):
        raise AudioError(UNREADABLE) from None
    if is_empty:
        raise AudioError(UNREADABLE)


def _resampled(frames: Iterator[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    # Joined recordings change their rate or channels midway, and a resampler takes only one kind.
    for _, alike in groupby(frames, _kind):
        resampler = av.AudioResampler("s16", "mono", RATE)
        for frame in alike:
            yield from resampler.resample(frame)
        yield from resampler.resample(None)


def _frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    track = container.streams.audio[0]
    if track.codec_context is None:
        raise AudioError(UNREADABLE)
    good = bad = 0
    for packet in container.demux(track):
        try:
            yield from track.decode(packet)
            good += 1
        except av.FFmpegError:
            if track.codec_context.name.startswith("amr"):
                # In a pause, AMR with DTX sends packets that FFmpeg cannot decode. Each stands for 20 ms.
                pause = av.AudioFrame.from_ndarray(np.zeros((1, track.rate // 50), np.float32), "fltp", "mono")
                pause.sample_rate = track.rate
                yield pause
            elif (bad := bad + 1) > good + 50:
                break
    if bad >= good and bad:
        raise AudioError(UNREADABLE)


def _within(max_minutes: int, frames: Iterator[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    """Counts what is decoded, because the length in a header may be missing, estimated or false."""
    seconds = 0.0
    for frame in frames:
        seconds += frame.samples / frame.sample_rate
        _check_length(seconds, max_minutes)
        yield frame


def _check_length(seconds: float, max_minutes: int) -> None:
    # Encoders pad, so a recording stopped at the limit is a little over it.
    if seconds > max_minutes * 60 + 1:
        unit = "minute" if max_minutes == 1 else "minutes"
        raise AudioError(f"it is longer than the limit of {max_minutes} {unit}")


def _kind(frame: av.AudioFrame) -> tuple[str, str, int]:
    return frame.format.name, frame.layout.name, frame.sample_rate
