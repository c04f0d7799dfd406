"""One turn answers several people, and something happens to one of their messages."""

import pytest

from tests.gateway.scenes import HOLD, code_in, share_a_turn
from tests.platforms.model import Call, Failure
from tests.platforms.platform import AMY, BEN


async def test_a_release_leaves_a_resumed_turn_whole_and_its_guest_in_it(world, telegram, model, demo):
    config = f'roles.guest.users = ["telegram:{telegram.user_id(AMY)}"]\n'
    config += '[[tools.rules]]\ntool = "*invite"\naction = "deny"\nroles = ["guest"]\n'
    config += '[[tools.rules]]\ntool = "*invite"\naction = "allow"\n' + HOLD + demo.toml()
    messages = [(BEN, "update it"), (BEN, "a refund"), (AMY, "invite the team")]
    step = [Call("mcp__demo__update", key="a"), Call("mcp__demo__invite", guests=[])]
    async with world.running(config):
        said = await share_a_turn(world, telegram, model, messages, step)
        request = await telegram.reply(said, "May I run")
        busy = model.will_stall()
        await telegram.say(BEN, "meanwhile", room=0, mention=True)
        await model.asked("meanwhile")
        await world.command("held", "release", 3)
        await world.command("approvals", "approve", code_in(request.text))
        busy.set()
        await telegram.reply(said, "Heard: a refund")
        await world.settled()
    assert [name for name, _ in demo.calls] == ["update"]
    assert model.requests[-1].everything.count("invite the team") == 1


async def test_forgetting_amy_does_not_silently_drop_bens_message(world, telegram, model, demo):
    async with world.running(demo.toml()):
        messages = [(BEN, "Ben's question"), (AMY, "update it")]
        said = await share_a_turn(world, telegram, model, messages, Call("mcp__demo__update", key="a"))
        await telegram.reply(said, "May I run")
        await world.command("forget", "--user", f"telegram:{telegram.user_id(AMY)}")
        await telegram.reply(said, "Please send it again")
    assert demo.calls == []


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)  # it reads the database's file
async def test_forget_erases_the_calls_of_a_shared_turn_that_failed(world, telegram, model, demo):
    async with world.running(demo.toml()):
        messages = [(BEN, "hello"), (AMY, "look up my-diagnosis")]
        answers = Call("mcp__demo__lookup", key="my-diagnosis"), Failure(400)
        await telegram.reply(await share_a_turn(world, telegram, model, messages, *answers), "could not answer")
        assert b"my-diagnosis" in world.on_disk()
        await world.command("forget", "--user", f"telegram:{telegram.user_id(AMY)}")
    assert b"my-diagnosis" not in world.on_disk()


async def test_explain_shows_the_turn_of_a_later_message_of_a_parked_turn(world, telegram, model, demo):
    async with world.running(demo.toml()):
        messages = [(BEN, "hello"), (AMY, "update it")]
        said = await share_a_turn(world, telegram, model, messages, Call("mcp__demo__update", key="a"))
        await telegram.reply(said, "May I run")
        explained = await world.command("explain", 3)
    assert "The model read" in explained
    assert "mcp__demo__update" in explained
