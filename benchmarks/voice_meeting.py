"""Sends the real daemon a long recording, kills it halfway, and reports its memory and whether the work went on.

    python -m benchmarks.voice_meeting CLIPS [--minutes 60] [--model small] [--video MEGABYTES]

CLIPS is as for benchmarks/voice.py. Slack and the agent's model are the tests' fakes. It needs Linux. The status
is 1 if the daemon and its children took 1.5 GB, if it began again after the kill, or if a text or a note had to wait.
"""

import argparse
import io
import re
import sys
import tempfile
import time
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import anyio
import av
import numpy as np
import psutil

import tests.conftest  # noqa: F401 - keeps the real tokens of whoever runs this from the daemon
from adapters.voice.settings import VoiceSettings
from benchmarks.processes import cpu_seconds, megabytes
from benchmarks.voice import edits, long_note, read_clips, units
from tests.gateway.world import World, table
from tests.platforms.loopback import until
from tests.platforms.model import Call
from tests.platforms.platform import AMY, Upload
from tests.platforms.uploads import first_file

MAX_BYTES = 1.5e9
PATIENCE = 4 * 3600


@dataclass
class Usage:
    peak_bytes: float = 0
    cpu_seconds: float = 0


@asynccontextmanager
async def watched(world, config):
    """A daemon that gets SIGKILL at the end."""

    def sample():
        with suppress(psutil.Error):
            children = sum(each.memory_info().rss for each in psutil.Process(process.pid).children(recursive=True))
            # The kernel's own high-water mark, so that no peak of the daemon's falls between two samples.
            usage.peak_bytes = max(usage.peak_bytes, megabytes(process.pid, peak=True) * 2**20 + children)

    async def watch():
        while True:
            sample()
            await anyio.sleep(0.5)

    usage = Usage()
    async with world.process(config) as process, anyio.create_task_group() as tasks:
        tasks.start_soon(watch)
        yield usage
        sample()
        usage.cpu_seconds = cpu_seconds(process.pid)
        tasks.cancel_scope.cancel()


def minutes_shown(slack):
    """Each figure that the progress message has had, in order."""
    texts = (text for post in slack.posts for _, text in post.versions)
    return [int(found[1]) for text in texts if (found := re.search(r"(\d+) of \d+ minutes", text))]


async def seconds_to_answer(slack, text, upload=None):
    started = time.monotonic()
    said = await slack.say(AMY, text, upload=upload)
    await slack.reply(said, f"Heard: {text}", PATIENCE)
    return time.monotonic() - started


def filmed(audio, megabytes):
    """The sound in an MP4 with a blank picture, filled up to that size with a box that players skip."""
    file = io.BytesIO()
    with av.open(io.BytesIO(audio)) as source, av.open(file, "w", "mp4") as output:
        sound = output.add_stream_from_template(source.streams.audio[0])
        picture = output.add_stream("libx264", 1, width=64, height=64)
        second = 0
        for packet in filter(lambda each: each.size, source.demux()):
            if packet.pts * packet.time_base >= second:
                output.mux(picture.encode(av.VideoFrame.from_ndarray(np.zeros((96, 64), np.uint8), "yuv420p")))
                second += 1
            packet.stream = sound
            output.mux(packet)
        output.mux(picture.encode(None))
    filling = max(megabytes * 10**6 - len(file.getvalue()), 8)
    return file.getvalue() + filling.to_bytes(4) + b"free" + bytes(filling - 8)


async def main(folder, clips, minutes, model, video_megabytes):
    audio, said = long_note(clips, minutes)
    meeting = Upload("meeting.ogg", audio, "audio/ogg", voice=True)
    if video_megabytes:
        meeting = Upload("meeting.mp4", filmed(audio, video_megabytes), "video/mp4")
    print(f"{meeting.name} has {len(meeting.content) / 1e6:.0f} MB.", flush=True)
    note = Upload("note.ogg", clips[0]["audio"], "audio/ogg", voice=True)
    config = table("voice", {"model": model})
    async with World(folder) as world:
        slack = await world.add("slack")
        async with watched(world, config) as first:
            asked = await slack.say(AMY, "The transcript, please.", upload=meeting)
            await until(lambda: minutes_shown(slack) or world.model.requests, PATIENCE)
            if not minutes_shown(slack):
                sys.exit(f"It was not transcribed: {slack.texts(asked)[0]}")
            text_seconds = await seconds_to_answer(slack, "A text.")
            note_seconds = await seconds_to_answer(slack, "A note.", note)
            had_to_wait = world.model.saw("The transcript, please.")
            print(f"Meanwhile, a text was answered in {text_seconds:.1f} s and a note in {note_seconds:.1f} s.")
            await until(lambda: minutes_shown(slack)[-1] >= minutes // 2, PATIENCE)
        before = minutes_shown(slack)
        print(f"Killed at minute {before[-1]}, after {first.cpu_seconds:.0f} CPU s.", flush=True)

        world.model.will_answer(Call("send_transcript"), "Here it is.")
        async with watched(world, config) as second:
            transcript = (await first_file(slack, asked, PATIENCE)).content.decode()
        resumed_at = minutes_shown(slack)[len(before)]

    heard = units(re.sub(r"^\[.*?\]", "", transcript, flags=re.MULTILINE), clips[0]["language"])
    peak = max(first.peak_bytes, second.peak_bytes)
    print(f"The next progress was minute {resumed_at}, and the rest took {second.cpu_seconds:.0f} CPU s.")
    print(f"Peak memory: {first.peak_bytes / 1e6:.0f} MB before the kill, {second.peak_bytes / 1e6:.0f} MB after it.")
    print(f"The file has {len(heard)} words for {len(said)} said, with {edits(said, heard) / len(said):.1%} errors.")
    return peak < MAX_BYTES and resumed_at >= before[-1] and not had_to_wait


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", type=Path)
    parser.add_argument("--minutes", type=int, default=60, help="the recording's length, which must be over 10")
    parser.add_argument("--model", default=VoiceSettings().model, help="the value of [voice] model")
    parser.add_argument("--video", type=int, metavar="MEGABYTES", help="send it as a video of this size")
    arguments = parser.parse_args()
    if arguments.minutes <= 10:
        parser.error("a recording of up to 10 minutes is a note, and is not transcribed in the background")
    with tempfile.TemporaryDirectory() as scratch:
        clips = read_clips(arguments.clips)
        passed = anyio.run(main, Path(scratch), clips, arguments.minutes, arguments.model, arguments.video)
    sys.exit(not passed)
