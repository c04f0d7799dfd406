"""Where a piece is cut for a change of language. What Whisper detects is scripted, since accents cannot be ordered."""

import numpy as np
import pytest

from adapters.voice.settings import VoiceSettings
from adapters.voice.transcript import RATE
from adapters.voice.whisper import Expected, Whisper
from gateway.weights.whisper import whisper_folder

ENGLISH = {"en": 0.9, "de": 0.05, "la": 0.05}
GERMAN = {"en": 0.05, "de": 0.9, "la": 0.05}
UNCLEAR = {"en": 0.3, "de": 0.3, "la": 0.4}


@pytest.fixture(scope="module")
def whisper():
    return Whisper(whisper_folder("tiny"), VoiceSettings())


@pytest.mark.parametrize(
    ("phrases", "asked_again", "second"),
    [
        ([ENGLISH, UNCLEAR, ENGLISH], [], None),
        ([ENGLISH, ENGLISH, GERMAN], [GERMAN], 4),
        ([GERMAN, ENGLISH, ENGLISH], [GERMAN], 2),
        ([ENGLISH, GERMAN, ENGLISH], [ENGLISH], None),
        ([ENGLISH, GERMAN, ENGLISH], [UNCLEAR], None),
        ([UNCLEAR, UNCLEAR, UNCLEAR], [ENGLISH], None),
    ],
)
def test_a_piece_is_cut_only_at_a_phrase_that_sounds_foreign_by_itself_too(
    whisper, monkeypatch, phrases, asked_again, second
):
    answers = [*phrases, *asked_again]
    monkeypatch.setattr("adapters.voice.whisper.phrase_starts", lambda sound: [0, 2 * RATE, 4 * RATE])
    monkeypatch.setattr(whisper, "_detect", lambda frames: answers.pop(0))

    [result] = whisper.hear([np.zeros(6 * RATE, np.float32)], Expected(), [7], beams=1)

    assert (result.language, result.switches_at, answers) == ("en", second and second * RATE, [])


@pytest.mark.parametrize(("usual", "second"), [("", 4), ("en", None)])
def test_in_a_meeting_a_phrase_must_sound_more_foreign(whisper, monkeypatch, usual, second):
    answers = [ENGLISH, ENGLISH, {"en": 0.12, "de": 0.5, "la": 0.38}, GERMAN]
    monkeypatch.setattr("adapters.voice.whisper.phrase_starts", lambda sound: [0, 2 * RATE, 4 * RATE])
    monkeypatch.setattr(whisper, "_detect", lambda frames: answers.pop(0))

    [result] = whisper.hear([np.zeros(6 * RATE, np.float32)], Expected(usual=usual), [7], beams=1)

    assert result.switches_at == (second and second * RATE)
