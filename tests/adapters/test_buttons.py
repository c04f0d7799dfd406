"""The part of the contract that is about approval requests."""

from dataclasses import replace
from uuid import uuid4

import pytest

from adapters.adapter import ApprovalRequest, Delivered, Unknown
from adapters.markup.document import Span
from tests.adapters.contract import FAKES, hear, on, send, texts
from tests.adapters.harness import running
from tests.adapters.posting import post_part
from tests.platforms.loopback import until
from tests.platforms.platform import AMY, BEN, Fault

REQUEST = ApprovalRequest(code="abcde", tool="delete_file", preview='{"path": "plans.txt"}')


@pytest.fixture
async def platform(request):
    async with FAKES[request.param]() as fake:
        yield fake


@pytest.fixture
async def host(platform):
    async with running(platform) as connected:
        yield connected


async def ask(host, address, text="May I?", key=None, repeat=False):
    return await post_part(
        host.adapter, address, (Span(text),), approval=REQUEST, key=key or str(uuid4()), repeat=repeat
    )


async def asked(platform, host, **where):
    """The message that led to a request, and the request's post."""
    said, message = await hear(platform, host, "tidy up", **where)
    assert isinstance(await ask(host, message.address), Delivered)
    return message, await platform.reply(said, "May I?")


def waiting(platform):
    """Telegram confirms the update and answers the press separately."""
    return {*platform.unacknowledged, *getattr(platform, "spinning", ())}


@on()
async def test_a_request_has_buttons_where_the_platform_does_and_other_posts_have_none(platform, host):
    message, post = await asked(platform, host)
    await send(host, message, "done")

    assert (post.text, post.buttons) == ("May I?", ["Approve", "Deny"] if "buttons" in platform.features else [])
    assert platform.posts[-1].buttons == []


@on("buttons")
async def test_c22_a_press_is_the_command_from_whoever_pressed(platform, host):
    _, bens = await hear(platform, host, "morning", BEN, room=0)
    message, post = await asked(platform, host, room=0, mention=True)
    said = await platform.press(BEN, post, "Deny")
    press = await host.message("/deny")
    await send(host, press, "You may not.")

    assert (press.text, press.mentioned, press.sender) == ("/deny abcde", True, bens.sender)
    assert press.address == message.address
    assert platform.texts(said) == ["May I?", "You may not."]
    await until(lambda: not waiting(platform))


@on("buttons", "threads")
async def test_a_press_in_a_thread_stays_in_it(platform, host):
    root, _ = await hear(platform, host, "plans", BEN, room=0)
    message, post = await asked(platform, host, room=0, thread=root, mention=True)
    await platform.press(AMY, post, "Approve")

    assert message.address.thread_id
    assert (await host.message("/approve")).address == message.address


@on("buttons", "threads")
async def test_a_press_at_the_top_level_stays_there_when_the_request_has_replies(platform, host):
    _, message = await hear(platform, host, "hello", room=0, mention=True)
    await ask(host, top := replace(message.address, thread_id=""))
    await hear(platform, host, "is that wise?", BEN, room=0, reply_to=platform.posts[0])
    await platform.press(AMY, platform.posts[0], "Approve")

    assert (await host.message("/approve")).address == top


@on("buttons")
async def test_c23_each_press_after_a_restart_is_a_message_of_its_own(platform):
    async with running(platform) as host:
        message, post = await asked(platform, host)
        await until(lambda: not platform.unacknowledged)
    async with running(platform) as host:
        for _ in range(2):
            await platform.press(AMY, post, "Approve")
        await until(lambda: texts(host).count("/approve abcde") == 2)

    assert {each.address == message.address for each in host.messages} == {True}


@on("buttons")
async def test_a_press_that_was_not_accepted_is_not_acknowledged(platform, host):
    _, post = await asked(platform, host)
    await until(lambda: not platform.unacknowledged)
    host.failing = True
    await platform.press(AMY, post, "Approve")
    pending = waiting(platform)
    await until(lambda: host.refusals and (host.errors or "socket" not in platform.features))

    assert pending
    assert pending <= waiting(platform)


@on("buttons")
async def test_button_data_that_is_not_exactly_ours_is_ignored(platform, host):
    _, post = await asked(platform, host)
    ours = post.button_data["Approve"]
    for data in (
        "vote",
        "/new",
        ours + "\n",
        ours + "f",
        ours.upper(),
        ours[:-1] + "l",
        ours.replace("approve", "new"),
    ):
        await platform.press(AMY, replace(post, button_data={"Other": data}), "Other")
    await platform.press(AMY, post, "Deny")
    await host.message("/deny")

    assert {event.text for event in host.events} == {"tidy up", "/deny abcde"}
    assert host.errors == []


@on("buttons")
async def test_a_request_of_full_length_shows_every_character_and_pings_nobody(platform, host):
    _, message = await hear(platform, host, "hello")
    text = "@here a<b "
    text += "x" * (host.adapter.capabilities.text_limit - len(host.adapter.render((Span(text),))))
    assert isinstance(await ask(host, message.address, text), Delivered)

    [post] = platform.posts
    assert ("".join(post.text.split()), post.buttons) == ("".join(text.split()), ["Approve", "Deny"])


@on("buttons", "reconcile")
async def test_a_repeated_request_is_not_posted_twice(platform, host):
    said, message = await hear(platform, host, "hello")
    await send(host, message, "first part")
    platform.faults.append(Fault("lose"))
    key = str(uuid4())

    assert isinstance(await ask(host, message.address, key=key), Unknown)
    assert isinstance(await ask(host, message.address, key=key, repeat=True), Delivered)
    assert [post.buttons for post in platform.posts_in(said)] == [[], ["Approve", "Deny"]]


@on()
async def test_a_typed_answer_arrives_with_its_code(platform, host):
    assert (await hear(platform, host, "/approve abcde"))[1].text == "/approve abcde"


@pytest.mark.parametrize("platform", ["slack", "slack-webhook", "telegram"], indirect=True)
async def test_a_native_command_keeps_its_code(platform, host):
    if platform.name == "slack":
        await platform.command(AMY, "approve abcde", "CROOM0")
    else:
        await platform.say(AMY, "/approve@Gatehouse_bot abcde", room=0)

    message = await host.message()
    assert (message.text, message.mentioned) == ("/approve abcde", True)
