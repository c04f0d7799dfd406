"""Approvals through a channel server, the chat page, the terminal and the HTTP API."""

import json
import sys

import anyio
import pytest

from gateway.runtime.daemon_lock import only_daemon
from tests.gateway.scenes import code_in
from tests.gateway.web.test_api import KEYS, SCRIPT, call
from tests.gateway.world import ADMIN_TOKEN, table
from tests.platforms.loopback import until
from tests.platforms.mcp_remote import RemoteServer
from tests.platforms.mcp_server import logged, tool
from tests.platforms.model import Call
from tests.platforms.platform import AMY

MESSAGE, VERDICT = "notifications/claude/channel", "notifications/claude/channel/permission"
RELAY_APPROVES = 'roles.approver.users = ["pager:relay"]\n'


class Pager(RemoteServer):
    def __init__(self, folder):
        super().__init__("ws", folder / "pager.jsonl", [tool("reply", chat_id="string", text="string")])
        self.experimental = {"claude/channel": {}, "claude/channel/permission": {}}

    def toml(self, *allow):
        return table("mcp.servers.pager", self.settings(allow=list(allow)))

    async def say(self, text):
        await self.notify(MESSAGE, {"content": text, "meta": {"chat_id": "ops", "user_id": "amy"}})

    async def request(self):
        return await until(lambda: next((p for m, p in self.notified if m == f"{VERDICT}_request"), None))

    async def answer_request(self, behavior):
        await self.notify(VERDICT, {"request_id": (await self.request())["request_id"], "behavior": behavior})

    @property
    def replies(self):
        return [each["arguments"]["text"] for each in logged(self.calls)]

    async def replied(self, containing):
        await until(lambda: any(containing in each for each in self.replies))


@pytest.fixture
async def pager(tmp_path):
    async with Pager(tmp_path) as server:
        yield server


async def test_a_relayed_approval_runs_the_call_once_across_a_restart(world, model, demo, pager):
    config = RELAY_APPROVES + 'tools.real_values = "*"\n' + demo.toml() + pager.toml("amy", "relay")
    async with world.running(config):
        model.will_answer(Call("mcp__demo__update", key="[EMAIL_ADDRESS_1]"))
        await pager.say("update jo@example.com")
        assert "jo@example.com" not in json.dumps(await pager.request())
    pager.session = None
    async with world.running(config):
        await pager.answer_request("allow")
        await pager.answer_request("allow")
        await pager.replied("jo@example.com was updated")
        await pager.replied("already been answered")
    assert len(demo.calls) == 1


async def test_a_relay_cannot_release_a_value_but_a_person_who_sees_it_in_the_chat_can(world, model, demo, pager):
    async with world.running('roles.approver.channels = "pager"\n' + demo.toml() + pager.toml("amy", "relay")):
        model.will_answer(Call("mcp__demo__update", key="[EMAIL_ADDRESS_1]"))
        await pager.say("update jo@example.com")
        await pager.replied('"key": "jo@example.com"')
        await pager.answer_request("allow")
        await pager.replied("Not approved")
        await pager.say(f"!approve {(await pager.request())['request_id']}")
        await pager.replied("was updated")
    assert demo.calls == [("update", {"key": "jo@example.com"})]


async def test_a_relay_that_is_not_let_in_is_ignored_like_any_bot(world, model, demo, pager):
    async with world.running(RELAY_APPROVES + demo.toml() + pager.toml("amy")):
        model.will_answer(Call("mcp__demo__update", key="a"))
        await pager.say("update it")
        await pager.answer_request("allow")
        await pager.say("hello")
        await pager.replied("Heard: hello")
        assert "mcp__demo__update" in await world.command("approvals")
        assert len(world.records()) == 2
    assert [each for each in pager.replies if "May I run" not in each] == ["Heard: hello"]
    assert demo.calls == []


async def test_tools_starts_no_second_copy_of_a_channel_server(world, demo, pager):
    world.configure(demo.toml() + pager.toml("amy"))
    assert "mcp__demo__update" in await world.command("tools")
    assert pager.headers == []


async def test_the_api_reports_the_request_and_only_an_approvers_key_answers_it(world, model, demo):
    async with world.running('roles.approver.users = ["api:script"]\n' + KEYS + demo.toml()):
        model.will_answer(["One moment.", Call("mcp__demo__update", key="a")])
        status, report = await call(world, data="update it")
        assert (status, report["status"]) == (202, "held")
        approve = f"!approve {code_in(report['notices'][0])}"
        assert "You may not" in (await call(world, data=approve))[1]["answer"]
        assert "Approved by api:script" in (await call(world, key=SCRIPT, data=approve))[1]["answer"]
        assert (await call(world, report["url"]))[1]["answer"] == "One moment.\n\nResult: a was updated"
    assert len(demo.calls) == 1


async def test_the_chat_page_shows_the_request_and_then_the_answer(world, model, demo):
    async def shown(events, containing):
        with anyio.fail_after(30):
            async for line in events.content:
                if containing in line.decode():
                    return line.decode()
        pytest.fail("the stream ended")

    headers = {"Authorization": f"Bearer {ADMIN_TOKEN}"}
    async with world.running(demo.toml()), world.http.get("/web/events", headers=headers) as events:
        model.will_answer(Call("mcp__demo__update", key="a"))
        await call(world, "/web/messages", ADMIN_TOKEN, data="update it")
        await call(world, "/web/messages", ADMIN_TOKEN, data=f"!approve {code_in(await shown(events, 'May I run'))}")
        await shown(events, "a was updated")
    assert len(demo.calls) == 1


async def test_the_terminal_shows_the_answer_of_a_turn_that_it_approved(world, model, demo):
    command = [sys.executable, "-m", "gateway", "chat", "--config", str(world.config_file)]
    model.will_answer(Call("mcp__demo__update", key="a"))
    with only_daemon(world.data), anyio.fail_after(120):
        async with world.running(demo.toml()), await anyio.open_process(command) as chat:
            printed = ""
            await chat.stdin.send(b"update it\n")
            while "!deny" not in printed:
                printed += (await chat.stdout.receive()).decode()
            await chat.stdin.send(f"!approve {code_in(printed)}\nbye\n".encode())
            await chat.stdin.aclose()
            printed += b"".join([each async for each in chat.stdout]).decode()
    assert len(demo.calls) == 1
    assert "a was updated" in printed


@pytest.mark.parametrize("name", ["slack", "discord", "telegram", "line"])
async def test_the_typed_code_works_in_a_group_as_the_request_spells_it(world, model, demo, name):
    platform = await world.add(name)
    async with world.running(f'roles.approver.users = ["{name}:{platform.user_id(AMY)}"]\n' + demo.toml()):
        model.will_answer(Call("mcp__demo__update", key="a"))
        said = await platform.say(AMY, "update it", room=0, mention=True)
        request = await platform.reply(said, "!approve")
        await platform.say(AMY, f"!approve {code_in(request.text)}", room=0, thread=said if said.thread else None)
        await platform.reply(said, "a was updated")
    assert len(demo.calls) == 1
