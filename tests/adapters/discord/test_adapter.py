import pytest

from adapters.discord import adapter
from tests.platforms.platform import AMY, BEN, Upload


async def test_earlier_gives_the_threads_root_and_its_latest_messages(discord, host):
    root = await discord.say(BEN, "root", room=0)
    for text in ("a", "b", "c", "question", "later"):
        await discord.say(AMY, text, thread=root)
    question = await host.message("question")

    for limit, texts in {1: ["root"], 3: ["root", "b", "c"], 500: ["root", "a", "b", "c"]}.items():
        quotes = await host.adapter.earlier(question, limit)
        assert ([each.text for each in quotes], quotes[0].left_out) == (texts, 4 - len(texts))


@pytest.mark.parametrize(("pages", "left_out"), [(5, 5), (2, 2)])
async def test_a_long_thread_is_counted_as_far_as_it_is_read(discord, host, monkeypatch, pages, left_out):
    monkeypatch.setattr(adapter, "PAGE", 2)
    monkeypatch.setattr(adapter, "MAX_THREAD_PAGES", pages)
    root = await discord.say(BEN, "root", room=0)
    for text in (*"abcdefg", "question"):
        await discord.say(AMY, text, thread=root)

    quotes = await host.adapter.earlier(await host.message("question"), 3)
    assert ([each.text for each in quotes], quotes[0].left_out) == (["root", "f", "g"], left_out)


async def test_a_voice_message_is_fetched_after_its_url_has_expired_and_without_the_token(discord, host):
    await discord.say(AMY, "", upload=Upload("voice-message.ogg", b"OggS", "audio/ogg", voice=True))
    [note] = (await host.message()).attachments
    discord.signature = "second"

    assert (note.kind, await host.adapter.download(note, 100)) == ("audio", b"OggS")
    assert ["Authorization" in headers for headers in discord.download_headers] == [False]
