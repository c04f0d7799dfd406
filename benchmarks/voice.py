"""Compares Gatehouse's transcription with stock faster-whisper on the same weights, and measures a 20-minute note.

    python benchmarks/voice.py CLIPS [--models tiny base small] [--long base]

CLIPS is a folder with audio files and a manifest.jsonl of {"file": ..., "text": ..., "language": ...}.
"""

import argparse
import io
import itertools
import json
import multiprocessing
import re
import resource
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import av
import numpy as np
from faster_whisper import WhisperModel

from adapters.threads import model_threads
from adapters.voice.decoding import decode
from adapters.voice.settings import VoiceSettings
from adapters.voice.transcriber import Transcriber
from adapters.voice.transcript import RATE
from gateway.weights.whisper import whisper_folder

TITLES = {"mr": "mister", "mrs": "missus", "dr": "doctor"}


def units(text, language):
    """What errors are counted in: characters for Chinese, else words. Case and punctuation do not count."""
    plain = re.sub(r"[\W_]+", " ", text.lower().replace("'", "").replace("’", ""))
    return list(plain.replace(" ", "")) if language == "zh" else [TITLES.get(word, word) for word in plain.split()]


def edits(said, heard):
    heard = np.array(heard, dtype=str)
    steps = np.arange(len(heard) + 1)
    costs = steps
    for unit in said:
        without_insertions = np.r_[costs[0] + 1, np.minimum(costs[1:] + 1, costs[:-1] + (heard != unit))]
        costs = np.minimum.accumulate(without_insertions - steps) + steps
    return int(costs[-1])


def compare(model, clips):
    folder = whisper_folder(model)
    ours = Transcriber(folder, VoiceSettings(device="cpu"))
    # On as many threads as ours: idle threads spin, which would be counted against it.
    stock = WhisperModel(str(folder), device="cpu", cpu_threads=model_threads())
    engines = {
        "stock": lambda audio: "".join(segment.text for segment in stock.transcribe(io.BytesIO(audio))[0]),
        "Gatehouse": lambda audio: ours.transcribe(audio).text,
    }
    cpu = Counter()
    wrong = Counter()
    total = Counter()
    for transcribe in engines.values():
        transcribe(clips[0]["audio"])
    for clip in clips:
        language = clip["language"]
        said = units(clip["text"], language)
        total[language] += len(said)
        # Turn about, so that both meet the same load on the machine.
        for name, transcribe in engines.items():
            started = time.process_time()
            text = transcribe(clip["audio"])
            cpu[name] += time.process_time() - started
            wrong[name, language] += edits(said, units(text, language))
    for name in engines:
        errors = ", ".join(f"{language} {wrong[name, language] / count:.1%}" for language, count in total.items())
        share = cpu[name] / cpu["stock"]
        print(f"{model:6} {name:10} {cpu[name] / len(clips):5.2f} CPU s a clip ({share:.0%} of stock); errors {errors}")


def long_note(clips, minutes=20):
    """The clips of the first language, end to end and over again, as one Ogg Opus note; and what it says."""
    language = clips[0]["language"]
    parts = [(decode(clip["audio"], minutes), clip["text"]) for clip in clips if clip["language"] == language]
    file = io.BytesIO()
    said = []
    length = 0
    with av.open(file, "w", "ogg") as output:
        stream = output.add_stream("libopus", RATE, layout="mono", bit_rate=32_000)
        for samples, text in itertools.cycle(parts):
            if length + len(samples) > minutes * 60 * RATE:
                break
            frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
            frame.sample_rate = RATE
            frame.pts = length
            output.mux(stream.encode(frame))
            length += len(samples)
            said += units(text, language)
        output.mux(stream.encode(None))
    return file.getvalue(), said


def transcribe_alone(folder, audio):
    transcriber = Transcriber(folder, VoiceSettings(device="cpu"))
    started = time.process_time()
    transcript = transcriber.transcribe(audio)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return transcript, time.process_time() - started, peak


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", type=Path)
    parser.add_argument("--models", nargs="*", default=["base"], help="the models to compare with stock")
    parser.add_argument("--long", nargs="*", default=["base"], help="the models to give a 20-minute note")
    arguments = parser.parse_args()
    rows = (arguments.clips / "manifest.jsonl").read_text("utf-8-sig").splitlines()
    clips = [json.loads(row) for row in rows if row.strip()]
    for clip in clips:
        clip["audio"] = (arguments.clips / clip["file"]).read_bytes()

    # First, because a child's peak memory starts at its parent's.
    for model in arguments.long:
        audio, said = long_note(clips)
        with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn"), max_tasks_per_child=1) as exclusive:
            folder = exclusive.submit(whisper_folder, model).result()
            transcript, cpu, peak = exclusive.submit(transcribe_alone, folder, audio).result()
        errors = edits(said, units(transcript.text, clips[0]["language"])) / len(said)
        print(
            f"{model:6} {transcript.seconds:.0f} s note: {cpu:.0f} CPU s, peak {peak / 1e6:.0f} MB, errors {errors:.1%}"
        )
    for model in arguments.models:
        compare(model, clips)


if __name__ == "__main__":
    main()
