"""Long recordings. Whisper's words are scripted here; tests/adapters/voice runs the real model on one."""

import threading

import pytest

from adapters.voice.transcript import RATE, AudioError, LongRecordingError, Progress, Segment, Transcript
from tests.gateway.world import on_both_databases
from tests.platforms.loopback import until
from tests.platforms.model import Call
from tests.platforms.platform import AMY, BEN, Upload
from tests.platforms.uploads import first_file

STEP = 20 * 60 * RATE
SAID = ["The budget is approved.", "Write to maria at example dot com about it.", "That is all for today."]
MEETING = Upload("meeting.ogg", b"an hour", "audio/ogg", voice=True)
NOTE = Upload("note.ogg", b"a note", "audio/ogg", voice=True)


class Scribe:
    def __init__(self):
        self.starts = []
        self.hints = []
        self.problem = None
        self.may_go_on = threading.Event()

    def steps(self, audio, hints):
        self.hints.append(hints)
        if audio == MEETING.content:
            raise LongRecordingError
        yield Transcript("A short note.", "en", 2)

    def compacted(self, audio):
        return b"compacted"

    def length(self, audio):
        if self.problem:
            raise self.problem
        return len(SAID) * STEP

    def batches(self, audio, hints, start):
        self.starts.append(start)
        self.audio = audio
        for index in range(start // STEP, len(SAID)):
            assert index == 0 or self.may_go_on.wait(60)
            yield Progress((Segment(index * 1200, index * 1200 + 5, SAID[index], "en"),), (index + 1) * STEP)


@pytest.fixture
def scribe(monkeypatch):
    scribe = Scribe()
    monkeypatch.setattr("gateway.inbound.recordings.load_transcriber", lambda config: scribe)
    yield scribe
    scribe.may_go_on.set()


@on_both_databases
async def test_a_meeting_holds_up_nothing_outlasts_a_restart_and_comes_back_as_subtitles(
    world, telegram, model, scribe
):
    async with world.running():
        said = await telegram.say(AMY, "the minutes, please", upload=MEETING)
        progress = await telegram.reply(said, "20 of 60 minutes")
        await telegram.reply(await telegram.say(AMY, "meanwhile"), "meanwhile")
        await telegram.reply(await telegram.say(AMY, "", upload=NOTE), "A short note.")
        await world.settled()
        assert b"budget is approved" not in world.on_disk()

    model.will_answer(Call("send_transcript", format="vtt"), "Here it is.")
    scribe.may_go_on.set()
    async with world.running():
        subtitles = (await first_file(telegram, said)).content.decode()
        await telegram.reply(said, "Here it is.")

    assert scribe.starts == [0, STEP]
    assert progress.text == "I have transcribed the recording, all 60 minutes of it."
    assert model.saw("[0:00:00 to 0:00:05] The budget is approved.")
    assert model.saw("[0:20:00 to 0:20:05] Write to [EMAIL_ADDRESS_1]")
    assert not model.saw("maria")
    assert b"maria" not in world.on_disk()
    assert "00:20:00.000 --> 00:20:05.000\nWrite to maria" in subtitles


@pytest.mark.parametrize(("largest", "kept"), [(10**6, MEETING.content), (1, b"compacted")])
async def test_only_a_large_file_is_compacted(world, telegram, scribe, monkeypatch, largest, kept):
    monkeypatch.setattr("gateway.inbound.recordings.LARGEST_KEPT_BYTES", largest)
    async with world.running():
        await telegram.reply(await telegram.say(AMY, "the minutes, please", upload=MEETING), "20 of 60 minutes")
    assert scribe.audio == kept


async def test_a_meeting_can_be_stopped_and_one_that_fails_is_said_so(world, telegram, model, scribe):
    async with world.running():
        said = await telegram.say(AMY, "", upload=MEETING)
        await telegram.reply(said, "20 of 60 minutes")
        await telegram.reply(await telegram.say(AMY, "/stop"), "Stopped")
        scribe.problem = AudioError("it is longer than the limit of 180 minutes")
        scribe.may_go_on.set()
        await telegram.reply(await telegram.say(AMY, "", upload=MEETING), "longer than the limit of 180 minutes")
        await world.settled()

    assert not model.requests


async def test_whisper_is_told_who_is_in_the_chat(world, slack, scribe):
    async with world.running():
        await slack.reply(await slack.say(BEN, "hello", room=0, mention=True), "hello")
        await slack.say(AMY, "", room=0, mention=True, upload=NOTE)
        [hints] = await until(lambda: scribe.hints)

    assert hints.names == ("Ben",)
