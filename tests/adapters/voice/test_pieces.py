import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adapters.voice.pieces import Piece, pieces, speech_in
from adapters.voice.transcript import RATE


@settings(max_examples=25)
@given(st.lists(st.integers(RATE // 2, 9 * RATE), min_size=1, max_size=20))
def test_cuts_lose_nothing_and_fall_in_pauses(phrases):
    samples = np.concatenate([np.r_[np.full(length, 8000), np.zeros(RATE // 2)] for length in phrases]).astype(np.int16)

    chunks = np.array_split(samples, 7)
    cut = [piece.sound for piece in pieces(chunks)]
    *_, last = pieces(chunks)
    [resumed] = pieces(chunks, start=last.positions[0])

    assert np.array_equal(np.concatenate(cut) * 2**15, samples)
    assert np.array_equal(resumed.sound, last.sound)
    assert np.array_equal(resumed.positions, np.arange(len(samples) - len(last), len(samples)))
    assert all(len(piece) <= 30 * RATE for piece in cut)
    assert not any(piece[: RATE // 10].any() for piece in cut[1:])


@pytest.mark.parametrize(("probabilities", "seconds"), [([0.02, 0.16, 0.31, 0.47], 8), ([0.04, 0.2], 0)])
def test_what_the_detector_is_unsure_of_is_kept_and_hiss_is_not(monkeypatch, probabilities, seconds):
    """The figures are the detector's for a voice on a telephone, which no synthetic voice imitates, and for hiss."""
    monkeypatch.setattr("faster_whisper.vad.get_vad_model", lambda: lambda x: np.resize(probabilities, len(x) // 512))
    piece = Piece(np.zeros(8 * RATE, np.float32), np.arange(8 * RATE))

    assert len(speech_in(piece)) == seconds * RATE


def test_the_speech_detector_runs_with_its_telemetry_off():
    script = (
        "import os, sys, adapters.voice.pieces;print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    )
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}

    assert subprocess.check_output([sys.executable, "-c", script], env=environment).split() == [b"1", b"False"]
