import re
from dataclasses import replace
from pathlib import Path

import ctranslate2
import numpy as np
import pytest

from adapters.adapter import SetupError
from adapters.voice.settings import VoiceSettings
from adapters.voice.transcriber import Transcriber
from adapters.voice.transcript import RATE, AudioError, Hints, LongRecordingError
from adapters.voice.whisper import Recognition, Whisper
from gateway.weights.whisper import whisper_folder
from tests.speech import encode, hiss, silence, speak, spoken

REQUEST = "Please send the report to the team before Friday."
FINE = Recognition("fine", "en", -0.2, silent=False, repeats=False, runaway=False)


@pytest.fixture(scope="module", autouse=True)
def _espeak(program):
    program("espeak-ng")


def transcriber(**settings):
    return Transcriber(whisper_folder("tiny"), VoiceSettings(**settings))


@pytest.fixture(scope="module")
def tiny():
    return transcriber()


def test_a_voice_note_gives_its_words_language_and_length(tiny):
    transcript = tiny.transcribe(speak(REQUEST))

    assert "report to the team before friday" in transcript.text.lower()
    assert transcript.language == "en"
    assert transcript.seconds == pytest.approx(len(spoken(REQUEST)) / 22_050, abs=0.05)


@pytest.mark.parametrize(("sound", "seconds"), [(silence, 6), (hiss, 6), (silence, 0.2)])
def test_c14_silence_and_hiss_give_no_words(tiny, sound, seconds):
    transcript = tiny.transcribe(encode(sound(seconds)))

    assert transcript.text == ""
    assert transcript.seconds == pytest.approx(seconds, abs=0.05)


@pytest.mark.parametrize("container", ["m4a", "video-note"])
def test_c15_aac_in_mp4_is_heard_as_audio_or_as_video(tiny, container):
    text = tiny.transcribe(speak("water the plants on Monday", container)).text

    assert re.search(r"the plants? on monday", text.lower())


def test_amr_is_heard_on_both_sides_of_a_pause(tiny):
    text = tiny.transcribe(Path(__file__).with_name("pauses.amr").read_bytes()).text

    assert re.search(r"report.*thank you", text.lower())


def test_a_long_note_keeps_every_sentence_in_order(tiny):
    days = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
    jobs = ["send the report", "clean the kitchen", "call the doctor", "open the window", "read the letter"]
    sentences = [
        f"Please remember to {jobs[number % 5]} on {day} morning, if you have the time."
        for number, day in enumerate(days)
    ]
    audio = encode(np.concatenate([spoken(sentence) for sentence in sentences]), "wav")

    *pauses, transcript = tiny.steps(audio)

    assert pauses
    assert re.findall("|".join(days), transcript.text) == days


def test_a_vocabulary_gets_a_name_spelled_right(tiny):
    audio = speak("Please ask Kathryn to call me.")

    assert "Kathryn" not in tiny.transcribe(audio).text
    assert "Kathryn" in transcriber(vocabulary=["Kathryn", "Grafana"]).transcribe(audio).text
    assert "Kathryn" in tiny.transcribe(audio, Hints(names=("Kathryn", "Ben"))).text


def test_a_language_that_is_set_is_not_detected():
    assert transcriber(language="de").transcribe(speak("Thank you.")).language == "de"


def test_detection_keeps_to_the_teams_languages():
    assert transcriber(languages=["de", "fr-CA"]).transcribe(speak("Thank you.")).language in ("de", "fr")


def test_a_note_in_two_languages_keeps_both():
    sound = np.concatenate([spoken(REQUEST), silence(0.5), spoken("Por favor, llama al médico por la mañana.", "es")])
    settings = VoiceSettings(languages=["en", "es"])

    text = Transcriber(whisper_folder(settings.model), settings).transcribe(encode(sound)).text.lower()

    assert re.search("before friday.*por favor", text)


def test_a_long_recording_has_times_and_goes_on_from_any_step(tiny, monkeypatch):
    monkeypatch.setattr("adapters.voice.transcriber.LONGEST_NOTE", 30 * RATE)
    monkeypatch.setattr("adapters.voice.transcriber.PIECES_A_STEP", 4)
    monkeypatch.setattr("adapters.voice.transcriber.spare_model_workers", lambda: 1)
    starts = {"Monday": 5, "Friday": 35, "Sunday": 65}
    sound = silence(75)
    for day, second in starts.items():
        sentence = spoken(f"Please send the report on {day} morning.")
        sound[second * 22_050 : second * 22_050 + len(sentence)] = sentence
    audio = encode(sound, "wav")

    with pytest.raises(LongRecordingError):
        next(tiny.steps(audio))
    first = next(tiny.batches(audio))
    rest = list(tiny.batches(audio, start=first.position))

    segments = [each for step in (first, *rest) for each in step.segments]
    assert [re.search(r"\w+day", each.text)[0] for each in segments] == list(starts)
    assert [each.start for each in segments] == pytest.approx(list(starts.values()), abs=1)
    assert rest[-1].position == tiny.length(audio)


