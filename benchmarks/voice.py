"""Compares Gatehouse's transcription with stock faster-whisper on notes, and with its batched pipeline on a meeting.

    python -m benchmarks.voice CLIPS [--models base small] [--stock base] [--rough] [--long small] [--minutes 60]

CLIPS is a folder with audio files and a manifest.jsonl of {"file": ..., "text": ..., "language": ...}.
"""

import argparse
import io
import itertools
import json
import multiprocessing
import random
import re
import resource
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from faster_whisper import BatchedInferencePipeline, WhisperModel

from adapters.threads import model_threads
from adapters.voice.decoding import decode
from adapters.voice.encoding import encode
from adapters.voice.settings import VoiceSettings
from adapters.voice.transcriber import Transcriber
from adapters.voice.transcript import RATE
from benchmarks.voice_conditions import in_each_condition
from gateway.weights.whisper import whisper_folder

TITLES = {"mr": "mister", "mrs": "missus", "dr": "doctor"}


def read_clips(folder):
    rows = (folder / "manifest.jsonl").read_text("utf-8-sig").splitlines()
    clips = [json.loads(row) for row in rows if row.strip()]
    return [clip | {"audio": (folder / clip["file"]).read_bytes()} for clip in clips]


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


def stock_model(name):
    # On as many threads as ours: idle threads spin, which would be counted against it.
    return WhisperModel(str(whisper_folder(name)), device="cpu", cpu_threads=model_threads())


def error_rate(ours, stock, total):
    """With the difference from stock and two standard errors of it, clip by clip: less than that is noise."""
    differences = np.subtract(ours, stock)
    noise = 2 * differences.std() * np.sqrt(len(differences))
    comparison = f" ({100 * differences.sum() / total:+.1f} ± {100 * noise / total:.1f} points)"
    return f"{sum(ours) / total:.1%}{'' if ours is stock else comparison}"


def compare(models, stock_name, clips, forms_of):
    """`forms_of` gives the files to hear for a clip. Their errors count as one, since they are not independent."""
    stock = stock_model(stock_name)
    engines = {
        "stock": lambda audio: "".join(segment.text for segment in stock.transcribe(io.BytesIO(audio))[0]),
    }
    for model in models:
        ours = Transcriber(whisper_folder(model), VoiceSettings(device="cpu"))
        engines[f"Gatehouse {model}"] = lambda audio, ours=ours: ours.transcribe(audio).text
    cpu = Counter()
    wrong = defaultdict(list)
    total = Counter()
    files = 0
    for transcribe in engines.values():
        transcribe(clips[0]["audio"])
    for clip in clips:
        language = clip["language"]
        said = units(clip["text"], language)
        forms = list(forms_of(clip["audio"]))
        total[language] += len(said) * len(forms)
        files += len(forms)
        # Turn about, so that both meet the same load on the machine.
        for name, transcribe in engines.items():
            started = time.process_time()
            texts = [transcribe(each) for each in forms]
            cpu[name] += time.process_time() - started
            wrong[name, language].append(sum(edits(said, units(each, language)) for each in texts))
    for name in engines:
        errors = ", ".join(
            f"{language} {error_rate(wrong[name, language], wrong['stock', language], count)}"
            for language, count in total.items()
        )
        share = cpu[name] / cpu["stock"]
        print(f"{name:16} {cpu[name] / files:5.2f} CPU s a clip ({share:.0%} of stock {stock_name}); {errors}")


def long_note(clips, minutes):
    """The clips of the first language, end to end and over again, as one Ogg Opus note; and what it says.

    Each round has another order, or it would be cut at the same places and repeat the same mistakes.
    """
    chance = random.Random(1)
    language = clips[0]["language"]
    parts = [(decode(clip["audio"], minutes), clip["text"]) for clip in clips if clip["language"] == language]
    chunks = []
    said = []
    length = 0
    for samples, text in (each for _ in itertools.count() for each in chance.sample(parts, len(parts))):
        if (length := length + len(samples)) > minutes * 60 * RATE:
            break
        chunks.append(samples)
        said += units(text, language)
    return encode(chunks, "ogg"), said


def transcribe_long(engine, model, audio):
    """Run in a process of its own, so that the peak of memory is this engine's."""
    if engine == "Gatehouse":
        transcriber = Transcriber(whisper_folder(model), VoiceSettings(device="cpu"))
        started = time.process_time()
        transcriber.length(audio)
        text = " ".join(each.text for step in transcriber.batches(audio) for each in step.segments)
    else:
        pipeline = BatchedInferencePipeline(stock_model(model))
        started = time.process_time()
        text = "".join(each.text for each in pipeline.transcribe(io.BytesIO(audio))[0])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return text, time.process_time() - started, peak


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", type=Path)
    parser.add_argument("--models", nargs="*", default=["base", "small"], help="the models to compare with stock")
    parser.add_argument("--stock", default="base", help="stock faster-whisper's model for notes")
    parser.add_argument("--rough", action="store_true", help="hear each note in six poor conditions instead")
    parser.add_argument("--long", nargs="*", default=["small"], help="the models to give a meeting")
    parser.add_argument("--minutes", type=int, default=60, help="the meeting's length")
    parser.add_argument("--alone", action="store_true", help="leave out the batched pipeline")
    arguments = parser.parse_args()
    clips = read_clips(arguments.clips)

    # First, because a child's peak memory starts at its parent's.
    for model in arguments.long:
        audio, said = long_note(clips, arguments.minutes)
        for engine in ["Gatehouse"] if arguments.alone else ["Gatehouse", "batched stock"]:
            with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn"), max_tasks_per_child=1) as fresh:
                fresh.submit(whisper_folder, model).result()
                text, cpu, peak = fresh.submit(transcribe_long, engine, model, audio).result()
            errors = edits(said, units(text, clips[0]["language"])) / len(said)
            print(f"{engine:14} {model:6} {cpu:.0f} CPU s, peak {peak / 1e6:.0f} MB, errors {errors:.1%}", flush=True)
    if arguments.models:
        compare(
            arguments.models, arguments.stock, clips, in_each_condition if arguments.rough else lambda audio: [audio]
        )


if __name__ == "__main__":
    main()
