from datetime import UTC, datetime, timedelta

from adapters.message import Address
from tests.adapters.harness import running
from tests.platforms.discord import GUILD, VIEW_AND_READ, error, rate_limit
from tests.platforms.platform import AMY, BEN


def lately():
    return datetime.now(UTC) - timedelta(minutes=1)


def histories_read(discord):
    return [call.split("/")[2] for call in discord.calls if call.startswith("GET") and call.endswith("/messages")]


async def test_a_long_gap_is_read_in_order_with_roles_and_one_look_up_for_each_author(discord):
    discord.roles[discord.user_id(AMY)] = ["11"]
    for number in range(250):
        await discord.say(AMY, str(number), room=0)

    async with running(discord, since=lately()) as host:
        assert [each.text for each in host.events] == [str(number) for number in range(250)]
        assert {(each.sender.groups, each.address.direct) for each in host.events} == {(frozenset({"11"}), False)}
    assert sum("/members/" in call for call in discord.calls) == 1


async def test_chats_with_nothing_new_and_chats_that_the_bot_may_not_read_are_not_asked_for(discord):
    discord.clock_offset = -3600
    await discord.say(AMY, "old", room=0)
    discord.clock_offset = 0
    await discord.say(AMY, "secret", room=1)
    await discord.say(AMY, "new", room=2)
    closed = {"id": GUILD, "type": 0, "allow": "0", "deny": VIEW_AND_READ}
    discord.channels[discord.rooms[1]]["permission_overwrites"] = [closed]

    async with running(discord, since=lately()) as host:
        assert [each.text for each in host.events] == ["new"]
    assert histories_read(discord) == [discord.rooms[2]]


async def test_a_refused_chat_is_skipped_while_a_rate_limit_and_a_server_error_are_waited_out(discord):
    for room, trouble in enumerate([error(403, 50001), rate_limit(0.05), error(502, 0)]):
        await discord.say(AMY, f"in {room}", room=room)
        discord.overrides[f"GET /channels/{discord.rooms[room]}/messages"] = [trouble]

    async with running(discord, since=lately()) as host:
        assert (sorted(each.text for each in host.events), host.errors) == (["in 1", "in 2"], [])


async def test_active_threads_and_the_bots_archived_threads_are_read(discord):
    active = await discord.say(AMY, "active", thread=await discord.say(BEN, "root", room=0))
    archived = await discord.say(AMY, "archived", thread=await discord.say(BEN, "root", room=1))
    discord.channels[archived.thread]["thread_metadata"]["archived"] = True
    known = [Address(channel="discord", chat_id=archived.chat, thread_id=archived.thread)]

    async with running(discord, since=lately(), known=known) as host:
        places = {each.text: (each.address.chat_id, each.address.thread_id) for each in host.events}
    assert places["active"] == (active.chat, active.thread)
    assert places["archived"] == (archived.chat, archived.thread)


async def test_a_server_that_was_down_at_the_start_is_read_when_it_returns(discord):
    await discord.say(AMY, "missed", room=0)
    discord.guild_is_down = True

    async with running(discord, since=lately()) as host:
        assert not host.events
        await discord.gateway.dispatch("GUILD_CREATE", discord.guild())
        await discord.say(AMY, "live", room=0)
        await host.message("live")
        assert [each.text for each in host.messages] == ["missed", "live"]
