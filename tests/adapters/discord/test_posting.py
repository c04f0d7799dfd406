import anyio
import pytest

from adapters.adapter import Delivered, Refused, Unknown
from adapters.markup.parse import parse
from tests.adapters.harness import running
from tests.adapters.posting import post_part
from tests.platforms.loopback import until
from tests.platforms.platform import AMY, Fault


async def asked(discord, host, text="question"):
    await discord.say(AMY, text)
    return (await host.message(text)).address


async def test_sends_and_edits_ping_nobody_and_show_no_preview(discord, host):
    address = await asked(discord, host)
    part = parse("@everyone https://example.com")
    sent = await post_part(host.adapter, address, part, key="a", repeat=False)
    bodies = [discord.posts[0].raw]
    await host.adapter.edit(address, sent.message_id, part)
    bodies.append(discord.posts[0].raw)

    assert [(each["allowed_mentions"], each["flags"]) for each in bodies] == [({"parse": []}, 4)] * 2


async def test_the_library_neither_sleeps_through_a_rate_limit_nor_repeats_after_an_error(discord, host):
    address = await asked(discord, host)
    discord.faults.extend([Fault("limit", retry_after=2), Fault("error")])

    limited, failed = [await post_part(host.adapter, address, parse("hi"), key="a", repeat=False) for _ in range(2)]

    assert (type(limited), limited.retry_after, type(failed)) == (Refused, 2, Unknown)
    assert len(discord.attempts) == 2


async def test_a_cancelled_send_does_not_stall_the_next(discord, host):
    address = await asked(discord, host)
    discord.faults.append(Fault("hang"))
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(lambda: post_part(host.adapter, address, parse("one"), key="a", repeat=False))
        await until(lambda: discord.attempts)
        tasks.cancel_scope.cancel()

    with anyio.fail_after(10):
        assert isinstance(await post_part(host.adapter, address, parse("two"), key="b", repeat=False), Delivered)


@pytest.mark.parametrize("seconds_ago", [0, 3600])
async def test_a_repeat_after_a_restart_finds_the_post_by_its_nonce_or_in_the_history(discord, seconds_ago):
    discord.clock_offset = -seconds_ago
    discord.faults.append(Fault("lose"))
    async with running(discord) as host:
        address = await asked(discord, host)
        assert isinstance(await post_part(host.adapter, address, parse("Done."), key="a", repeat=False), Unknown)

    discord.clock_offset = 0
    async with running(discord) as host:
        outcome = await post_part(host.adapter, address, parse("Done."), key="a", repeat=True)

    assert [Delivered(post.id) for post in discord.posts] == [outcome]


async def test_a_repeat_is_not_taken_for_an_earlier_part_with_the_same_text(discord, host):
    discord.clock_offset = -3600
    address = await asked(discord, host)
    await post_part(host.adapter, address, parse("Done."), key="a", repeat=False)
    await post_part(host.adapter, address, parse("Done."), key="b", repeat=True)

    assert len(discord.posts) == 2


async def test_a_repeat_is_not_taken_for_the_same_answer_to_an_earlier_message(discord):
    discord.clock_offset = -3600
    async with running(discord) as host:
        await post_part(host.adapter, await asked(discord, host), parse("Done."), key="a", repeat=False)
    async with running(discord) as host:
        await post_part(host.adapter, await asked(discord, host, "again"), parse("Done."), key="b", repeat=True)

    assert len(discord.posts) == 2
