"""Answers that are spoken as well as written."""

import json
import re
from pathlib import Path

import anyio
import pytest
from aiohttp import web

from adapters.voice.settings import USUAL_VOICES, VoiceSettings
from adapters.voice.transcriber import Transcriber
from adapters.voice.transcript import Transcript
from gateway.weights.voices import voice_file
from gateway.weights.whisper import whisper_folder
from tests import speech
from tests.gateway.world import table
from tests.platforms.loopback import LoopbackServer
from tests.platforms.platform import AMY, BEN, Upload
from tests.platforms.uploads import files_in, first_file

NOTE = Upload("note.ogg", b"en", "audio/ogg", voice=True)
ANSWER = "I will **write** to [EMAIL_ADDRESS_1] before the meeting.\n\n```\nsecret_code()\n```"


class Scribe:
    """A note's bytes name its language."""

    def steps(self, audio, hints):
        yield Transcript("Please write to maria at example dot com.", audio.decode(), 2)


class SpeechEndpoint(LoopbackServer):
    def __init__(self):
        self.inputs = []
        self.status = 200

    def routes(self):
        return [web.post("/v1/audio/speech", self._speak)]

    async def _speak(self, request):
        self.inputs.append((await request.json())["input"])
        return web.Response(body=speech.encode(speech.hiss(1), "mp3"), status=self.status)


@pytest.fixture(autouse=True)
def _scribe(monkeypatch):
    monkeypatch.setattr("gateway.inbound.recordings.load_transcriber", lambda config: Scribe())


@pytest.fixture
def steady_voice(tmp_path):
    """The default English voice without its random variation, with which Whisper would now and then mishear."""
    usual = voice_file(USUAL_VOICES["en"])
    description = json.loads(Path(f"{usual}.json").read_bytes())
    description["inference"] |= {"noise_scale": 0, "noise_w": 0}
    voice = tmp_path / "steady.onnx"
    voice.symlink_to(usual)
    Path(f"{voice}.json").write_text(json.dumps(description))
    return voice


async def test_a_hidden_address_is_spoken_to_whoever_asked_for_speech(world, telegram, model, steady_voice):
    model.will_answer(ANSWER, ANSWER, "สวัสดี")
    async with world.running(table("voice.speech.voices", {"en": str(steady_voice)})):
        await telegram.reply(await telegram.say(AMY, "/voice speak on"), "by voice as well as in text")
        await telegram.reply(await telegram.say(BEN, "/voice ECHO on"), "I show you what I heard")
        written = await telegram.say(BEN, "", upload=NOTE)
        await telegram.reply(written, "before the meeting")
        spoken = await telegram.say(AMY, "", upload=NOTE)
        sound = await first_file(telegram, spoken)
        await telegram.reply(await telegram.say(AMY, "", upload=Upload("note.ogg", b"th", voice=True)), "สวัสดี")
        await world.logged('there is no voice for "th"')

    assert not model.saw("maria")
    assert sound.content[500:532] not in world.on_disk()
    assert (len(files_in(telegram, spoken)), files_in(telegram, written)) == (1, [])
    assert [any("I heard:" in text for text in telegram.texts(each)) for each in (written, spoken)] == [True, False]
    heard = await anyio.to_thread.run_sync(
        lambda: Transcriber(whisper_folder("small"), VoiceSettings(language="en")).transcribe(sound.content).text
    )
    assert re.search(r"maria.*example.*before the meeting\W*$", heard.lower())


async def test_an_endpoint_gets_no_real_value_and_its_failure_costs_only_the_sound(world, model):
    discord = await world.add("discord")
    model.will_answer(ANSWER, "Second answer.")
    async with SpeechEndpoint() as endpoint, world.running(table("voice.speech", {"base_url": f"{endpoint.url}/v1"})):
        await discord.reply(await discord.say(AMY, "/voice speak on"), "by voice")
        said = await discord.say(AMY, "", upload=NOTE)
        sound = await first_file(discord, said)
        endpoint.status = 500
        await discord.reply(await discord.say(AMY, "", upload=NOTE), "Second answer.")
        await world.logged("the speech endpoint answered with status 500")

    assert endpoint.inputs == ["I will write to email address before the meeting.", "Second answer."]
    [post] = [each for each in discord.posts_in(said) if "file" in each.raw]
    assert sound.content.startswith(b"OggS")
    assert post.raw["flags"] == 8192
    assert post.raw["attachments"][0]["duration_secs"] == pytest.approx(1, abs=0.2)
