"""From the outbox to the platform."""

import pytest

from adapters.markup.document import utf16_length
from tests.adapters.contract import on
from tests.platforms.loopback import until
from tests.platforms.platform import AMY, BEN, Fault

THREE_PARTS = "\n\n".join(f"{word} " * 700 for word in ("one", "two", "six"))


async def test_c3_after_a_429_the_chat_is_left_alone_and_the_rest_follows_in_order(world, telegram, model):
    async with world.running():
        model.will_answer(THREE_PARTS)
        telegram.faults += [None, Fault("limit", retry_after=2)]
        said = await telegram.say(AMY, "tell me")
        await until(lambda: len(telegram.attempts) == 2)
        await telegram.say(AMY, "meanwhile")
        await model.asked("meanwhile")
        assert len(telegram.attempts) == 2
        await telegram.reply(said, "meanwhile")

    assert [text[:3] for text in telegram.texts(said)] == ["one", "two", "six", "Hea"]
    assert telegram.attempts[2] - telegram.attempts[1] >= 2
    assert len(model.requests) == 2


async def test_a_restart_neither_forgets_a_429_nor_repeats_a_part(world, telegram, model):
    async with world.running():
        model.will_answer(THREE_PARTS)
        telegram.faults += [None, Fault("limit", retry_after=2)]
        said = await telegram.say(AMY, "tell me")
        await world.logged("next try")
    async with world.running():
        await telegram.reply(said, "six")

    assert [text[:3] for text in telegram.texts(said)] == ["one", "two", "six"]
    assert telegram.attempts[2] - telegram.attempts[1] >= 1.9


async def test_one_waiting_chat_does_not_hold_up_another(world, telegram):
    async with world.running():
        telegram.faults.append(Fault("limit", retry_after=600))
        await telegram.say(AMY, "hello")
        await world.logged("next try in 600")
        await telegram.reply(await telegram.say(BEN, "hello"))
    assert len(telegram.posts) == 1


async def test_c7_long_answers_keep_within_the_limits_and_lose_nothing(world, telegram, model):
    discord, lines = await world.add("discord"), [f"print('line {number:04}')" for number in range(260)]
    async with world.running():
        model.will_answer("🎈" * 3000, "```python\n" + "\n".join(lines) + "\n```")
        await telegram.reply(await telegram.say(AMY, "balloons"))
        await discord.reply(await discord.say(AMY, "code"))
        await world.settled()

    assert "".join(post.text for post in telegram.posts) == "🎈" * 3000
    assert max(utf16_length(post.text) for post in telegram.posts) <= 4096
    parts = [post.raw["content"] for post in discord.posts]
    assert all(len(part) <= 2000 and part.startswith("```python\n") and part.endswith("\n```") for part in parts)
    assert [line for part in parts for line in part.splitlines()[1:-1]] == lines


@on()
async def test_c8_markup_left_open_is_shown_whole(world, platform, model):
    async with world.running():
        model.will_answer(text := "Set max_wait if a < b && c > 2*d, see `run")
        assert (await platform.reply(await platform.say(AMY, "how?"))).text == text


@on()
async def test_a_send_whose_outcome_is_unknown_is_repeated_and_counted(world, platform, model):
    async with world.running():
        platform.faults.append(Fault("lose"))
        said = await platform.say(AMY, "hello")
        await platform.reply(said)
        await world.settled()
        assert "possible duplicates: 1" in await world.command("explain", 1)

    can_tell = platform.name not in ("telegram", "line")
    assert platform.texts(said) == ["Heard: hello"] * (1 if can_tell else 2)


async def test_a_refused_answer_leaves_a_word_and_the_chat_goes_on(world, telegram):
    async with world.running():
        telegram.faults.append(Fault("refuse"))
        said = await telegram.say(AMY, "hello")
        await telegram.reply(said, "could not be delivered")
        await telegram.reply(await telegram.say(AMY, "again"), "Heard: again")
        assert "Answer (failed" in await world.command("explain", 1)
    await world.logged("gatehouse explain 1")


async def test_repeats_are_bounded(world, telegram, monkeypatch):
    monkeypatch.setattr("gateway.outbound.sender.LONGEST_WAIT", 0.01)
    async with world.running():
        telegram.faults += [Fault("error")] * 6
        await telegram.reply(await telegram.say(AMY, "hello"), "could not be delivered")
    assert len(telegram.attempts) == 7


@pytest.mark.parametrize("name", ["line", "sms"])
async def test_where_previews_have_no_switch_links_are_disarmed(world, model, name):
    platform = await world.add(name)
    async with world.running():
        model.will_answer("See https://example.net/a")
        assert (await platform.reply(await platform.say(AMY, "where?"))).text == "See https[:]//example[.]net/a"
