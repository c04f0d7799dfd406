"""Voice notes and files, from the platform to the model."""

import re

import pytest

from tests import speech
from tests.adapters.contract import on
from tests.platforms.loopback import until
from tests.platforms.platform import AMY, BEN, Upload

TINY = '[voice]\nmodel = "tiny"\nlanguage = "en"\n'
PNG = b"\x89PNG\r\n\x1a\n" + b"a picture of a passport"
FIRST_DOWNLOAD = 300


@pytest.fixture
def note(program):
    program("espeak-ng")
    return lambda text: Upload("note.ogg", speech.speak(text), "audio/ogg", voice=True)


@on("files")
async def test_a_voice_note_is_heard_in_order_with_the_text_around_it(world, platform, model, note):
    upload = note("Please send me the report tomorrow morning.")
    async with world.running(TINY):
        said = await platform.say(AMY, "before")
        await platform.say(AMY, "", upload=upload)
        await platform.say(AMY, "after")
        await platform.reply(said, "after", FIRST_DOWNLOAD)

    read = "\n".join(request.prompt for request in model.requests)
    assert re.search(r'before\n.*kind="voice">\n[^<]*report.*\nafter', read, re.DOTALL)
    assert read.count('kind="voice"') == 1
    assert upload.content[200:232] not in world.on_disk()


async def test_a_slack_clip_is_decoded_by_its_content_whatever_its_label(world, slack, model, program):
    program("espeak-ng")
    clip = Upload("clip.mp4", speech.speak("Water the plants on Monday.", "m4a"), "video/mp4", voice=True)
    async with world.running(TINY):
        await slack.say(AMY, "", upload=clip)
        assert "on monday" in (await model.asked('kind="voice"', FIRST_DOWNLOAD)).prompt.lower()


async def test_a_spoken_card_and_address_reach_neither_the_model_nor_the_echo(world, telegram, model, note):
    card = "four zero one two, eight eight eight eight, eight eight eight eight, one eight eight one"
    async with world.running("[voice]\necho = true"):
        said = await telegram.say(
            AMY, "", upload=note(f"My card number is {card}. My email address is maria at example dot com.")
        )
        request = await model.asked('kind="voice"', FIRST_DOWNLOAD)
        echo = await telegram.reply(said, "I heard:")

    for text in (request.prompt.partition("\n")[2].partition("</channel>")[0], echo.text):
        assert "[CREDIT_CARD_1]" in text
        assert "[EMAIL_ADDRESS_1]" in text
        assert not re.search(r"\d\d|eight|maria|example", text, re.IGNORECASE)


async def test_rules_judge_the_transcript_and_not_the_empty_text_before_it(world, telegram, model, note):
    rule = "[[gates.rules]]\nname = 'on-topic'\nwhen = '!text.matches(\"(?i)report\")'\n"
    rule += "action = 'drop'\nreply = 'Off topic.'"
    async with world.running(TINY + rule):
        await telegram.reply(
            await telegram.say(AMY, "", upload=note("Please send me the report.")), "Heard", FIRST_DOWNLOAD
        )
        await telegram.reply(await telegram.say(AMY, "", upload=note("What a lovely morning it is.")), "Off topic.")
    assert len(model.requests) == 1


async def test_a_rule_that_needs_no_transcript_spares_the_download(world, telegram):
    async with world.running(
        "[[gates.rules]]\nname = 'typed-only'\nwhen = 'voice'\naction = 'drop'\nreply = 'Type it.'"
    ):
        await telegram.reply(
            await telegram.say(AMY, "", upload=Upload("a.ogg", b"OggS", "audio/ogg", voice=True)), "Type it."
        )
    assert telegram.downloads == 0


async def test_silence_hiss_and_corrupt_audio_get_one_reply_each_and_no_turn(world, telegram, model):
    sounds = [speech.encode(each) for each in (speech.silence(6), speech.hiss(6), speech.silence(0.2))]
    async with world.running(TINY):
        for content in [*sounds, b"OggS but nothing more"]:
            said = await telegram.say(AMY, "", upload=Upload("note.ogg", content, "audio/ogg", voice=True))
        await until(lambda: len(telegram.posts) == 4, FIRST_DOWNLOAD)
        await world.settled()

    assert ["no speech heard" in text for text in telegram.texts(said)] == [True, True, True, False]
    assert not model.requests


