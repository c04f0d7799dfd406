"""Requests for approval that say how they ended, and drafts that name a tool."""

from asyncio import Event
from datetime import timedelta

import pytest

from tests.gateway.agent.tools.conftest import demo  # noqa: F401
from tests.gateway.passing_time import let_time_pass
from tests.gateway.world import on_both_databases
from tests.platforms.loopback import until
from tests.platforms.model import Call
from tests.platforms.platform import AMY, BEN, Fault

editing = pytest.mark.parametrize("platform", ["slack", "discord", "telegram"], indirect=True)


@editing
async def test_a_request_says_how_it_ended_and_loses_its_buttons(world, platform, model, demo, monkeypatch):  # noqa: F811
    async def ask(key):
        model.will_answer(Call("mcp__demo__update", key=key))
        return await platform.reply(await platform.say(AMY, "update it", room=0, mention=True), f'"{key}"')

    approver = f"{platform.name}:{platform.user_id(BEN)}"
    async with world.running(f'roles.approver.users = ["{approver}"]\n' + demo.toml()):
        denied = await ask("first")
        await platform.press(BEN, denied, "Deny")
        await until(lambda: denied.text.endswith(f"Denied by Ben ({approver})."))
        await world.settled()
        expired = await ask("second")
        let_time_pass(monkeypatch, timedelta(days=1))
        await until(lambda: expired.text.endswith("Expired: nobody answered in time."))
    assert '"key": "first"' in denied.text
    assert denied.buttons == expired.buttons == []


async def test_a_slow_tool_is_named_in_a_draft_which_goes_if_no_words_follow(world, slack, model, demo, monkeypatch):  # noqa: F811
    monkeypatch.setattr("gateway.outbound.tool_steps.SLOW_SECONDS", 0)
    async with world.running('tools.rules = [{tool = "mcp__demo__invite", action = "allow"}]\n' + demo.toml()):
        tool_returns = demo.stall()
        model.will_answer(Call("mcp__demo__invite", guests=[]), Call("mcp__demo__update", key="a"))
        said = await slack.say(AMY, "invite them")
        draft = await slack.reply(said, "Running demo: invite…")
        tool_returns.set()
        request = await slack.reply(said, "May I run")
        await until(lambda: draft.deleted)
    assert slack.posts_in(said) == [request]


@on_both_databases
async def test_a_draft_that_can_be_neither_edited_nor_deleted_delays_no_answer_and_goes_after_a_restart(
    world, slack, model
):
    model.will_answer(["The start ", model_ends := Event(), "and the end."])
    usual = slack.tiers.per_minute
    async with world.running():
        draft = await slack.reply(said := await slack.say(AMY, "hello"), "The start")
        slack.tiers.per_minute = usual | {"chat.update": 0, "chat.delete": 0}
        model_ends.set()
        await slack.reply(said, "and the end.")
        await world.settled()
    assert not draft.deleted

    slack.tiers.per_minute = usual
    async with world.running():
        await until(lambda: draft.deleted)
        await world.poll(lambda: not leftover(world.store))
    assert slack.texts(said) == ["The start and the end."]


def leftover(store):
    with store.transaction() as tx:
        return tx.leftover_drafts.first("slack")


async def test_an_answer_whose_draft_never_arrived_is_posted_once_and_not_edited(world, slack, model):
    model.will_answer(["The start ", model_ends := Event(), "and the end."])
    slack.faults.append(Fault("error"))
    async with world.running():
        said = await slack.say(AMY, "hello")
        await until(lambda: slack.attempts)
        slack.tiers.per_minute |= {"chat.update": 0, "chat.delete": 0}
        model_ends.set()
        await slack.reply(said, "and the end.")
        await world.settled()
    assert slack.texts(said) == ["The start and the end."]
