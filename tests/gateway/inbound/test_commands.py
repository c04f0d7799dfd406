from asyncio import Event

from tests.adapters.contract import on
from tests.platforms.loopback import until
from tests.platforms.platform import AMY, BEN


@on()
async def test_commands_are_answered_without_the_model(world, platform, model):
    async with world.running(f'[roles.admin]\nusers = ["{platform.name}:{platform.user_id(AMY)}"]'):
        for typed, answer in {"/help": "/whoami", "!WhoAmI": "in the role admin", " /status ": "fake"}.items():
            await platform.reply(await platform.say(AMY, typed), answer)
    assert not model.requests


async def test_native_commands_work(world, slack, model):
    discord = await world.add("discord")
    async with world.running():
        await slack.command(AMY, "whoami")
        await until(lambda: any(slack.user_id(AMY) in post.text for post in slack.posts))
        used = await discord.use_command(AMY, "whoami")  # from an app in German
        await until(lambda: f"Du bist discord:{discord.user_id(AMY)}" in str(discord.receipts[used.id]))
        await slack.command(AMY, "cost")
        await until(lambda: any("Your cost today" in post.text for post in slack.posts))
        used = await discord.use_command(AMY, "cost")
        await until(lambda: "Deine Kosten heute" in str(discord.receipts[used.id]))


async def test_a_stranger_gets_no_command(world, model):
    telegram = await world.add("telegram", allow=[])
    async with world.running():
        assert "code" in (await telegram.reply(await telegram.say(BEN, "/status"))).text
        await world.settled()
    assert len(telegram.posts) == 1


async def test_words_after_a_command_make_it_a_message(world, telegram):
    async with world.running():
        await telegram.reply(await telegram.say(AMY, "/help me write this"), "Heard: /help me write this")


async def test_new_waits_its_turn_and_forgets_only_its_own_thread(world, slack, model):
    async with world.running():
        await slack.reply(await slack.say(AMY, "in the DM"))
        go_on = model.will_stall()
        root = await slack.say(AMY, "before", room=0, mention=True)
        await model.asked("before")
        await slack.say(AMY, "!new", room=0, thread=root)
        await slack.say(AMY, "after", room=0, thread=root)
        await world.taken_in(4)
        go_on.set()
        await slack.reply(root, "after")
        await slack.reply(await slack.say(AMY, "more"), "more")

    assert slack.texts(root) == ["At last.", "Starting afresh.", "Heard: after"]
    assert "before" not in str((await model.asked("after")).messages[1:])
    assert "in the DM" in model.requests[-1].everything


async def test_stop_ends_the_running_turn_and_what_waits(world, telegram, model):
    async with world.running():
        model.will_answer(["So far", Event()])
        said = await telegram.say(AMY, "a long job")
        await until(lambda: "So far" in str(telegram.calls))  # a draft in a DM is no message
        await telegram.say(AMY, "queued")
        await telegram.reply(await telegram.say(AMY, "/status"), "1 being answered, 1 waiting")
        await telegram.reply(await telegram.say(AMY, "/stop"), "Stopped.")
        await telegram.reply(await telegram.say(AMY, "next"), "Heard: next")
        await telegram.reply(await telegram.say(AMY, "/stop"), "nothing to stop")

    assert "So far …" in telegram.texts(said)
    assert not model.saw("queued")


async def test_stop_works_past_the_rate_limit(world, telegram, model):
    async with world.running("gates.rate.per_minute = 1"):
        model.will_stall()
        said = await telegram.say(AMY, "a long job")
        await model.asked()
        await telegram.reply(await telegram.say(AMY, "and more"), "skipping the rest")
        await telegram.say(AMY, "/stop")
        await telegram.reply(said, "Stopped.")
        await telegram.say(AMY, "/stop")
        records = await world.taken_in(4)

    assert [record.state for record in records] == ["stopped", "dropped", "answered", "dropped"]


async def test_status_names_the_model_of_this_chats_agent_and_shows_the_plans_values(world, telegram):
    agents = "[agents.general]\n[agents.hr]\nmodel = 'openai-chat:discreet'\n"
    route = (
        f"[[gates.rules]]\nname = 'hr'\nwhen = 'user_id == \"{telegram.user_id(BEN)}\"'\naction = 'route'\nagent = 'hr'"
    )
    async with world.running(agents + route):
        assert "discreet" in (await telegram.reply(await telegram.say(BEN, "/status"), "Agent: hr")).text
        await telegram.reply(await telegram.say(AMY, "mail jo@example.com"), "Heard")
        address = world.records()[-1].address
        await world.store.run(
            lambda tx: tx.history.keep_plan(tx.conversations.open(address), "Mail [EMAIL_ADDRESS_1]", None, [])
        )
        status = await telegram.reply(await telegram.say(AMY, "/status"), "Agent: general")

    assert "discreet" not in status.text
    assert status.text.endswith("Plan:\nMail jo@example.com")