async def test_audio_past_the_limit_gets_one_reply_and_the_next_message_its_answer(world, telegram, model):
    async with world.running():
        said = await telegram.say(AMY, "", upload=Upload("a.ogg", b"OggS", "audio/ogg", True, declared_size=31_000_000))
        await telegram.reply(await telegram.say(AMY, "hello"), "Heard")

    assert telegram.texts(said) == [
        "I could not use the recording: it is too large: the limit is 20 MB.",
        "Heard: hello",
    ]
    assert not telegram.calls["getFile"]


async def test_text_elsewhere_is_not_held_up_by_a_download(world, telegram):
    async with world.running():
        telegram.download_status = 500
        await telegram.say(AMY, "", upload=Upload("a.txt", b"words"))
        await until(lambda: telegram.downloads)
        await telegram.reply(await telegram.say(BEN, "hello"))
        assert world.records()[0].state == "unread"
        telegram.download_status = 200
        await world.settled()
        assert world.records()[0].state == "answered"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
async def test_a_csv_is_read_and_redacted_however_it_was_saved(world, slack, model, encoding):
    content = "größe;mail\r\nmäßig;zoe@example.com\r\n".encode(encoding)
    async with world.running():
        await slack.say(AMY, "who is here?", upload=Upload("jo@example.org list.csv", content, "text/csv"))
        prompt = (await model.asked()).prompt

    assert '<attachment name="[EMAIL_ADDRESS_1] list.csv" table="list">' in prompt
    assert "mäßig | [EMAIL_ADDRESS_2]" in prompt
    assert b"@example" not in world.on_disk()


@pytest.mark.parametrize(
    ("upload", "told"),
    [
        (Upload("a.txt", b"x" * 100, declared_size=11_000_000), "the limit is 10 MB"),
        (Upload("a.txt", b"word " * 400_001), "2,000,000"),
        (Upload("a.pdf", b"%PDF-1.7 and then rubbish", "application/pdf"), "damaged"),
        (Upload("a.bin", bytes(range(256))), "kind"),
        (Upload("a.png", PNG, "image/png"), "switched off"),
        (Upload("disguised.txt", PNG), "switched off"),
    ],
)
async def test_a_file_that_cannot_be_used_gets_one_reply_and_its_text_an_answer(world, slack, model, upload, told):
    async with world.running("[files]\nimages = false"):
        model.will_answer("The answer.")
        said = await slack.say(AMY, "a question", upload=upload)
        await slack.reply(said, "The answer.")

    complaint, _ = slack.texts(said)
    assert told in complaint
    assert re.search(f"a question\n<notice>\nNot included.*{told}", model.requests[0].prompt)
    assert "image_url" not in model.requests[0].everything


async def test_an_allowed_image_stays_for_a_follow_up_and_is_never_on_disk_in_the_clear(world, slack, model):
    async with world.running("[files]\nimages = true"):
        await slack.reply(await slack.say(AMY, "look", upload=Upload("a.png", PNG, "image/png")))
        await slack.reply(await slack.say(AMY, "thanks"), "thanks")

    encoded = re.search(r"data:image/png;base64,([^\"]+)", model.requests[0].everything)[1]
    assert encoded in model.requests[1].everything
    assert b"passport" not in world.on_disk()
    assert encoded[12:32].encode() not in world.on_disk()


async def test_a_file_that_the_gates_drop_is_left_out(world, slack, model):
    async with world.running('[gates.redact.treat]\nCREDIT_CARD = "drop"'):
        said = await slack.say(AMY, "a question", upload=Upload("a.txt", b"pay with 4111 1111 1111 1111"))
        await slack.reply(said, "not allowed here")
        assert "pay with" not in (await model.asked("a question")).prompt
