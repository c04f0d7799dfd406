"""With no key and no account: real Whisper and the real local model."""

from tests import speech
from tests.platforms.loopback import until
from tests.platforms.platform import AMY, Upload


async def test_a_voice_note_is_transcribed_and_answered_by_the_local_model(world, telegram, program):
    program("espeak-ng")
    note = Upload("note.ogg", speech.speak("Which city is the capital of France?"), "audio/ogg", voice=True)
    world.model_keys = {}
    # The time is in the prompt, and is enough to change what so small a model answers.
    telegram.clock = lambda: 1_790_000_000
    async with world.running():
        said = await telegram.say(AMY, "", upload=note)
        await until(lambda: [record.state for record in world.records()] == ["answered"], 300)
        await world.settled()
        assert "France" in world.records()[0].envelope.message.text

    assert "Paris" in telegram.texts(said)[0]
    await world.logged("a small local model for trying things out")
