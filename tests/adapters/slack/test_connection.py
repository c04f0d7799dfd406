from adapters.adapter import ConnectionLostError, SetupError
from tests.adapters.harness import running
from tests.platforms.loopback import until
from tests.platforms.platform import AMY


async def test_c24_a_dead_socket_is_replaced_and_a_quiet_one_is_left_alone(slack, monkeypatch):
    monkeypatch.setattr("adapters.slack.connection.PING_SECONDS", 0.4)
    async with running(slack) as host:
        await until(lambda: slack.pings > 10)  # longer than a dead socket is given
        assert (slack.opened, host.connected, host.errors) == (1, True, [])

        slack.frozen.add(slack.sockets[0])
        slack.errors["apps.connections.open"] += ["internal_error"] * 1000
        await slack.say(AMY, "into the void")
        await until(lambda: len(host.errors) > 1)
        assert isinstance(host.errors[0], ConnectionLostError)
        assert not host.connected

        slack.errors.clear()
        await until(lambda: host.connected)
        await slack.say(AMY, "next")
        await host.message("next")
    assert [each.text for each in host.messages] == ["into the void", "next"]


async def test_a_routine_refresh_loses_nothing_and_needs_no_backfill(slack):
    async with running(slack) as host:
        [old] = slack.sockets
        await slack.push({"type": "disconnect", "reason": "warning"})
        await slack.say(AMY, "on the old socket")
        await until(lambda: len(slack.sockets) == 2)
        await slack.say(AMY, "on the new socket")
        await until(lambda: not slack.unacknowledged)
        await old.send_json({"type": "disconnect", "reason": "refresh_requested"})
        await old.close()
        await slack.say(AMY, "afterwards")
        await host.message("afterwards")
        assert (host.connected, host.errors, slack.opened) == (True, [], 2)
    assert [each.text for each in host.messages] == ["on the old socket", "on the new socket", "afterwards"]
    assert len(slack.called("users.conversations")) == 1


async def test_a_socket_that_closes_before_its_successor_is_up_leads_to_a_backfill(slack, monkeypatch):
    monkeypatch.setattr("adapters.slack.connection.POLL_SECONDS", 60)  # the handover itself has to notice
    async with running(slack) as host:
        await slack.push({"type": "disconnect", "reason": "refresh_requested"})
        await slack.drop_connections()
        await until(lambda: host.errors and host.connected)
    assert len(slack.called("users.conversations")) == 2


async def test_a_wrong_app_token_is_named(slack):
    async with running(slack, settings=slack.settings() | {"app_token": "xapp-wrong"}, wait=False) as host:
        [error] = await until(lambda: host.errors)
    assert isinstance(error, SetupError)
    assert "app_token" in str(error)
    assert "xapp-wrong" not in str(error)


async def test_socket_mode_switched_off_needs_an_admin(slack):
    async with running(slack) as host:
        await slack.push({"type": "disconnect", "reason": "link_disabled"})
        [error] = await until(lambda: host.errors)
    assert isinstance(error, SetupError)
