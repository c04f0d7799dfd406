import uuid
from dataclasses import replace

import pytest

from adapters.adapter import Delivered, Refused, Unknown
from adapters.line.settings import LineSettings
from adapters.markup.document import Span
from adapters.message import Address
from tests.adapters.posting import post_part
from tests.platforms.line import Line
from tests.platforms.platform import AMY, Fault


@pytest.fixture
async def address(line, host):
    await line.say(AMY, "hi")
    return host.messages[0].address


async def send(adapter, address, text, repeat=False):
    return await post_part(
        adapter, address, (Span(text),), key=str(uuid.uuid5(uuid.NAMESPACE_OID, text)), repeat=repeat
    )


def ways(line):
    return ["reply" if "replyToken" in post.raw else "push" for post in line.posts]


async def test_the_reply_token_is_used_once_and_then_parts_are_pushed(line, host, address):
    await send(host.adapter, address, "one")
    line.reply_tokens[address.route["reply_token"]] = address.chat_id  # so that a second use would show
    await send(host.adapter, address, "two")
    assert ways(line) == ["reply", "push"]


async def test_a_stale_token_is_not_tried(line, host, address):
    await send(host.adapter, replace(address, route={**address.route, "reply_until": "1"}), "late")
    assert ways(line) == ["push"]


async def test_a_token_that_line_rejects_falls_back_to_push(line, host, address):
    line.reply_tokens.clear()
    assert await send(host.adapter, address, "one") == Delivered(line.posts[0].id)
    assert ways(line) == ["push"]


async def test_a_rate_limit_does_not_spend_the_token(line, host, address):
    line.faults.append(Fault("limit"))
    assert (await send(host.adapter, address, "one")).retry_after is not None
    await send(host.adapter, address, "one")
    assert ways(line) == ["reply"]


async def test_a_push_whose_answer_was_lost_is_not_posted_twice(line, host, address):
    address = replace(address, route={})
    line.faults.append(Fault("lose"))
    assert isinstance(await send(host.adapter, address, "one"), Unknown)
    assert await send(host.adapter, address, "one", repeat=True) == Delivered(line.posts[0].id)
    assert ways(line) == ["push"]


async def test_a_reply_of_unknown_outcome_is_pushed(line, host, address):
    line.faults.append(Fault("error"))
    assert isinstance(await send(host.adapter, address, "one"), Unknown)
    await send(host.adapter, address, "one", repeat=True)
    assert ways(line) == ["push"]


async def test_a_used_up_quota_refuses_pushes_for_good_but_not_replies(line, host, address):
    line.quota = 0
    assert isinstance(await send(host.adapter, address, "one"), Delivered)
    outcome = await send(host.adapter, address, "two")
    assert outcome.retry_after is None
    assert "monthly quota" in outcome.reason


async def test_a_revoked_token_keeps_the_reply_for_later(line, host, address):
    line.token = "another"
    assert (await send(host.adapter, address, "one")).retry_after == 0


async def test_a_send_that_could_not_connect_is_certainly_not_delivered():
    async with Line() as line:
        adapter = LineSettings(**line.settings()).build()
    outcome = await send(adapter, Address(channel="line", chat_id="U1"), "one")
    await adapter.close()
    assert isinstance(outcome, Refused)
    assert outcome.retry_after == 0
