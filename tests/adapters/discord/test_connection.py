import pytest

from adapters.adapter import ConnectionLostError, SetupError
from adapters.discord import connection
from adapters.message import Malformed
from tests.adapters.harness import running
from tests.platforms.discord import GUILD, TOKEN
from tests.platforms.loopback import until
from tests.platforms.platform import AMY


@pytest.mark.parametrize(("code", "fix"), [(4004, "token"), (4014, "Message Content"), (4011, "sharding")])
async def test_a_close_code_that_needs_an_operator_is_one_line(discord, code, fix):
    discord.gateway.close_code = code
    async with running(discord, wait=False) as host:
        [error] = await until(lambda: host.errors)

    assert isinstance(error, SetupError)
    assert fix in str(error)
    assert "\n" not in str(error)


async def test_a_token_pasted_with_its_prefix_and_a_line_break_works(discord):
    async with running(discord, settings=discord.settings() | {"token": f"Bot {TOKEN}\r\n"}):
        assert discord.gateway.identifies[0]["token"] == TOKEN


async def test_a_broken_socket_is_resumed_and_what_was_missed_is_replayed(discord, host):
    discord.gateway.drop(resumable=True)
    await discord.say(AMY, "in the gap")

    await host.message("in the gap")
    await until(lambda: host.connected)
    assert (len(discord.gateway.identifies), discord.gateway.resumes, host.errors) == (1, 1, [])


async def test_sockets_that_keep_breaking_are_left_to_the_back_off(discord, host):
    discord.gateway.drop(resumable=True)
    await until(lambda: discord.gateway.resumes and host.connected)
    discord.gateway.drop(resumable=True)

    [error] = await until(lambda: host.errors)
    assert isinstance(error, ConnectionLostError)
    assert discord.gateway.resumes == 1


async def test_c24_a_quiet_socket_is_left_alone_and_a_dead_one_is_replaced(discord, monkeypatch):
    monkeypatch.setattr(connection, "SILENCE_SECONDS", 1)
    discord.gateway.heartbeat_ms = 100
    async with running(discord) as host:
        await until(lambda: discord.gateway.heartbeats > 13)
        assert (host.connected, discord.gateway.resumes, len(discord.gateway.identifies)) == (True, 0, 1)

        discord.gateway.connection.silent = True
        await discord.say(AMY, "anyone?")
        await until(lambda: not host.connected)
        await host.message("anyone?")
        await until(lambda: host.connected)


async def test_unreadable_events_of_any_kind_are_recorded_within_the_same_session(discord, host):
    await discord.gateway.connection.send("not JSON")
    names = ("MESSAGE_CREATE", "MESSAGE_UPDATE", "MESSAGE_DELETE", "INTERACTION_CREATE", "GUILD_CREATE")
    for name in names:
        await discord.gateway.dispatch(name, None)
    await discord.gateway.dispatch("THREAD_CREATE", {"guild_id": GUILD})
    await discord.say(AMY, "still here")

    await host.message("still here")
    assert [type(each) for each in host.events[:-1]] == [Malformed] * (len(names) + 2)
    assert (len(discord.gateway.identifies), discord.gateway.resumes) == (1, 0)


@pytest.mark.parametrize(("left", "wait"), [(100, 360), (0, 36_000)])
async def test_the_days_last_sessions_are_spread_out_so_that_the_token_is_not_reset(discord, host, left, wait):
    discord.sessions_left = left
    await discord.drop_connections()

    await until(lambda: len(host.errors) > 1)
    assert host.errors[1].retry_after == pytest.approx(wait, abs=30)
    assert len(discord.gateway.identifies) == 1
