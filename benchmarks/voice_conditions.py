"""Makes a clean clip sound as it would from a phone in the wild, for benchmarks/voice.py."""

import io
import wave

import numpy as np

from adapters.voice.decoding import decode
from adapters.voice.transcript import RATE


def quiet(sound, _):
    return sound * 0.03


def echoing(sound, chance):
    """A small room, whose echo dies away in a quarter of a second."""
    response = chance.normal(0, 0.05, RATE // 4) * np.logspace(0, -3, RATE // 4)
    response[0] = 1
    heard = np.convolve(sound, response)[: len(sound)]
    return heard * sound.std() / heard.std()


def telephone(sound, _):
    hertz = np.fft.rfftfreq(len(sound), 1 / RATE)
    return np.fft.irfft(np.fft.rfft(sound) * ((hertz > 300) & (hertz < 3400)), len(sound))


def noisy(sound, chance):
    """With hiss 10 dB below the speech."""
    return sound + chance.normal(0, sound.std() / 10**0.5, len(sound))


def faster(sound, _):
    return at_speed(sound, 1.17)


def slower(sound, _):
    return at_speed(sound, 0.85)


def at_speed(sound, speed):
    return np.interp(np.arange(0, len(sound) - 1, speed), np.arange(len(sound)), sound)


CONDITIONS = (quiet, echoing, telephone, noisy, faster, slower)


def in_each_condition(audio):
    """As WAV files."""
    chance = np.random.default_rng(1)
    sound = decode(audio, 10).astype(float)
    for condition in CONDITIONS:
        with wave.open(file := io.BytesIO(), "wb") as output:
            output.setparams((1, 2, RATE, 0, "NONE", ""))
            output.writeframes(condition(sound, chance).clip(-32768, 32767).astype("<i2").tobytes())
        yield file.getvalue()
