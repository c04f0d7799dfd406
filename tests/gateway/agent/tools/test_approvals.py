import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.adapters.contract import on
from tests.gateway.passing_time import let_time_pass
from tests.gateway.scenes import code_in
from tests.platforms.loopback import until
from tests.platforms.model import Call
from tests.platforms.platform import AMY, BEN, Person

CAT = Person(7, "Cat")


def approver(platform):
    return f'roles.approver.users = ["{platform.name}:{platform.user_id(CAT)}"]\n'


@on("buttons", but="line")
async def test_only_an_approver_may_press_approve(world, platform, model, demo):
    async with world.running(approver(platform) + demo.toml()):
        model.will_answer(["One moment.", Call("mcp__demo__update", key="a")])
        said = await platform.say(AMY, "update it", room=0, mention=True)
        request = await platform.reply(said, "May I run")
        assert request.buttons == ["Approve", "Deny"]
        assert '"key": "a"' in request.text

        await platform.press(BEN, request, "Approve")
        await platform.reply(said, "You may not approve")
        assert demo.calls == []
        await platform.press(CAT, request, "Approve")
        await platform.reply(said, "Result: a was updated")
        assert f"answered by {platform.name}:{platform.user_id(CAT)}" in await world.command("explain", 1)

    assert "".join(platform.texts(said)).count("One moment.") == 1


@pytest.mark.parametrize("config", ["", "tools.approvers = []\n"])
async def test_with_no_approvers_nobody_in_a_chat_may_approve(world, slack, model, demo, config):
    async with world.running(config + (approver(slack) if config else "") + demo.toml()):
        model.will_answer(Call("mcp__demo__update", key="a"))
        said = await slack.say(CAT, "update it")
        await slack.press(CAT, await slack.reply(said, "May I run"), "Approve")
        await slack.reply(said, "You may not approve")
        assert "mcp__demo__update" in await world.command("approvals")
    assert demo.calls == []


async def test_an_approval_survives_a_restart_is_used_once_and_expires(world, telegram, model, demo, monkeypatch):
    config = approver(telegram) + 'tools.real_values = ["*invite"]\nturns.concurrent = 1\n' + demo.toml()
    monkeypatch.setattr("gateway.store.calls.now", lambda: datetime.now(UTC) - timedelta(minutes=30))
    async with world.running(config):
        model.will_answer(Call("mcp__demo__update", key="old"))
        said = await telegram.say(AMY, "update it", room=0, mention=True)
        stale = await telegram.reply(said, "old")
        monkeypatch.setattr("gateway.store.calls.now", lambda: datetime.now(UTC))
        model.will_answer(Call("mcp__demo__invite", guests=[{"to": "[EMAIL_ADDRESS_1]\u202e"}]))
        await telegram.say(AMY, "invite jo@example.com", room=0, mention=True)
        fresh = await telegram.reply(said, "guests")
        await telegram.reply(await telegram.say(AMY, "meanwhile", room=0, mention=True), "Heard: meanwhile")

    let_time_pass(monkeypatch, timedelta(minutes=31))
    async with world.running(config):
        for post in (fresh, fresh, stale):
            await telegram.press(CAT, post, "Approve")
        for words in ("Result: invited 1", "already been answered", "has expired", "Nobody approved"):
            await telegram.reply(said, words)
        await telegram.reply(await telegram.say(AMY, "next", room=0, mention=True), "Heard: next")

    shown = fresh.text[fresh.text.index("{") : fresh.text.rindex("}") + 1]
    assert r"jo@example.com\u202e" in shown
    assert demo.calls == [("invite", json.loads(shown))]


async def test_a_typed_code_works_where_there_are_no_buttons(world, model, demo):
    sms = await world.add("sms")
    async with world.running(approver(sms) + demo.toml()):
        model.will_answer([Call("mcp__demo__update", key="a"), Call("mcp__demo__update", key="b")])
        said = await sms.say(AMY, "update both")
        await sms.say(CAT, f"!Deny {code_in((await sms.reply(said, 'May I run')).text).upper()}")
        await sms.say(CAT, "!approve " + code_in((await sms.reply(said, '"b"')).text))
        assert "denied this call" in (await sms.reply(said, "b was updated")).text
    assert demo.calls == [("update", {"key": "b"})]


async def test_the_admins_chat_is_asked_too_but_is_not_shown_another_chats_values(world, slack, model, demo):
    config = 'notify = "slack:CROOM1"\ntools.real_values = "*"\n' + approver(slack) + demo.toml()
    async with world.running(config):
        model.will_answer(Call("mcp__demo__update", key="[EMAIL_ADDRESS_1]"))
        said = await slack.say(AMY, "update jo@example.com")
        copy = await until(lambda: next((post for post in slack.posts if post.chat == "CROOM1"), None))
        await slack.press(CAT, copy, "Approve")
        await slack.reply(said, "Result: jo@example.com was updated")

    assert "[EMAIL_ADDRESS_1]" in copy.text
    assert not model.saw("jo@")


async def test_stop_withdraws_a_request_and_a_new_deny_rule_beats_an_approval(world, telegram, model, demo):
    async with world.running(approver(telegram) + demo.toml()):
        model.will_answer(Call("mcp__demo__update", key="a"), Call("mcp__demo__update", key="b"))
        said = await telegram.say(CAT, "first")
        withdrawn = await telegram.reply(said, '"a"')
        await telegram.say(CAT, "/stop")
        await telegram.press(CAT, withdrawn, "Approve")
        await telegram.reply(said, "was withdrawn")

        request = await telegram.reply(await telegram.say(CAT, "second"), '"b"')
        world.configure(
            approver(telegram) + "[[tools.rules]]\ntool = '*'\naction = 'deny'\nwhen = 'true'\n" + demo.toml()
        )
        await world.logged("was applied")
        await telegram.press(CAT, request, "Approve")
        await telegram.reply(said, "not permitted")
    assert demo.calls == []
