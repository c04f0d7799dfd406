"""Compares the time to answer a text while another person's long voice note is transcribed with the time when idle.

    python -m benchmarks.voice_latency [--minutes 5] [--model base]

It runs the real daemon and real Whisper against the tests' fakes for Telegram and the model. It needs espeak-ng.
"""

import argparse
import itertools
import statistics
import tempfile
import time
from pathlib import Path

import anyio
import numpy as np

import tests.conftest  # noqa: F401 - keeps the real tokens of whoever runs this from the daemon
from tests import speech
from tests.gateway.world import World, table
from tests.platforms.platform import AMY, BEN, Upload

SPEECH = (
    "The delivery came on Tuesday, and two of the boxes were damaged. Please ask the supplier for new ones. "
    "After that, we should plan the meeting for next week, and decide who will write the report."
)
IDLE_TEXTS = 50
PAUSE_SECONDS = 0.2
NUMBERS = itertools.count()


def voice_note(seconds):
    samples = np.resize(speech.spoken(SPEECH), int(seconds * speech.RATE))
    return Upload("note.ogg", speech.encode(samples), "audio/ogg", voice=True)


async def text_latency(telegram):
    """From Amy's message being on the platform to its answer being there. The model answers at once."""
    await anyio.sleep(PAUSE_SECONDS)
    word = f"ping{next(NUMBERS)}x"
    started = time.monotonic()
    post = await telegram.reply(await telegram.say(AMY, f"Tell amy@example.com {word}"), word)
    return post.versions[0][0] - started


def summary(latencies):
    return statistics.median(latencies), statistics.quantiles(latencies, n=20, method="inclusive")[-1], max(latencies)


async def main(folder, minutes, model):
    short = voice_note(5)
    long = voice_note(minutes * 60)
    # Without history, a late text costs as much as an early one.
    config = table("voice", {"model": model}) + "[gates.rate]\nper_minute = 0\n[turns]\nhistory_characters = 0\n"
    async with World(folder) as world:
        telegram = await world.add("telegram")
        async with world.process(config):
            await telegram.reply(await telegram.say(BEN, "", upload=short), "Heard", seconds=600)  # loads Whisper
            await text_latency(telegram)
            idle = [await text_latency(telegram) for _ in range(IDLE_TEXTS)]
            busy = []
            started = time.monotonic()
            said = await telegram.say(BEN, "", upload=long)
            while len(telegram.texts(said)) < 2 or len(busy) < 2:
                busy.append(await text_latency(telegram))
            if not (answer := telegram.texts(said)[1]).startswith("Heard"):
                raise SystemExit(f"The note was not transcribed: {answer}")
            print(f"A {minutes:g}-minute note was answered after {time.monotonic() - started:.0f} s.")
            idle += [await text_latency(telegram) for _ in range(IDLE_TEXTS)]  # on both sides, in case the load drifts

    print(f"Text latency, over {len(idle)} texts when idle and {len(busy)} during the note:")
    for name, before, during in zip(("median", "p95", "worst"), summary(idle), summary(busy), strict=True):
        print(f"  {name:6} {before * 1000:4.0f} ms idle, {during * 1000:4.0f} ms during: {during / before:.2f} times")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=float, default=5, help="the length of the note")
    parser.add_argument("--model", default="small", help="the value of [voice] model")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        anyio.run(main, Path(scratch), arguments.minutes, arguments.model)
