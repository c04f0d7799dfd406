from dataclasses import replace
from functools import partial

import pytest

from adapters.adapter import Delivered, Outgoing, Refused, Unknown
from adapters.markup.document import Span
from adapters.message import Address
from tests.adapters.harness import running
from tests.adapters.posting import post_part
from tests.platforms.platform import AMY, Fault
from tests.platforms.slack import Slack

ANSWER = (Span("the answer"),)


@pytest.mark.parametrize("room", [None, 0])
async def test_an_unknown_send_is_found_by_its_key_and_never_posted_blindly(slack, room):
    async with running(slack) as host:
        await slack.say(AMY, "hello", room=room)
        address = (await host.message()).address
        send = partial(post_part, host.adapter)
        slack.faults.append(Fault("lose"))
        assert isinstance(await send(address, ANSWER, key="a", repeat=False), Unknown)
        slack.errors["conversations.history" if room is None else "conversations.replies"].append("internal_error")
        assert (await send(address, ANSWER, key="a", repeat=True)).retry_after == 0
        assert await send(address, ANSWER, key="a", repeat=True) == Delivered(slack.posts[0].id)
        assert len(slack.attempts) == 1
        assert await send(address, ANSWER, key="b", repeat=True) == Delivered(slack.posts[1].id)
    assert (slack.posts[0].raw["unfurl_links"], slack.posts[0].raw["unfurl_media"]) == ("false", "false")


async def test_a_command_in_a_chat_without_the_bot_is_answered_to_its_sender(slack):
    async with Slack() as elsewhere, running(slack) as host:
        await slack.command(AMY, "help", "CELSEWHERE")
        address = (await host.message()).address
        sent = await post_part(host.adapter, address, ANSWER, key="a", repeat=False)
        assert sent.message_id  # a draft without an id would be posted again with each update
        edited = await host.adapter.replace(sent.message_id, Outgoing(address=address, part=ANSWER, key="a"))
        assert edited.retry_after is None
        foreign = replace(address, route={"response_url": f"{elsewhere.url}/response"})
        assert isinstance(await post_part(host.adapter, foreign, ANSWER, key="b", repeat=False), Refused)
    assert ([each["text"] for each in slack.responses], elsewhere.responses) == (["the answer"], [])


async def test_a_reply_waits_for_a_new_token(slack):
    async with running(slack) as host:
        slack.errors["chat.postMessage"].append("token_revoked")
        outcome = await post_part(
            host.adapter, Address(channel="slack", chat_id="CROOM0"), ANSWER, key="a", repeat=False
        )
    assert (type(outcome), outcome.retry_after) == (Refused, 0)
    assert "(token_revoked): set bot_token" in outcome.reason
