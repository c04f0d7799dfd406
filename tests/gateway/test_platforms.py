"""Discord, Telegram and LINE as their users meet them, from the platform to the model and back."""

import asyncio

from tests.gateway.agent.tools.conftest import demo  # noqa: F401
from tests.platforms.loopback import until
from tests.platforms.model import Call
from tests.platforms.platform import AMY, BEN, Upload

TABLE = "| fruit | kg |\n| --- | ---: |\n| plums | 12 |"


async def test_a_reply_to_a_file_reads_it_and_a_table_is_drawn_as_the_platform_can(world, model):
    platforms = {name: await world.add(name) for name in ("discord", "telegram", "line")}
    model.default = lambda request: TABLE if "twelve kilos" in request.prompt else "No file."
    answers = {}
    async with world.running():
        for name, platform in platforms.items():
            file = await platform.say(BEN, "", room=0, upload=Upload("stock.txt", b"twelve kilos", "text/plain"))
            asked = await platform.say(AMY, "sum up this file", room=0, mention=True, reply_to=file)
            answers[name] = (await platform.reply(asked)).text

    assert "fruit  kg\n-----  --\nplums  12" in answers["discord"]
    assert answers["telegram"] == "fruit\tkg\nplums\t12"
    assert answers["line"] == "fruit: plums\nkg: 12"


async def test_slow_answers_arrive_whole_within_the_platforms_rates(world, model):
    discord = await world.add("discord", open_threads=True)
    telegram = await world.add("telegram")
    discord.enforces_rates = telegram.enforces_rates = True
    go_on = asyncio.Event()
    model.default = lambda _: ["We open at six ", go_on, "and shut at ten."]
    async with world.running():
        await until(lambda: "deny" in discord.commands)
        await discord.use_command(AMY, "ask", "When do we open?", room=0)
        in_group = await telegram.say(AMY, "when?", room=0, mention=True)
        direct = await telegram.say(BEN, "when?")
        await until(lambda: discord.posts and telegram.posts and telegram.calls["sendMessageDraft"])
        cost = await discord.use_command(BEN, "cost", room=0)
        await until(lambda: len(discord.receipts[cost.id]) == 2)
        go_on.set()
        await world.settled()

    whole = ["We open at six and shut at ten."]
    assert [post.text for post in discord.posts] == telegram.texts(in_group) == telegram.texts(direct) == whole
    assert discord.channels[discord.posts[0].thread]["name"] == "When do we open?"
    assert len(telegram.posts_in(direct)[0].versions) == 1
    assert (discord.limited, telegram.limited) == (0, 0)


async def test_a_slow_tool_is_named_until_the_answer_takes_its_place(world, model, demo, monkeypatch):  # noqa: F811
    monkeypatch.setattr("gateway.outbound.tool_steps.SLOW_SECONDS", 0)
    discord = await world.add("discord")
    telegram = await world.add("telegram")
    model.default = lambda request: "Invited." if request.results else Call("mcp__demo__invite", guests=[])
    async with world.running('tools.rules = [{tool = "mcp__demo__invite", action = "allow"}]\n' + demo.toml()):
        tool_returns = demo.stall()
        in_channel = await discord.say(AMY, "invite them", room=0, mention=True)
        direct = await telegram.say(AMY, "invite them")
        await discord.reply(in_channel, "Running demo: invite")
        await until(lambda: any("Running demo: invite" in each["text"] for each in telegram.calls["sendMessageDraft"]))
        tool_returns.set()
        await world.settled()

    assert discord.texts(in_channel) == telegram.texts(direct) == ["Invited."]
