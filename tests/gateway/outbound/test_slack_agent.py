"""The whole daemon as an agent on Slack."""

from asyncio import Event

from gateway.store.verdicts import Filter
from tests.gateway.agent.tools.conftest import demo  # noqa: F401
from tests.platforms.loopback import until
from tests.platforms.model import Call
from tests.platforms.platform import AMY, BEN, Person


async def test_a_visit_a_question_a_follow_up_feedback_and_the_stop_button(world, slack, model, demo, monkeypatch):  # noqa: F811
    monkeypatch.setattr("gateway.outbound.tool_steps.SLOW_SECONDS", 0)
    slack.add_agent_view()
    async with world.running('tools.rules = [{tool = "mcp__demo__*", action = "allow"}]\n' + demo.toml()):
        visit = await slack.open_messages_tab(AMY)
        await slack.reply(visit, "whoami")
        assert slack.prompts[visit.chat] == ["What can you do for me?", "Help me draft a message"]

        tool_returns = demo.stall()
        model.will_answer(Call("mcp__demo__update", key="a"), "It is **updated**.")
        said = await slack.say(AMY, "update it for jo@example.com")
        answer = await slack.reply(said)
        assert list(slack.messages.tasks[answer.id].values()) == [("demo: update", "in_progress")]
        await until(lambda: slack.titles)
        assert (slack.statuses, slack.titles) == ({said.id: "processing"}, {said.id: "update it for …"})
        tool_returns.set()
        await until(lambda: answer.text == "It is updated." and not slack.messages.streams)
        assert list(slack.messages.tasks[answer.id].values()) == [("demo: update", "complete")]

        def marked():
            with world.store.transaction() as tx:
                return tx.feedback.marked(Filter(), 10)

        await slack.give_feedback(AMY, answer, "negative_button")
        await until(marked)
        await slack.give_feedback(AMY, answer, "positive_button")
        await until(lambda: not marked())

        model.will_answer(["Let me see ", Event()])
        await slack.say(AMY, "and now?", thread=said)
        stopped = await slack.reply(said, "Let me see")
        assert model.saw("It is **updated**.")
        await slack.press_stop(AMY, said)
        await slack.reply(said, "Stopped.")
        await until(lambda: slack.statuses[said.id] == "active")
    assert (stopped.text.split(), slack.reactions) == (["Let", "me", "see", "…"], set())


async def test_commands_are_answered_to_their_sender_alone(world, slack):
    async with world.running():
        await slack.command(AMY, "cost", "CROOM0")
        await slack.say(BEN, "!whoami", room=0, mention=True)
        await slack.command(AMY, "new", "CROOM0")
        await until(lambda: len(slack.posts) == 3)
    readers = {post.text.split()[0]: slack.messages.private_to.get(post.id) for post in slack.posts}
    assert (readers.pop("Your"), readers.pop("You"), *readers.values()) == ("UPERSON1", "UPERSON2", None)


async def test_ten_streams_are_finished_though_every_allowance_for_drafts_is_used_up(world, slack, model):
    slack.add_agent_view()
    model.default = lambda _: ["The start ", model_ends, "and the end."]
    model_ends = Event()
    async with world.running():
        asked = [await slack.say(Person(10 + each, "Someone"), "hello", room=0, mention=True) for each in range(10)]
        await until(lambda: len(slack.messages.streams) == 10)
        slack.tiers.per_minute |= {"chat.appendStream": 0, "chat.update": 0, "chat.startStream": 0}
        model_ends.set()
        await until(lambda: [slack.texts(said) for said in asked] == [["The start and the end."]] * 10)
        await until(lambda: set(slack.statuses.values()) == {"active"})
    assert (slack.reactions, slack.messages.streams) == (set(), {})


async def test_a_tool_that_fails_just_before_the_answer_is_shown_as_failed(world, slack, model, demo, monkeypatch):  # noqa: F811
    async def fail(*_):
        await tool_fails.wait()
        raise ValueError("no such key")

    tool_fails = Event()
    demo.server.answer = fail
    monkeypatch.setattr("gateway.outbound.tool_steps.SLOW_SECONDS", 0)
    async with world.running('tools.rules = [{tool = "mcp__demo__*", action = "allow"}]\n' + demo.toml()):
        model.will_answer(Call("mcp__demo__update", key="a"), "It did not work.")
        answer = await slack.reply(await slack.say(AMY, "update it", room=0, mention=True))
        tool_fails.set()
        await until(lambda: not slack.messages.streams)
    assert (answer.text, *slack.messages.tasks[answer.id].values()) == ("It did not work.", ("demo: update", "error"))
