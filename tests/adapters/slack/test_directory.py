from datetime import UTC, datetime

import pytest

from adapters.adapter import ApprovalRequest, SetupError
from adapters.markup.parse import parse
from adapters.message import Address
from tests.adapters.harness import running
from tests.adapters.posting import post_part
from tests.platforms.loopback import until
from tests.platforms.platform import AMY, BEN

COLLEAGUE = {"team_id": "TSIBLING", "enterprise_user": {"enterprise_id": "EHOME"}}
PARTNER = {"team_id": "TAWAY", "enterprise_user": {"enterprise_id": "EAWAY"}}


@pytest.mark.parametrize("backfilled", [False, True])
@pytest.mark.parametrize(
    ("profile", "fields", "external"),
    [
        ({"team_id": "THOME"}, {}, False),
        (COLLEAGUE, {"team": "TSIBLING", "user_team": "TSIBLING"}, False),
        (PARTNER, {"team": "THOME"}, True),
        ({"is_stranger": True}, {}, True),
        (None, {"user_team": "THOME"}, False),
        (None, {"user_team": "TAWAY"}, True),
        (None, {"team": None}, True),
    ],
)
async def test_outsiders_in_a_shared_channel_are_external(slack, profile, fields, external, backfilled):
    async def write():
        await slack.write(AMY, "hi", room=0, user="USOMEONE", envelope={"is_ext_shared_channel": True}, **fields)

    since = datetime.now(UTC)
    slack.identity = {"enterprise_id": "EHOME"}
    if profile:
        slack.users["USOMEONE"] = profile
    if backfilled:
        await write()
    async with running(slack, since=since) as host:
        if not backfilled:
            await write()
        assert (await host.message()).sender.external is external


async def test_a_failed_look_up_does_not_make_an_outsider_of_a_colleague(slack):
    async with running(slack) as host:
        slack.errors["users.info"].append(30)
        await slack.write(AMY, "first", team=None)
        assert not (await host.message("first")).sender.external
        await slack.say(BEN, "second")
        await host.message("second")
    assert len(slack.called("users.info")) == 1  # Retry-After is obeyed


async def test_user_groups_are_refreshed_and_outlast_an_outage(slack, monkeypatch):
    async def groups_after_refreshes(text):
        calls = len(slack.called("usergroups.list"))
        await until(lambda: len(slack.called("usergroups.list")) > calls + 1)
        await slack.say(AMY, text)
        return (await host.message(text)).sender.groups

    monkeypatch.setattr("adapters.slack.directory.GROUP_SECONDS", 0.02)
    slack.groups = {"SOPS": ["UPERSON1"], "SSALES": ["UPERSON2"]}
    async with running(slack) as host:
        assert await groups_after_refreshes("one") == {"SOPS"}
        slack.groups = {"SSALES": ["UPERSON1"]}
        assert await groups_after_refreshes("two") == {"SSALES"}
        slack.errors["usergroups.list"] += ["internal_error"] * 1000
        assert await groups_after_refreshes("three") == {"SSALES"}
    assert not host.errors


async def test_it_works_without_the_optional_scopes(slack):
    for method in ("usergroups.list", "users.conversations", "users.info"):
        slack.errors[method].append("missing_scope")
    async with running(slack) as host:
        await slack.say(AMY, "hello")
        sender = (await host.message()).sender
    assert (sender.id, sender.groups, host.errors) == ("UPERSON1", frozenset(), [])


async def test_a_revoked_token_stops_the_adapter(slack, monkeypatch):
    monkeypatch.setattr("adapters.slack.directory.GROUP_SECONDS", 0.02)
    async with running(slack) as host:
        slack.errors["usergroups.list"].append("token_revoked")
        [error] = await until(lambda: host.errors)
    assert isinstance(error, SetupError)
    assert "token_revoked" in str(error)


@pytest.mark.parametrize("errors", [[], ["internal_error"]])
async def test_a_press_brings_groups_and_marks_an_outsider_even_without_a_profile(slack, errors):
    ben = slack.user_id(BEN)
    slack.users[ben]["team_id"] = "TOTHER"
    slack.groups["SOPS"] = [ben]
    request = ApprovalRequest(code="abcde", tool="delete_file", preview="{}")
    async with running(slack) as host:
        room = Address(channel="slack", chat_id="CROOM0")
        await post_part(host.adapter, room, parse("May I?"), approval=request, key="a", repeat=False)
        slack.errors["users.info"] += errors
        await slack.press(BEN, slack.posts[0], "Approve")
        sender = (await host.message("/approve")).sender
    assert (sender.id, sender.external, sender.groups) == (ben, True, {"SOPS"})
