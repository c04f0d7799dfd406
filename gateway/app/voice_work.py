"""The singleton job that transcribes long recordings and speaks answers, apart from their conversations' workers."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial

import anyio

from gateway.common.repeating import every
from gateway.inbound.recordings import RecordingReader
from gateway.outbound.speech import Speaker
from gateway.runtime.channel_supervisor import Channel

BUSY_SECONDS = 0.5
SHARED_SECONDS = 3
"""Another daemon's work raises no event here."""


async def do_voice_work(
    recordings: RecordingReader, speaker: Speaker, channels: Mapping[str, Channel], shared: bool
) -> None:
    async def work_off(step: Callable[[Mapping[str, Channel]], Awaitable[bool]]) -> None:
        news = recordings.news
        if not await step(channels):
            with anyio.move_on_after(SHARED_SECONDS if shared else None):
                await news.wait()

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(every, BUSY_SECONDS, partial(work_off, recordings.transcribe_next), "Transcribing")
        tasks.start_soon(every, BUSY_SECONDS, partial(work_off, speaker.speak_due), "Speaking answers")
