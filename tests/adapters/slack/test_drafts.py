import pytest

from adapters.adapter import Delivered, Outgoing, Progress, Refused, Step
from adapters.markup.parse import parse
from gateway.outbound.replacing import finish_draft
from tests.adapters.harness import running
from tests.platforms.loopback import until
from tests.platforms.platform import AMY, Person


class Answering:
    """Drives one draft as the gateway does."""

    def __init__(self, adapter, question):
        self.adapter = adapter
        self.question = question
        self.id = ""

    async def show(self, markdown, **more):
        draft = Progress(
            question=self.question, part=parse(markdown), message_id=self.id, key=self.question.key, **more
        )
        outcome = await self.adapter.stream(draft)
        self.id = outcome.message_id if isinstance(outcome, Delivered) else self.id
        return outcome

    async def finish(self, markdown):
        answer = Outgoing(address=self.question.address, part=parse(markdown), key="answer", kind="answer")
        outcome = await finish_draft(self.adapter, self.id, answer) if self.id else None
        if self.id and outcome is None:
            await self.adapter.delete(answer.address, self.id)
        assert isinstance(outcome or await self.adapter.post(answer), Delivered)


@pytest.fixture
def asking(slack):
    async def ask(host):
        said = await slack.say(AMY, "hello", room=0, mention=True)
        return said, Answering(host.adapter, await host.message())

    return ask


async def test_a_stream_has_task_cards_and_live_links_and_needs_no_edit(slack, asking):
    async with running(slack) as host:
        _, draft = await asking(host)
        await draft.show("", steps=[Step(id="1", title="search", state="running")])
        assert slack.messages.tasks[draft.id] == {"1": ("search", "in_progress")}
        await draft.show("See https://example.net/a and **bo", steps=[Step(id="1", title="search", state="failed")])
        await draft.finish("See https://example.net/a and **bold**.")
    [post] = slack.posts
    assert [text for _, text in post.versions] == [
        "",
        *(f"See https://example.net/a and{end}" for end in ("", " bold.")),
    ]
    assert slack.messages.tasks[post.id] == {"1": ("search", "error")}
    assert slack.history[post.chat][post.id]["blocks"][-1]["type"] == "context_actions"
    assert (slack.messages.streams, slack.called("chat.update")) == ({}, [])


@pytest.mark.parametrize("mishap", ["unavailable", "expired", "rewritten", "append unknown", "stop unknown", "restart"])
async def test_edits_take_over_from_a_stream(slack, asking, mishap):
    errors = {
        "unavailable": ("chat.startStream", "unknown_method"),
        "append unknown": ("chat.appendStream", "internal_error"),
        "stop unknown": ("chat.stopStream", "internal_error"),
    }
    if mishap in errors:
        slack.errors[errors[mishap][0]].append(errors[mishap][1])
    async with running(slack) as host, running(slack) as after_restart:
        said = await slack.say(AMY, "hello", room=0, mention=True)
        draft = Answering(host.adapter, await after_restart.message())
        await draft.show("Other words" if mishap == "rewritten" else "One")
        if mishap == "expired":
            slack.messages.end_streams(said.thread)
        if mishap == "restart":
            draft.adapter = after_restart.adapter
        await draft.show("One two")
        assert slack.texts(said) == ["One two"]
        await draft.finish("One two three")
    assert [post.text for post in slack.posts] == ["One two three"]
    assert not slack.messages.streams


@pytest.mark.parametrize(("room", "method"), [(0, "chat.stopStream"), (None, "chat.update")])
async def test_a_finished_answer_does_not_wait_when_slack_limits_its_last_call(slack, monkeypatch, room, method):
    monkeypatch.setattr("adapters.slack.cleanup.RETRY_SECONDS", 0.05)
    async with running(slack) as host:
        said = await slack.say(AMY, "hello", room=room, mention=True)
        draft = Answering(host.adapter, await host.message())
        await draft.show("One")
        slack.errors[method].append(1)
        await draft.finish("One two")
        assert slack.texts(said) == ["One two"]
        await until(lambda: not slack.messages.streams)


@pytest.mark.parametrize(("room", "is_agent"), [(None, False), (0, False), (None, True)])
async def test_a_crowd_stays_within_the_tiers_and_leaves_nothing_behind(slack, room, is_agent):
    """Thirty drafts ask for far more than a minute's allowance of every method."""
    slack.tiers.enforce_all()
    if is_agent:
        slack.add_agent_view()
    async with running(slack) as host:
        asked = [
            await slack.say(Person(number, "Someone"), "hello", room=room, mention=True) for number in range(10, 40)
        ]
        await until(lambda: len(host.messages) == 30)
        drafts = [Answering(host.adapter, message) for message in host.messages]
        for draft in drafts:
            await host.adapter.show_typing(draft.question, True)
        outcomes = [await draft.show("word " * length) for length in range(1, 8) for draft in drafts]
        assert any(isinstance(outcome, Refused) for outcome in outcomes)
        for draft in drafts:
            await draft.finish("word " * 8 + "end")
            await host.adapter.show_typing(draft.question, False)
    assert [slack.texts(said) for said in asked] == [["word " * 8 + "end"]] * 30
    assert (slack.tiers.refused, slack.reactions, slack.messages.streams) == ([], set(), {})
    assert "processing" not in slack.statuses.values()
    assert len(slack.typing) == (30 if is_agent else 20)
