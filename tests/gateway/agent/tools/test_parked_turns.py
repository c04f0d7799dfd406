"""What happens while a turn waits for an approval, or for a tool."""

from unittest import mock

import pytest

from gateway.turns.scheduler import end_turn
from tests.gateway.scenes import code_in
from tests.platforms.loopback import until
from tests.platforms.model import Call
from tests.platforms.platform import AMY


async def test_new_leaves_a_parked_turn_behind_too(world, telegram, model, demo):
    async with world.running(demo.toml()):
        model.will_answer(Call("mcp__demo__update", key="a"))
        said = await telegram.say(AMY, "the old topic")
        await telegram.reply(said, "May I run")
        await telegram.reply(await telegram.say(AMY, "/new"), "afresh")
        assert "No call waits" in await world.command("approvals")
        await telegram.say(AMY, "the new topic")
        assert "the old topic" not in (await model.asked("the new topic")).everything


async def test_a_tool_gets_only_the_values_that_the_approver_was_shown(world, telegram, model, demo):
    async with world.running('tools.keep_placeholders = "*"\n' + demo.toml()):
        model.will_answer(Call("mcp__demo__update", key="[EMAIL_ADDRESS_1]"))
        said = await telegram.say(AMY, "update jo@example.com")
        first = await telegram.reply(said, '"key": "[EMAIL_ADDRESS_1]"')
    async with world.running(demo.toml()):
        await world.command("approvals", "approve", code_in(first.text))
        second = await telegram.reply(said, '"key": "jo@example.com"')
        assert demo.calls == []
        await world.command("approvals", "approve", code_in(second.text))
        await telegram.reply(said, "was updated")
    assert demo.calls == [("update", {"key": "jo@example.com"})]


async def test_deleting_a_message_withdraws_its_request(world, slack, model, demo):
    async with world.running(demo.toml()):
        model.will_answer(Call("mcp__demo__update", key="a"))
        said = await slack.say(AMY, "update it")
        await slack.reply(said, "May I run")
        await slack.delete(said)
        await slack.reply(await slack.say(AMY, "hello"), "Heard: hello")
        assert "No call waits" in await world.command("approvals")


async def test_interrupting_lets_a_change_that_is_under_way_finish(world, telegram, model, demo):
    go_on = demo.stall()
    async with world.running(
        'turns.mid_turn = "interrupt"\n[[tools.rules]]\ntool = "*"\naction = "allow"\n' + demo.toml()
    ):
        model.will_answer(Call("mcp__demo__update", key="a"))
        await telegram.say(AMY, "update it")
        await until(lambda: demo.calls)
        await telegram.say(AMY, "thanks")
        # Messages are taken in in order, so by this answer the one before has had its chance to interrupt.
        await telegram.reply(await telegram.say(AMY, "/status"), "Model:")
        go_on.set()
        await world.settled()
    assert (model.saw("a was updated"), model.saw("thanks"), model.saw("outcome is unknown")) == (True, True, False)
    assert len(demo.calls) == 1


@pytest.mark.parametrize(("forgotten", "values"), [(True, 0), (False, 2)])
async def test_a_late_results_values_are_kept_unless_its_sender_was_forgotten(
    world, telegram, model, demo, monkeypatch, forgotten, values
):
    # An abandoned turn leaves nothing outside by which to tell that it is over.
    monkeypatch.setattr("gateway.turns.scheduler.end_turn", ending := mock.Mock(wraps=end_turn))
    go_on = demo.stall()
    async with world.running(demo.toml()):
        model.will_answer(Call("mcp__demo__owner", form="text"))
        await telegram.say(AMY, "what is on file about me?")
        await until(lambda: demo.calls)
        if forgotten:
            await world.command("forget", "--user", f"telegram:{telegram.user_id(AMY)}")
        go_on.set()
        await until(lambda: ending.called)
        with world.store.transaction() as tx:
            assert tx.vault.db.exec_driver_sql("select count(*) from vault").scalar() == values
