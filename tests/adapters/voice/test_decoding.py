from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.voice.decoding import decode
from adapters.voice.transcript import RATE, AudioError
from tests import speech

TONE = (np.sin(np.arange(2 * speech.RATE) * 2 * np.pi * 440 / speech.RATE) * 8000).astype(np.int16)
RECORDINGS = {name: speech.encode(TONE, name) for name in speech.FORMATS}
# PyAV has no AMR encoder. Two sentences of espeak-ng's, 3 s apart and 7.9 s in all, through `sox -t amr-nb -C 7`.
AMR_WITH_DTX = Path(__file__).with_name("pauses.amr").read_bytes()


@pytest.mark.parametrize("name", RECORDINGS)
def test_every_format_keeps_its_length_and_pitch(name):
    samples = decode(RECORDINGS[name], max_minutes=1)

    assert len(samples) / RATE == pytest.approx(2, abs=0.1)
    assert np.abs(np.fft.rfft(samples)).argmax() * RATE / len(samples) == pytest.approx(440, abs=2)


def test_amr_keeps_the_pauses_that_it_does_not_transmit():
    samples = decode(AMR_WITH_DTX, max_minutes=1)

    assert len(samples) / RATE == pytest.approx(7.9, abs=0.05)
    assert np.abs(samples[-RATE:]).max() > 1000


def test_the_rate_and_channels_may_change_midway(monkeypatch):
    monkeypatch.setitem(speech.FORMATS, "narrow", ("adts", "aac", 16_000, "mono", {}))

    samples = decode(RECORDINGS["aac"] + speech.encode(TONE, "narrow"), max_minutes=1)

    assert len(samples) / RATE == pytest.approx(4, abs=0.3)


@pytest.mark.parametrize("name", ["browser-webm", "mp3", "wav"])
def test_a_recording_that_breaks_off_gives_what_there_is(name):
    audio = RECORDINGS[name]

    assert 1 < len(decode(audio[: len(audio) * 3 // 4], max_minutes=1)) / RATE < 1.9


def test_the_limit_holds_when_the_header_claims_less():
    audio = bytearray(speech.encode(speech.silence(63), "flac"))
    audio[22:26] = (48_000).to_bytes(4)  # STREAMINFO's count of samples: one second

    with pytest.raises(AudioError, match=r"longer than the limit of 1 minute$"):
        decode(bytes(audio), max_minutes=1)


def test_a_stated_length_past_the_limit_is_refused_without_decoding():
    audio = bytearray(RECORDINGS["flac"])
    audio[22:26] = (48_000 * 3600).to_bytes(4)

    with pytest.raises(AudioError, match="longer than the limit of 20 minutes"):
        decode(bytes(audio), max_minutes=20)


def test_a_recording_of_just_the_limit_is_taken():
    assert len(decode(speech.encode(speech.silence(60), "aac"), max_minutes=1)) >= 60 * RATE


@pytest.mark.parametrize(
    "audio", [b"", b"hello" * 100, b"OggS" + bytes(200), RECORDINGS["m4a"][:500], RECORDINGS["wav"][:44]], ids=len
)
def test_what_is_not_audio_is_refused_plainly(audio):
    with pytest.raises(AudioError, match="damaged, or not in a known audio format"):
        decode(audio, max_minutes=1)


def test_a_playlist_cannot_read_a_local_file(tmp_path, monkeypatch):
    (tmp_path / "private.wav").write_bytes(RECORDINGS["wav"])
    monkeypatch.chdir(tmp_path)

    with pytest.raises(AudioError):
        decode(b"ffconcat version 1.0\nfile private.wav\n", max_minutes=1)


@given(
    audio=st.sampled_from([*RECORDINGS, "amr"]).map(lambda name: RECORDINGS.get(name, AMR_WITH_DTX)),
    damage=st.lists(st.tuples(st.integers(0, 3000), st.integers(0, 255)), min_size=1, max_size=20),
)
def test_damage_gives_sound_or_an_audio_error(audio, damage):
    damaged = bytearray(audio)
    for position, byte in damage:
        damaged[position % len(damaged)] = byte

    try:
        samples = decode(bytes(damaged), max_minutes=1)
    except AudioError:
        return
    assert 0 < len(samples) <= 62 * RATE
