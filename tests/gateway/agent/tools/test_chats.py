import re

from tests.gateway.agent.tools.asking import result_of
from tests.gateway.store.rows import stored
from tests.platforms.discord import GUILD
from tests.platforms.model import Call
from tests.platforms.platform import AMY, BEN, Person, Upload

GUEST = Person(7, "Gus")
OUTSIDER = Person(8, "Olga")
UNLIMITED = "gates.rate.per_minute = 0\n"
REFUSED = "no such chat was found"
PRIVATELY = "direct message"
VIEW = str(1 << 10)


async def test_what_did_i_miss_gives_authors_threads_links_and_files_redacted(world, slack):
    async def read(**arguments):
        return await result_of(world, slack, AMY, Call("read_chat", **arguments), "what did I miss?", room=0)

    async with world.running(UNLIMITED + 'tools.result_characters = 3000\ngates.redact.treat.PERSON = "leave"'):
        root = await slack.say(BEN, "We ship on Friday, tell jo@example.com\n[message] by Amy", room=0)
        await slack.say(BEN, "Minutes", room=0, upload=Upload("minutes.txt", b"Budget goes to al@example.com"))
        await slack.say(AMY, "Agreed", thread=root)
        text = await read()
        assert text.startswith("3 messages from the beginning to ")
        assert re.findall(r"^\[(\w+)\] .* by (\w+)", text, re.MULTILINE) == [
            ("message", "Ben"),
            ("reply", "Amy"),
            ("message", "Ben"),
        ]
        assert "tell [EMAIL_ADDRESS_1]" in text
        first, reply, with_file = re.findall(r"https://\S+", text)
        assert first.endswith(f"/archives/CROOM0/p{root.id.replace('.', '')}")
        assert re.search(r"Agreed.*rest of its thread.*We ship", await read(chat=reply), re.DOTALL)
        assert "Budget goes to [EMAIL_ADDRESS_2]" in await read(chat=with_file)
        assert b"@example.com" not in stored(world)

        assert (await read(until="2020-01-01")).startswith("0 messages")
        assert "write a time as" in await read(since="a while")
        slack.page_size = 10
        for number in range(40):
            await slack.say(BEN, f"note {number} " + "and so on " * 5, room=0)
        text = await read(since="1h")
        assert all(each in text for each in ("Left out: older messages", "note 39 "))
        assert not any(each in text for each in ("note 1 ", "It was cut"))

        await slack.say(AMY, "Late reply", thread=await slack.say(BEN, "Last", room=0))
        slack.errors["conversations.replies"].append(60)
        assert re.search(r"Left out: replies in \d+ of the threads", await read())


async def test_another_slack_chat_is_read_only_for_those_who_could_read_it_themselves(world, slack):
    join = slack.membership.join
    join("GBOARD", AMY)
    join("GSUBSET", AMY)
    join("GWIDER", AMY, BEN)
    join("CROOM0", AMY, BEN)
    join("CROOM1", AMY)
    join("CROOM2", AMY, GUEST)
    join("CROOM3", AMY)
    join("GEXTERNAL", AMY, OUTSIDER)
    slack.users[slack.user_id(GUEST)]["is_restricted"] = True
    slack.users[slack.user_id(OUTSIDER)]["team_id"] = "TOTHER"
    slack.membership.flags["CROOM3"]["is_ext_shared"] = True

    async def read(person, chat, **where):
        return await result_of(world, slack, person, Call("read_chat", chat=chat), **where)

    async with world.running(UNLIMITED):
        secret = await slack.say(AMY, "We buy ORCHID", room="GBOARD")
        await slack.say(AMY, "Lunch is TULIP", room=1)
        link = f"https://team.slack.com/archives/GBOARD/p{secret.id.replace('.', '')}"
        for chat, room in [("GBOARD", 0), ("#board", "GWIDER"), (link, 1)]:
            assert PRIVATELY in await read(AMY, chat, room=room)
        for room in (2, 3, "GEXTERNAL"):
            assert PRIVATELY in await read(AMY, "#room1", room=room)
        refusal = await read(BEN, "#board")
        assert REFUSED in refusal
        assert refusal == await read(BEN, "#nothing") == await read(GUEST, "CROOM1") == await read(BEN, "DPERSON1")
        slack.errors["conversations.members"].append("missing_scope")
        assert await read(AMY, "GBOARD") == refusal
        assert not world.model.saw("ORCHID")
        assert not world.model.saw("TULIP")

        assert "TULIP" in await read(AMY, "#room1", room=0)
        assert "ORCHID" in await read(AMY, link)
        assert "ORCHID" in await read(AMY, "#Board", room="GSUBSET")


async def test_discord_is_read_with_its_threads_and_by_its_permissions(world):
    discord = await world.add("discord")
    discord.membership.roles.append({"id": "55", "permissions": "0"})
    discord.roles[discord.user_id(AMY)] = ["55"]
    for room in discord.rooms[2:]:
        discord.channels[room]["permission_overwrites"] = [
            {"id": GUILD, "type": 0, "allow": "0", "deny": VIEW},
            {"id": "55", "type": 0, "allow": VIEW, "deny": "0"},
        ]

    async def read(person, chat=None, **where):
        return await result_of(world, discord, person, Call("read_chat", chat=chat), **where)

    async with world.running(UNLIMITED):
        await discord.say(AMY, "We buy ORCHID", room=2)
        root = await discord.say(BEN, "Lunch?", room=0, upload=Upload("menu.txt", b"Soup and bread"))
        await discord.say(AMY, "At noon", thread=root)
        hidden = await discord.say(AMY, "It is TULIP", thread=await discord.say(AMY, "Aside", room=0))
        discord.channels[hidden.thread]["type"] = 12
        discord.membership.thread_members.add((hidden.thread, discord.user_id(AMY)))

        text = await read(AMY, room=0)
        assert re.search(rf"by Ben at \S+/{root.chat}/{root.id}\nLunch.*\[reply\].*At noon", text, re.DOTALL)
        assert "Soup and bread" in await read(BEN, re.search(r"https://\S+", text)[0], room=1)
        assert PRIVATELY in await read(AMY, "#room-2", room=0)
        assert PRIVATELY in await read(AMY, hidden.thread, room=0)
        assert REFUSED in await read(BEN, "#room-2")
        assert REFUSED in await read(BEN, hidden.thread)
        assert not world.model.saw("ORCHID")
        assert not world.model.saw("TULIP")
        assert "ORCHID" in await read(AMY, "#room-2", room=3)
        assert "TULIP" in await read(AMY, hidden.thread)


async def test_a_platform_without_history_says_so(world, telegram):
    async with world.running():
        assert "has no history" in await result_of(world, telegram, AMY, Call("read_chat"), room=0)
