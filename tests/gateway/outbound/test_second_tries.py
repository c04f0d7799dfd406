"""A first try that went wrong leaves nothing that spoils the next."""

import asyncio

from tests.platforms.loopback import until
from tests.platforms.model import Failure
from tests.platforms.platform import AMY, BEN, Fault


async def test_refusals_do_not_use_up_the_repeats_for_an_unknown_outcome(world, telegram, monkeypatch):
    monkeypatch.setattr("gateway.outbound.sender.MAX_REPEATS", 1)
    async with world.running():
        telegram.faults.extend([Fault("limit"), Fault("error")])
        said = await telegram.say(AMY, "hello")
        await telegram.reply(said)
    assert (len(telegram.attempts), telegram.texts(said)) == (3, ["Heard: hello"])


async def test_a_draft_left_by_a_restart_is_closed_by_stop(world, telegram, model, monkeypatch):
    def draft_is_noted():
        with world.store.transaction() as tx:
            return any(reply.draft_id for reply in tx.outbox.replies_to(1, None))

    async with world.running():
        model.will_answer(["The old answer ", asyncio.Event()])
        said = await telegram.say(AMY, "first")
        draft = await telegram.reply(said, "The old answer")
        await until(draft_is_noted)
    await telegram.say(AMY, "/stop")
    # The agent loads last, so what was sent meanwhile is usually taken in before the turn is resumed.
    monkeypatch.setattr("gateway.agent.mcp.servers.McpServers.settled", lambda _: telegram.reply(said, "Stopped."))
    async with world.running():
        await telegram.say(AMY, "second")
        answer = await telegram.reply(said, "Heard: second")
    assert answer is not draft
    assert draft.text.startswith("The old answer")


async def test_a_threads_context_is_read_again_if_the_first_turn_failed(world, slack, model):
    async with world.running():
        root = await slack.say(BEN, "Picnic on Friday", room=0)
        model.will_answer(Failure(400))
        said = await slack.say(AMY, "is this still on?", room=0, thread=root, mention=True)
        await slack.reply(said, "Please send it again")
        assert model.saw("Picnic on Friday")
        await slack.say(AMY, "again: is this still on?", room=0, thread=root, mention=True)
        assert "Picnic on Friday" in (await model.asked("again:")).everything
