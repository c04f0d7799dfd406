"""The typing sign, and answers that stream."""

from asyncio import Event, get_running_loop
from functools import partial
from itertools import pairwise

import pytest

from tests.platforms.loopback import until
from tests.platforms.platform import AMY

IN_A_GROUP = {"room": 0, "mention": True}
"""In a direct message, Telegram's draft is a preview and not a message."""
editing = pytest.mark.parametrize("platform", ["slack", "discord", "telegram"], indirect=True)


@editing
async def test_a_slow_answer_grows_in_one_message_that_never_shows_half_a_placeholder(world, platform, model):
    async with world.running():
        second = Event()
        third = Event()
        model.will_answer(["Invited [EMAIL_AD", second, "DRESS_1]. And", third, " that is all."])
        said = await platform.say(AMY, "invite jo@example.com", **(IN_A_GROUP if platform.name == "telegram" else {}))
        await until(lambda: platform.typing)
        post = await platform.reply(said, "Invited")
        second.set()
        await platform.reply(said, "And")
        third.set()
        await world.settled()

    assert platform.posts == [post]
    assert [text for _, text in post.versions] == [
        "Invited",
        "Invited jo@example.com. And",
        "Invited jo@example.com. And that is all.",
    ]
    assert next(later - earlier for (earlier, _), (later, _) in pairwise(post.versions)) > 0.8


@editing
async def test_a_quick_answer_is_just_sent(world, platform, model):
    async with world.running():
        model.will_answer(["Quick ", "as ", "that."])
        post = await platform.reply(await platform.say(AMY, "hello"))
        await world.settled()
    assert [text for _, text in post.versions] == ["Quick as that."]


async def test_a_streamed_answer_that_outgrows_its_message_goes_on_in_more(world, telegram, model):
    async with world.running():
        model.will_answer(["Start ", go_on := Event(), "word " * 1500])
        said = await telegram.say(AMY, "hello", **IN_A_GROUP)
        await telegram.reply(said, "Start")
        go_on.set()
        await world.settled()
    assert " ".join(telegram.texts(said)).split() == ["Start", *["word"] * 1500]


async def test_a_link_never_goes_into_a_slack_edit_where_it_would_be_previewed(world, slack, model):
    async with world.running():
        model.will_answer(["See https://example.net/a ", go_on := Event(), "for more."])
        said = await slack.say(AMY, "where?")
        draft = await slack.reply(said, "See")
        go_on.set()
        await world.settled()

    assert [text for _, text in draft.versions] == ["See https[:]//example[.]net/a"]
    assert slack.texts(said) == ["See https://example.net/a for more."]


async def test_a_failure_mid_stream_takes_the_drafts_place(world, telegram, model):
    world.model_keys |= {"attempts": 1, "timeout_seconds": 2}
    async with world.running("turns.wait_minutes = 0"):
        model.will_answer(["Half an answer", Event()])
        post = await telegram.reply(await telegram.say(AMY, "hello", **IN_A_GROUP), "Half")
        await world.settled()
    assert telegram.posts == [post]
    assert "given up" in post.text


async def test_a_draft_left_by_a_restart_is_closed_by_stop(world, telegram, model, monkeypatch):
    def draft_is_noted():
        with world.store.transaction() as tx:
            return any(reply.draft_id for reply in tx.outbox.replies_to(1, None))

    async with world.running():
        model.will_answer(["The old answer ", Event()])
        said = await telegram.say(AMY, "first", **IN_A_GROUP)
        draft = await telegram.reply(said, "The old answer")
        await until(draft_is_noted)
    await telegram.say(AMY, "/stop", **IN_A_GROUP)
    # The agent loads last, so what was sent meanwhile is usually taken in before the turn is resumed.
    monkeypatch.setattr("gateway.agent.mcp.servers.McpServers.settled", lambda _: telegram.reply(said, "Stopped."))
    async with world.running():
        await telegram.say(AMY, "second", **IN_A_GROUP)
        answer = await telegram.reply(said, "Heard: second")
    assert answer is not draft
    assert draft.text.startswith("The old answer")


async def test_a_draft_that_cannot_be_rendered_does_not_fail_the_turn(world, telegram, model, monkeypatch):
    def fail(*_, **__):
        go_on.set()
        raise KeyError

    go_on = Event()
    monkeypatch.setattr("gateway.outbound.streaming.rendering_of", fail)
    monkeypatch.setattr(go_on, "set", partial(get_running_loop().call_soon_threadsafe, go_on.set))
    async with world.running():
        model.will_answer(["Slow ", go_on, "but whole."])
        await telegram.reply(await telegram.say(AMY, "hello", **IN_A_GROUP), "Slow but whole.")
    assert len(model.requests) == 1
