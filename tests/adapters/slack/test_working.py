import pytest

from tests.adapters.harness import running
from tests.platforms.loopback import until
from tests.platforms.platform import AMY


@pytest.mark.parametrize("room", [None, 0])
async def test_with_the_agent_view_a_question_is_a_thread_with_a_title_and_a_status(slack, room):
    slack.add_agent_view()
    async with running(slack) as host:
        said = await slack.say(AMY, "Where is\nthe key?", room=room, mention=True)
        message = await host.message()
        await host.adapter.show_typing(message, True)
        assert (message.address.thread_id, slack.titles) == (said.id, {said.id: "Where is the key?"})
        assert (slack.statuses, slack.reactions) == ({said.id: "processing"}, set())
        await host.adapter.show_typing(message, False)
    assert slack.statuses == {said.id: "active"}


@pytest.mark.parametrize("method", ["reactions.remove", "agents.sessions.setStatus"])
async def test_a_sign_that_could_not_be_cleared_is_cleared_later(slack, monkeypatch, method):
    monkeypatch.setattr("adapters.slack.cleanup.RETRY_SECONDS", 0.05)
    if method != "reactions.remove":
        slack.add_agent_view()

    def is_showing():
        return bool(slack.reactions) or "processing" in slack.statuses.values()

    async with running(slack) as host:
        await slack.say(AMY, "hello")
        await host.adapter.show_typing(await host.message(), True)
        assert is_showing()
        slack.errors[method] += ["internal_error", "internal_error"]
        await host.adapter.show_typing(await host.message(), False)
        await until(lambda: not is_showing())
