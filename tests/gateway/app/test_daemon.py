"""How a daemon in a process of its own stops."""

import signal

import anyio

from gateway.turns.scheduler import GRACE_SECONDS
from tests.gateway.world import table
from tests.platforms import mcp_server
from tests.platforms.model import Call
from tests.platforms.platform import AMY

TOOL = "mcp__demo__wait_then_update"


async def test_sigterm_lets_a_tool_finish_and_a_second_signal_does_not_wait(world, telegram, model):
    calls = world.folder / "calls.jsonl"
    release = world.folder / "release"
    config = table("mcp.servers.demo", mcp_server.settings(calls))
    config += table("[tools.rules]", {"tool": TOOL, "action": "allow"})

    async with world.process(config) as process:
        model.will_answer([Call(TOOL, path=str(release))])
        said = await telegram.say(AMY, "update it")
        await world.poll(lambda: mcp_server.logged(calls))
        process.send_signal(signal.SIGTERM)
        await world.logged("Stopping")
        release.touch()
        assert await process.wait() == 0

    world.log.clear()
    async with world.process(config) as process:
        await telegram.reply(said, "wait_then_update is done")
        assert len(mcp_server.logged(calls)) == 1

        model.will_answer([Call(TOOL, path=str(world.folder / "never"))])
        await telegram.say(AMY, "and again")
        await world.poll(lambda: len(mcp_server.logged(calls)) == 2)
        process.send_signal(signal.SIGINT)
        await world.logged("Stopping")
        process.send_signal(signal.SIGINT)
        with anyio.fail_after(GRACE_SECONDS - 1):
            assert await process.wait() == 0
