from adapters.adapter import Delivered, Progress
from adapters.markup.parse import parse
from tests.adapters.contract import hear


def progress(question, text, activity=""):
    return Progress(question=question, part=parse(text), activity=activity, key="k")


async def test_a_private_chat_gets_a_draft_that_names_the_tool_and_can_be_stopped(telegram, host):
    said, question = await hear(telegram, host, "look it up")
    assert await host.adapter.stream(progress(question, "", "Running search")) == Delivered("")
    await host.adapter.stream(progress(question, "See https://example.com/?q=1"))
    first, second = telegram.calls["sendMessageDraft"]
    stopped = {"chat": {"id": int(said.chat), "type": "private"}, "draft_id": int(first["draft_id"])}
    await telegram.deliver(stopped_message_generation=stopped)
    stop = await host.message("/stop")

    assert (first["text"], first["can_stop"], first["draft_id"]) == ("Running search", "true", second["draft_id"])
    assert "https://" not in second["text"]
    assert (stop.address, stop.sender.id) == (question.address, question.sender.id)
    assert not telegram.posts


async def test_a_group_and_an_older_server_get_edits_instead(telegram, host):
    _, in_group = await hear(telegram, host, "one", room=0, mention=True)
    _, direct = await hear(telegram, host, "two")
    telegram.unknown_methods.add("sendMessageDraft")

    assert [await host.adapter.stream(progress(each, "So")) for each in (in_group, direct, direct)] == [None] * 3
    assert len(telegram.calls["sendMessageDraft"]) == 1
