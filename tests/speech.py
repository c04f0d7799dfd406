"""Test speech: espeak-ng speaks, and PyAV encodes it as a phone or a browser would."""

import io
import subprocess
import wave
from functools import cache

import av
import numpy as np

RATE = 22_050  # espeak-ng's

# name: container, codec, sample rate, layout, the container's options
FORMATS = {
    "ogg": ("ogg", "libopus", 48_000, "mono", {}),
    "m4a": ("ipod", "aac", 44_100, "mono", {}),
    "aac": ("adts", "aac", 44_100, "stereo", {}),
    "mp3": ("mp3", "libmp3lame", 44_100, "stereo", {}),
    "webm": ("webm", "libopus", 48_000, "mono", {}),
    "browser-webm": ("webm", "libopus", 48_000, "mono", {"live": "1"}),  # MediaRecorder: no duration, no index
    "browser-mp4": ("mp4", "aac", 48_000, "mono", {"movflags": "frag_keyframe+empty_moov"}),  # Safari's
    "caf": ("caf", "alac", 44_100, "mono", {}),
    "wav": ("wav", "pcm_s16le", 16_000, "mono", {}),
    "flac": ("flac", "flac", 48_000, "stereo", {}),
    "video-note": ("mp4", "aac", 48_000, "mono", {}),
}


def speak(text, format="ogg", voice="en-us"):
    """The bytes of a voice note that says `text`. Call `program("espeak-ng")` first."""
    return encode(spoken(text, voice), format)


@cache
def spoken(text, voice="en-us"):
    command = ["espeak-ng", "-v", voice, "-s", "140", "--stdout", "--stdin"]
    output = subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout
    with wave.open(io.BytesIO(output)) as sound:
        return np.frombuffer(sound.readframes(sound.getnframes()), np.int16)


def silence(seconds):
    return np.zeros(int(seconds * RATE), np.int16)


def hiss(seconds):
    return np.random.default_rng(0).normal(0, 1500, int(seconds * RATE)).astype(np.int16)


def encode(samples, format="ogg"):
    container, codec, rate, layout, options = FORMATS[format]
    file = io.BytesIO()
    with av.open(file, "w", container, container_options=options) as output:
        picture = output.add_stream("mpeg4", 1, width=64, height=64) if format == "video-note" else None
        sound = output.add_stream(codec, rate, layout=layout)
        if picture:
            output.mux(picture.encode(av.VideoFrame.from_ndarray(np.zeros((64, 64, 3), np.uint8))))
            output.mux(picture.encode(None))
        frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
        frame.sample_rate = RATE
        frame.pts = 0
        output.mux(sound.encode(frame))
        output.mux(sound.encode(None))
    return file.getvalue()
