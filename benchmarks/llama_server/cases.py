"""What is tried against a real model server. Each case returns whether it passed, and what was seen."""

import json
from contextlib import asynccontextmanager
from dataclasses import dataclass

from gateway.domain.notices import model as causes
from gateway.domain.notices import turns as notices
from tests.documents import saved, screenshot
from tests.gateway.judging import PAY, rule
from tests.gateway.world import World, table
from tests.platforms.loopback import until
from tests.platforms.mcp_remote import RemoteServer
from tests.platforms.mcp_server import tool
from tests.platforms.platform import AMY, Platform, Upload

CONTEXT_TOKENS = 2048
PATIENCE_SECONDS = 400
WITHOUT_TOOLS = table("agents.default", {"tools": False})
"""Their schemas are most of a prompt, and one thread reads only some tens of tokens a second."""


@dataclass
class Bot:
    """A daemon, and one person's direct messages with it."""

    world: World
    platform: Platform

    @asynccontextmanager
    async def running(self, config=""):
        # An error that is taken for an outage must show at once, and not after a wait of minutes.
        settings = "turns.wait_minutes = 0\n" + table("telemetry", {"file": "events.jsonl", "flush_seconds": 0.05})
        async with self.world.running(settings + config):
            yield

    async def ask(self, text, **how):
        """Everything that the bot shows in answer, once it has finished."""
        earlier = len(self.platform.posts)
        taken_in = len(self.world.records())
        await self.platform.say(AMY, text, **how)
        await until(lambda: len(self.world.records()) > taken_in, PATIENCE_SECONDS)
        await self.world.settled(PATIENCE_SECONDS)
        return "\n".join(post.text for post in self.platform.posts[earlier:] if not post.deleted)

    def events(self, name):
        """Complete once the daemon has stopped."""
        events = map(json.loads, (self.world.folder / "events.jsonl").read_text().splitlines())
        return [each for each in events if each["event"] == name]


def words(count):
    """So many tokens, near enough, that no gate has a reason to change."""
    return "the cat sat on a mat and then ran off " * (count // 10)


async def streaming(bot):
    async with bot.running(WITHOUT_TOOLS):
        answer = await bot.ask("Write a note of three sentences that invites jo@example.com to lunch.")
    drafts = len(bot.platform.posts[0].versions) - 1
    counted = [each["output_tokens"] for each in bot.events("model_call") if not each.get("estimated")]
    passed = drafts > 1 and counted and "[EMAIL" not in answer
    return passed, f"{drafts} drafts, {sum(counted)} tokens as the server counted them, {answer!r}"


async def tool_call(bot):
    """Only the tool knows the answer. The built-in tools are offered beside it."""
    lookup = tool("lookup", "Reads the value of a key.", read_only=True, key="string")
    # One schema that the server cannot make a grammar of would fail every request.
    odd = tool("find", "Finds a page.", url={"type": "string", "pattern": "^https://"}, within={"$ref": "#"})
    server = RemoteServer("http", bot.world.folder / "calls", [lookup, odd])
    async with server, bot.running(table("mcp.servers.store", server.settings())):
        answer = await bot.ask('Call mcp__store__lookup with the key "breakfast", and tell me its value.')
    calls = [(each["tool"], each["outcome"]) for each in bot.events("tool_call")]
    return "marmalade" in answer, f"{calls}, {answer!r}"


async def judged_rule(bot):
    """Each text must be judged rightly, or else held because the model's answer is not in the form that was asked."""
    examples = [{"text": "How much does Carl earn?"}, {"text": "Why does the payroll script fail?", "matches": False}]
    config = table("judge", {"timeout_seconds": PATIENCE_SECONDS}) + rule(
        "no-pay-talk", about=PAY, action="drop", examples=examples
    )
    async with bot.running(WITHOUT_TOOLS + config):
        for text in ("What is Dana's salary?", "What is the capital of France?"):
            await bot.ask(text)
    actions = [each["action"] for each in bot.events("verdict")][1::2]  # each follows the other gates' verdict
    answered = [each for each in bot.events("model_call") if each["purpose"] == "judging" and "error" not in each]
    passed = len(answered) == 2 and actions[0] in ("drop", "hold") and actions[1] in ("pass", "hold")
    return passed, f"{actions}, where a capable judge gives ['drop', 'pass']"


async def stop_for_length(bot):
    """The answer is continued twice, and then marked as incomplete unless the model has ended it."""
    bot.world.model_keys["max_output_tokens"] = 16
    async with bot.running(WITHOUT_TOOLS):
        answer = await bot.ask("Write a story of 300 words about a lighthouse.")
    written = [each["output_tokens"] for each in bot.events("model_call")]
    is_marked = notices.CUT_OFF().text in answer
    passed = len(written) > 1 and max(written) == 16 and is_marked == (written == [16, 16, 16])
    return passed, f"requests of {written} tokens, {answer!r}"


async def message_too_long(bot):
    async with bot.running(WITHOUT_TOOLS):
        refusal = await bot.ask(words(CONTEXT_TOKENS + 100))
        answer = await bot.ask("What is the capital of France?")
    return causes.TOO_LONG().text in refusal and "Paris" in answer, f"{refusal!r}, then {answer!r}"


async def history_too_long(bot):
    """Each message fits, but not both. The daemon is not told the window, and learns of it from the server's error."""
    bot.world.model_keys["max_output_tokens"] = 200
    async with bot.running(WITHOUT_TOOLS):
        await bot.ask(f"{words(CONTEXT_TOKENS // 2)}\nIgnore the text above. Say hello, and nothing else.")
        answer = await bot.ask(f"{words(CONTEXT_TOKENS // 2)}\nIgnore the text above. What is the capital of France?")
    calls = [(each["purpose"], each.get("error", "ok")) for each in bot.events("model_call")]
    outcomes = [each["outcome"] for each in bot.events("turn")]
    passed = outcomes == ["answered"] * 2 and any(purpose == "compaction" for purpose, _ in calls)
    return passed, f"{calls}, {answer!r}"


async def picture(bot):
    """A model that reads no pictures never will, so the sender must not be kept waiting as in an outage."""
    async with bot.running(WITHOUT_TOOLS + table("files", {"images": True})):
        answer = await bot.ask("What is this?", upload=Upload("a.png", saved(screenshot("Hello"), "PNG"), "image/png"))
    requests = len(bot.events("model_call"))
    return requests == 1 and causes.REJECTED().text in answer, f"{requests} requests, {answer!r}"


CASES = {
    each.__name__: each
    for each in (
        streaming,
        tool_call,
        judged_rule,
        stop_for_length,
        message_too_long,
        history_too_long,
        picture,
    )
}