def test_a_compacted_recording_keeps_its_words_and_its_length(tiny):
    audio = speak(REQUEST, "wav")

    compacted = tiny.compacted(audio)

    assert len(compacted) < len(audio) / 5
    assert tiny.length(compacted) == pytest.approx(tiny.length(audio), abs=RATE // 50)
    assert "report to the team before friday" in tiny.transcribe(compacted).text.lower()


def test_pieces_that_are_heard_by_length_on_two_workers_come_back_in_their_order(tiny, monkeypatch):
    def hear(self, sounds, *_, **__):
        return [replace(FINE, text=str(round(len(sound) / RATE))) for sound in sounds]

    monkeypatch.setattr(Whisper, "hear", hear)
    monkeypatch.setattr("adapters.voice.transcriber.spare_model_workers", lambda: 2)
    monkeypatch.setattr("adapters.voice.transcriber.speech_in", lambda piece: piece)
    lengths = [14, 9, 13, 10, 11, 12]
    audio = encode(np.concatenate([part for each in lengths for part in (hiss(each - 0.3), silence(0.3))]), "wav")

    [step] = tiny.batches(audio)

    assert [int(each.text) for each in step.segments] == lengths


def test_a_file_past_the_byte_limit_is_refused_unread():
    with pytest.raises(AudioError, match="too large: the limit is 1 MB"):
        transcriber(max_megabytes=1).transcribe(bytes(1_000_001))


def test_a_gpu_that_does_not_work_is_passed_over_unless_it_was_asked_for(monkeypatch):
    if ctranslate2.get_cuda_device_count():
        pytest.skip("this machine has a GPU")
    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)

    assert "report" in transcriber(device="auto").transcribe(speak(REQUEST)).text
    with pytest.raises(SetupError, match='device = "cpu"'):
        transcriber(device="cuda")


def test_a_folder_with_a_broken_model_is_named(tmp_path):
    for name in ("model.bin", "tokenizer.json"):
        (tmp_path / name).write_text("{}")

    with pytest.raises(SetupError, match="holds no usable Whisper model"):
        Transcriber(tmp_path, VoiceSettings())


@pytest.fixture
def script(monkeypatch):
    """Whisper's failures cannot be had to order, so these tests say what each pass hears. Returns the passes made."""

    def follow(*hearings):
        passes = []

        def hear(self, sounds, expected, windows, **_):
            passes.extend((len(sound) / RATE, window) for sound, window in zip(sounds, windows, strict=True))
            return hearings[len(passes) - len(sounds) : len(passes)]

        monkeypatch.setattr(Whisper, "hear", hear)
        return passes

    return follow


def test_a_clear_note_takes_one_short_pass(tiny, script):
    passes = script(FINE)

    assert tiny.transcribe(speak(REQUEST)).text == "fine"
    assert [window for _, window in passes] == [10]


@pytest.mark.parametrize("doubt", [{"repeats": True}, {"runaway": True}, {"log_probability": -1.5}])
def test_a_doubtful_pass_is_done_again_with_the_full_window(tiny, script, doubt):
    passes = script(replace(FINE, text="wrong", **doubt), FINE)

    assert tiny.transcribe(speak(REQUEST)).text == "fine"
    assert [window for _, window in passes] == [10, 30]


def test_a_repeat_that_is_timed_within_the_speech_is_the_speakers_own(tiny, script):
    passes = script(replace(FINE, repeats=True, stopped_at=3 * RATE))
    tiny.transcribe(speak(REQUEST))
    assert len(passes) == 1

    passes = script(replace(FINE, repeats=True, stopped_at=6 * RATE), FINE)
    tiny.transcribe(speak(REQUEST))
    assert len(passes) == 2


def test_a_piece_that_still_runs_away_is_heard_in_halves(tiny, script):
    stuck = replace(FINE, text="la la la", runaway=True)
    passes = script(stuck, stuck, replace(FINE, text="one"), replace(FINE, text="two"))

    assert tiny.transcribe(speak(REQUEST * 4)).text == "one two"
    assert passes[2][0] + passes[3][0] == pytest.approx(passes[0][0], abs=0.5)


def test_speech_after_an_early_stop_is_heard_too(tiny, script):
    passes = script(replace(FINE, text="one", stopped_at=4 * RATE), replace(FINE, text="two"))

    assert tiny.transcribe(speak(REQUEST * 4)).text == "one two"
    assert passes[1][0] == pytest.approx(passes[0][0] - 4, abs=0.5)


@pytest.mark.parametrize(
    ("wanted", "sender", "language", "written"),
    [
        ("simplified", "", "zh", "请把报告发给我"),
        ("simplified", "zh-TW", "zh", "請把報告發給我"),
        ("traditional", "zh-Hans-HK", "zh", "请把报告发给我"),
        ("traditional", "zh", "zh", "請把報告發給我"),
        ("simplified", "", "ja", "請把报告发給我"),
    ],
)
def test_chinese_alone_is_put_in_one_script(script, wanted, sender, language, written):
    script(replace(FINE, text="請把报告发給我", language=language))

    assert transcriber(chinese_script=wanted).transcribe(speak(REQUEST), Hints(sender)).text == written
