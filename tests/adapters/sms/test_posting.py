from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from adapters.adapter import Delivered, Refused, Unknown
from adapters.markup.document import Span
from adapters.message import Address
from adapters.sms.settings import SmsSettings
from tests.adapters.posting import post_part
from tests.platforms.platform import AMY, Fault
from tests.platforms.sms import NUMBER

HER = "+14155550101"


def ago(minutes):
    return datetime.now(UTC) - timedelta(minutes=minutes)


@pytest.fixture
async def address(sms, host):
    await sms.say(AMY, "hi")
    return host.messages[0].address


async def send(adapter, address, key="a", repeat=False):
    return await post_part(adapter, address, (Span("Done", frozenset({"bold"})),), key=key, repeat=repeat)


@pytest.mark.parametrize("prefix", ["", "Sent from your Twilio trial account - "])
async def test_a_lost_answer_is_found_in_the_log_even_after_a_restart(sms, host, address, prefix):
    sms.faults.append(Fault("lose"))
    assert isinstance(await send(host.adapter, address), Unknown)
    sms.log[-1]["body"] = prefix + sms.log[-1]["body"]
    restarted = SmsSettings(**sms.settings()).build()
    outcome = await send(restarted, address, repeat=True)
    await restarted.close()
    [post] = sms.posts
    assert (outcome, post.text) == (Delivered(post.id), "Done")


async def test_a_lost_answer_is_found_though_this_machines_clock_is_hours_ahead(sms, host):
    sms.clock_offset = timedelta(hours=-2)
    nobody = Address(channel="sms", chat_id="nobody", direct=True, route={"number": "+14155550199"})
    await send(host.adapter, nobody, key="so that the log is read", repeat=True)
    await sms.say(AMY, "hi")
    address = host.messages[0].address
    sms.faults.append(Fault("lose"))
    assert isinstance(await send(host.adapter, address), Unknown)

    assert await send(host.adapter, address, repeat=True) == Delivered(sms.posts[1].id)
    assert len(sms.posts) == 2


async def test_the_same_words_in_another_part_are_not_taken_for_this_one(sms, host, address):
    await send(host.adapter, address, key="a")
    await send(host.adapter, address, key="b", repeat=True)
    assert len(sms.posts) == 2


async def test_the_same_words_from_before_the_question_or_that_failed_are_not_taken_either(sms, host, address):
    sms.record("outbound-api", NUMBER, HER, "Done", at=ago(1))
    sms.record("outbound-api", NUMBER, HER, "Done")["status"] = "failed"
    assert await send(host.adapter, address, repeat=True) == Delivered(sms.posts[0].id)


async def test_a_repeat_waits_while_the_log_cannot_be_read(sms, host, address):
    sms.listing_status = 500
    assert (await send(host.adapter, address, repeat=True)).retry_after == 0
    assert sms.posts == []


async def test_an_opt_out_is_a_clear_refusal_for_good(sms, host, address):
    await sms.say(AMY, "STOP")
    outcome = await send(host.adapter, address)
    assert outcome.retry_after is None
    assert "21610" in outcome.reason
    assert "START" in outcome.reason
    await sms.say(AMY, "START")
    assert isinstance(await send(host.adapter, address), Delivered)


async def test_a_refusal_does_not_pass_on_the_number(sms, host, address):
    sms.faults.append(Fault("refuse"))
    assert await send(host.adapter, address) == Refused("the recipient's number is not valid (Twilio error 21211)")


async def test_a_chat_whose_number_is_unknown_is_refused(host, address):
    assert (await send(host.adapter, replace(address, route={}))).retry_after is None
