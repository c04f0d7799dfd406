from datetime import UTC, datetime, timedelta

import anyio

from adapters import feed
from adapters.message import Malformed
from adapters.sms import backfill
from tests.adapters.harness import running
from tests.platforms.loopback import until
from tests.platforms.platform import AMY, Upload
from tests.platforms.sms import NUMBER

HER = "+14155550101"


def ago(minutes):
    return datetime.now(UTC) - timedelta(minutes=minutes)


def texts(host):
    return [message.text for message in host.messages]


async def test_backfill_pages_through_what_was_missed_oldest_first(sms):
    sms.page_size = 2
    sms.receive(HER, "too old", at=ago(20))
    for n in range(5):
        sms.receive(HER, f"missed {n}", at=ago(9 - n))
    sms.receive(HER, "HELP")
    sms.record("outbound-api", NUMBER, HER, "ours")
    sms.receive(HER, "listen", [Upload("", b"sound", voice=True)])
    async with running(sms, since=ago(10)) as host:
        assert texts(host) == [*(f"missed {n}" for n in range(5)), "listen"]
        assert host.messages[0].sent_at < ago(8)
        assert await host.adapter.download(host.messages[-1].attachments[0], 10) == b"sound"


async def test_a_bad_record_is_recorded_and_skipped(sms):
    for text in ("one", "bad", "two"):
        sms.receive(HER, text)
    sms.log[1]["date_created"] = "yesterday"
    async with running(sms, since=ago(1)) as host:
        assert [getattr(event, "text", None) for event in host.events] == ["one", None, "two"]


async def test_a_message_that_twilio_is_still_receiving_is_given_a_minute(sms):
    for text, minutes in (("stuck", 2), ("arriving", 0)):
        sms.receive(HER, text, at=ago(minutes))
        sms.log[-1]["status"] = "receiving"
    async with running(sms, since=ago(5)) as host:
        assert texts(host) == ["stuck"]


async def test_a_backfill_past_the_limit_keeps_the_newest_and_says_so(sms, monkeypatch):
    monkeypatch.setattr(backfill, "MAX_BACKFILL", 2)
    for text in ("one", "two", "three"):
        sms.receive(HER, text)
    async with running(sms, since=ago(1)) as host:
        assert isinstance(host.events[0], Malformed)
        assert texts(host) == ["two", "three"]


async def test_a_webhook_waits_for_the_backfill(sms):
    sms.receive(HER, "missed")
    sms.hold_listings = anyio.Event()
    async with running(sms, since=ago(1), wait=False) as host:
        webhook = host.adapter.webhook

        async def release_the_listing_on_arrival(*arguments):
            sms.hold_listings.set()
            return await webhook(*arguments)

        host.adapter.webhook = release_the_listing_on_arrival
        await until(lambda: sms.listings)
        await sms.say(AMY, "live")
        assert [event.text for event in host.events] == ["missed", "live"]
        assert sms.unacknowledged == {}


async def test_a_webhook_that_cannot_wait_so_long_is_unacknowledged_but_not_lost(sms, monkeypatch):
    monkeypatch.setattr(feed, "BACKFILL_WAIT_SECONDS", 0)
    sms.receive(HER, "missed")
    sms.hold_listings = anyio.Event()
    async with running(sms, since=ago(1), wait=False) as host:
        await until(lambda: sms.listings)
        assert await sms.deliver(sms.receive(HER, "live")) == 503
        assert host.events == []
        sms.hold_listings.set()
        await until(lambda: host.connected)
        assert [event.text for event in host.events] == ["missed", "live"]


async def test_the_log_is_read_again_for_lost_webhooks_and_as_a_sign_of_life(sms, monkeypatch):
    monkeypatch.setattr(feed, "CHECK_SECONDS", 0.01)
    async with running(sms) as host:
        sms.receive(HER, "its webhook never came")
        await host.message()
        listings = sms.listings
        await until(lambda: sms.listings > listings + 1)
        assert len(host.events) == 1
        sms.listing_status = 503
        await until(lambda: not host.connected)
        sms.listing_status = 200
        await until(lambda: host.connected)
