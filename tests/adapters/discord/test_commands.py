import anyio

from adapters.adapter import ApprovalRequest, Outgoing
from adapters.discord.commands import INTERACTION
from adapters.markup.parse import parse
from tests.adapters.contract import hear
from tests.adapters.harness import running
from tests.adapters.posting import post_part
from tests.platforms.discord import APPLICATION, error
from tests.platforms.loopback import until
from tests.platforms.platform import AMY

REGISTER = f"POST /applications/{APPLICATION}/commands"


async def test_only_changed_commands_are_registered_once_and_the_apps_others_stay(discord):
    discord.commands = {
        "help": {"name": "help", "description": "What the bot can do"},
        "deploy": {"name": "deploy", "description": "Another program's"},
    }
    async with running(discord) as host:
        await until(lambda: "deny" in discord.commands)
        await discord.say(AMY, "one round trip later")
        await host.message()
        await discord.drop_connections()
        await until(lambda: host.errors and host.connected)

    assert sorted(discord.commands) == ["approve", "ask", "deny", "deploy", "help", "new"]
    assert [call.split()[0] for call in discord.calls if call.endswith("/commands")] == ["GET", *["POST"] * 4]


async def test_a_refusal_to_register_is_not_fatal_and_is_tried_again_with_the_next_session(discord):
    discord.overrides[REGISTER] = [error(403, 50001)]
    async with running(discord) as host:
        await until(lambda: REGISTER in discord.calls)
        await discord.say(AMY, "hello")
        await host.message("hello")
        assert not host.errors

        await discord.drop_connections()
        await until(lambda: len(discord.commands) == 5)


async def test_a_command_is_offered_as_a_message_where_it_was_used(discord, host):
    discord.roles[discord.user_id(AMY)] = ["11"]
    await discord.use_command(AMY, "deploy", room=0)
    used = await discord.use_command(AMY, "new", thread=await discord.say(AMY, "root", room=0))

    message = await host.message("/")
    assert (message.text, message.mentioned, message.sender.groups) == ("/new", True, {"11"})
    assert (message.address.chat_id, message.address.thread_id) == (used.chat, used.thread)
    [receipt] = discord.receipts.pop(used.id)
    assert (receipt["data"]["content"], receipt["data"]["flags"] & 64) == ("Received `/new`.", 64)
    assert not discord.receipts


async def test_a_private_answer_replaces_the_receipt_and_is_not_posted(discord, host):
    used = await discord.use_command(AMY, "help", room=0)
    address = (await host.message()).address
    for first, text in [(True, "one"), (False, "two")]:
        await host.adapter.post(Outgoing(address=address, part=parse(text), key=text, first=first, private=True))

    _, one, two = discord.receipts[used.id]
    assert (one["content"], two["content"], two["flags"] & 64) == ("one", "two", 64)
    assert not discord.posts
    assert used.id not in address.lasting_route.get(INTERACTION, "")

    discord.overrides[f"PATCH /webhooks/{APPLICATION}/{used.id}/messages/@original"] = [error(401, 50027)]
    late = await host.adapter.post(Outgoing(address=address, part=parse("late"), key="late", private=True))
    assert late.retry_after is None


async def test_ask_shows_the_question_once_and_the_answer_replies_to_it(discord, host):
    await until(lambda: "deny" in discord.commands)
    used = await discord.use_command(AMY, "ask", "when do we open?", room=0)
    question = await host.message()
    await discord.gateway.dispatch("INTERACTION_CREATE", discord.interactions[used.id])
    await discord.use_command(AMY, "approve", "abcde", room=0)
    await host.message("/approve abcde")
    await post_part(host.adapter, question.address, parse("At six."), key="a", repeat=False)

    assert [each.text for each in host.messages] == ["when do we open?", "/approve abcde"]
    assert (question.mentioned, question.sender.language) == (True, "de")
    replied_to = discord.history[used.chat][discord.posts[0].raw["message_reference"]["message_id"]]
    assert (replied_to["id"], replied_to["content"]) == (question.key, ">>> when do we open?")


async def test_a_command_is_answered_while_earlier_events_are_still_being_stored(discord, host):
    host.accept = lambda _: anyio.sleep_forever()
    await discord.say(AMY, "slow")
    used = await discord.use_command(AMY, "help")

    assert [each["type"] for each in await until(lambda: discord.receipts[used.id])] == [4]


async def test_a_command_that_could_not_be_stored_says_so(discord, host):
    host.failing = True
    used = await discord.use_command(AMY, "help")

    await until(lambda: len(discord.receipts[used.id]) == 2)
    assert "try again" in discord.receipts[used.id][1]["content"]


async def test_a_press_brings_roles_and_does_not_wait_for_earlier_events(discord, host):
    discord.roles[discord.user_id(AMY)] = ["11"]
    _, message = await hear(discord, host, "tidy up", room=0)
    request = ApprovalRequest(code="abcde", tool="delete_file", preview="{}")
    await post_part(host.adapter, message.address, parse("May I?"), approval=request, key="a", repeat=False)
    accept = host.accept
    host.accept = lambda event: anyio.sleep_forever() if event.text == "slow" else accept(event)
    await discord.say(AMY, "slow", room=0)
    press = await discord.press(AMY, discord.posts[0], "Approve")

    assert await until(lambda: discord.receipts[press.id]) == [{"type": 6}]
    assert host.messages[-1].sender.groups == {"11"}
