"""From the outbox to the platform."""

from datetime import timedelta

import pytest

from adapters.markup.document import utf16_length
from gateway.common.clock import now
from gateway.domain.notices.delivery import UNDELIVERED
from gateway.domain.outbound import ModelText, OutboundMessage
from gateway.outbound import attempts, sender
from tests.adapters.contract import on
from tests.platforms.loopback import until
from tests.platforms.platform import AMY, BEN, Fault

THREE_PARTS = "\n\n".join(f"{word} " * 700 for word in ("one", "two", "six"))


async def test_after_a_429_the_chat_is_left_alone_and_the_rest_follows_in_order(world, telegram, model):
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


async def test_long_answers_keep_within_the_limits_and_lose_nothing(world, telegram, model):
    discord = await world.add("discord")
    lines = [f"print('line {number:04}')" for number in range(260)]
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
async def test_markup_left_open_is_shown_whole(world, platform, model):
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


async def test_a_refused_answer_leaves_a_notice_and_the_chat_goes_on(world, telegram):
    async with world.running():
        telegram.faults.append(Fault("refuse"))
        said = await telegram.say(AMY, "hello")
        await telegram.reply(said, "could not be delivered")
        await telegram.reply(await telegram.say(AMY, "again"), "Heard: again")
        assert "Answer (failed" in await world.command("explain", 1)
    await world.logged("gatehouse explain 1")


async def test_an_answer_outlasts_an_outage_and_one_that_is_given_up_is_reported(world, telegram, monkeypatch):
    monkeypatch.setattr(attempts, "REPEAT_WAITS", [0.01] * (repeats := len(attempts.REPEAT_WAITS)))
    async with world.running():
        telegram.faults += [Fault("error")] * repeats
        said = await telegram.say(AMY, "hello")
        await telegram.reply(said, "Heard: hello")
        telegram.faults += [Fault("error")] * (repeats + 1)
        await telegram.say(AMY, "again")
        await telegram.reply(said, "could not be delivered")
        await world.logged("gatehouse explain 2")
    assert telegram.texts(said) == ["Heard: hello", UNDELIVERED().text]


async def test_refusals_do_not_use_up_the_repeats_for_an_unknown_outcome(world, telegram, monkeypatch):
    monkeypatch.setattr(attempts, "REPEAT_WAITS", [0.01])
    async with world.running():
        telegram.faults.extend([Fault("limit"), Fault("error")])
        said = await telegram.say(AMY, "hello")
        await telegram.reply(said)
    assert (len(telegram.attempts), telegram.texts(said)) == (3, ["Heard: hello"])


@pytest.mark.parametrize("writer", [AMY, BEN], ids=["in this chat", "elsewhere"])
async def test_a_long_wait_is_cut_short_by_a_sign_that_the_outage_is_over(world, telegram, monkeypatch, writer):
    monkeypatch.setattr(attempts, "REPEAT_WAITS", [7200])
    monkeypatch.setattr("gateway.outbound.pacing.EARLY_REPEAT_AFTER", 0)
    monkeypatch.setattr("gateway.outbound.sender.RECHECK_SECONDS", 0.05)
    async with world.running():
        telegram.faults.append(Fault("error"))
        said = await telegram.say(AMY, "hello")
        await world.logged("next try in 7200")
        await telegram.say(writer, "anybody there?")
        await telegram.reply(said, "Heard: hello")


@pytest.mark.parametrize("step", ["render", "read"])
async def test_a_reply_that_cannot_be_rendered_fails_and_the_next_goes(world, telegram, monkeypatch, step):
    def failing(original):
        def fail_on_poison(*arguments):
            if "poison" in repr(arguments):
                raise KeyError("poison")
            return original(*arguments)

        return fail_on_poison

    async with world.running() as daemon:
        adapter = daemon.core.channels["telegram"].adapter
        target, name = (adapter, "render") if step == "render" else (sender, "rendering_of")
        monkeypatch.setattr(target, name, failing(getattr(target, name)))
        said = await telegram.say(AMY, "poison")
        await telegram.reply(said, "could not be delivered")
        await telegram.reply(await telegram.say(AMY, "again"), "Heard: again")
        assert "could not be rendered (KeyError" in await world.command("deliveries")
    assert "poison" not in await world.logged("gatehouse explain 1")


@pytest.mark.parametrize("failed_before", [False, True])
async def test_a_time_stored_while_the_clock_was_fast_delays_nothing(world, telegram, monkeypatch, failed_before):
    async with world.running():
        said = await telegram.say(AMY, "hello")
        await telegram.reply(said)
        with monkeypatch.context() as patch, world.store.transaction() as tx:
            patch.setattr("gateway.store.outbox.now", lambda: now() + timedelta(minutes=30))
            reply_id = tx.outbox.enqueue(OutboundMessage(1, tx.conversations.address(1), ModelText("On time")))
            tx.outbox.defer(tx.outbox.get(reply_id), "", 1, unsure=False, refusals=int(failed_before), unknowns=0)
        await telegram.reply(said, "On time")


@pytest.mark.parametrize("name", ["line", "sms"])
async def test_where_previews_have_no_switch_links_are_disarmed(world, model, name):
    platform = await world.add(name)
    async with world.running():
        model.will_answer("See https://example.net/a")
        assert (await platform.reply(await platform.say(AMY, "where?"))).text == "See https[:]//example[.]net/a"
