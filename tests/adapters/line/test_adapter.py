import anyio
import pytest

from adapters import feed
from adapters.adapter import DownloadError, SetupError
from adapters.message import Malformed
from tests.platforms.loopback import until
from tests.platforms.platform import AMY, BEN, Upload


@pytest.fixture
def quick_checks(monkeypatch):
    monkeypatch.setattr(feed, "CHECK_SECONDS", 0.01)


@pytest.mark.parametrize("body", [b"{", b"[]", b'{"events": 1}', b"\xff", b"[" * 100_000], ids=range(5))
async def test_a_signed_body_that_is_no_list_of_events_is_recorded(line, host, body):
    assert await line.post(body) == 200
    assert [type(event) for event in host.events] == [Malformed]


async def test_bad_events_do_not_take_their_neighbours_with_them(line, host):
    one, two = (line.event(AMY, {"type": "text", "text": text}) for text in ("one", "two"))
    timeless = line.event(AMY, {"type": "text", "text": "x"}) | {"timestamp": 10**30}
    climbing = line.event(AMY, {"type": "audio", "id": "../../info"})
    assert await line.deliver(one, timeless, climbing, two) == 200
    assert [getattr(event, "text", None) for event in host.events] == ["one", None, None, "two"]


async def test_an_event_that_could_not_be_stored_comes_first_without_a_redelivery(line, host):
    host.failing = True
    await line.say(AMY, "one")
    await until(lambda: not host.connected)
    assert len(line.unacknowledged) == 1
    host.failing = False
    await line.say(AMY, "two")
    assert [event.text for event in host.events] == ["one", "two"]
    await until(lambda: host.connected)


async def test_events_that_cannot_be_stored_do_not_pile_up(line, host, monkeypatch):
    monkeypatch.setattr(feed, "MAX_QUEUED_PER_CHAT", 2)
    host.failing = True
    for text in ("one", "two", "three"):
        await line.say(AMY, text)
    await until(lambda: not host.connected)
    host.failing = False
    await until(lambda: host.connected)
    assert [event.text for event in host.events] == ["one", "two"]


async def test_a_chat_whose_queue_is_full_leaves_room_for_others(line, host, monkeypatch):
    monkeypatch.setattr(feed, "MAX_QUEUED_PER_CHAT", 1)
    accept = host.accept
    host.accept = lambda event: anyio.sleep_forever() if event.text == "flood" else accept(event)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(line.say, AMY, "flood")
        await until(lambda: line.profile_requests)
        said = ((AMY, "too much"), (BEN, "may I?"))
        await line.deliver(*(line.event(person, {"type": "text", "text": text}) for person, text in said))
        assert [event.text for event in host.events] == ["may I?"]
        tasks.cancel_scope.cancel()


async def test_a_token_that_is_revoked_later_is_noticed(quick_checks, line, host):
    line.token = "another"
    await until(lambda: host.errors and not host.connected)
    assert isinstance(host.errors[0], SetupError)


async def test_content_that_is_not_ready_is_worth_another_try_and_unsent_content_is_not(line, host):
    said = await line.say(AMY, "", upload=Upload("a.m4a", b"sound", voice=True))
    [attachment] = host.messages[0].attachments
    line.download_status = 202
    with pytest.raises(DownloadError) as not_ready:
        await host.adapter.download(attachment, 100)
    line.download_status = 200
    assert await host.adapter.download(attachment, 100) == b"sound"
    await line.delete(said)
    with pytest.raises(DownloadError) as gone:
        await host.adapter.download(attachment, 100)
    assert (not_ready.value.passing, gone.value.passing) == (True, False)


async def test_external_content_is_never_fetched(line, host):
    provider = {"type": "external", "originalContentUrl": f"{line.url}/v2/bot/message/1/content"}
    await line.deliver(line.event(AMY, {"type": "audio", "contentProvider": provider}))
    with pytest.raises(DownloadError, match="not LINE's own"):
        await host.adapter.download(host.messages[0].attachments[0], 100)
    assert line.downloads == 0


@pytest.fixture
async def address(line, host):
    await line.say(AMY, "hi")
    return host.messages[0].address


async def test_the_loading_animation_shows_only_one_to_one(line, host, address):
    await line.say(AMY, "hi all", room=0, mention=True)
    for message in host.messages:
        await host.adapter.show_typing(message, True)
        await host.adapter.show_typing(message, False)
    assert line.typing == [address.chat_id]
