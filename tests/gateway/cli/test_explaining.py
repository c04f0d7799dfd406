"""`log`, `explain`, `held` and `replay`, beside a running daemon."""

import asyncio
import json
import sys

import pytest

from adapters.message import Address, Message, Sender
from gates.decision import Decision
from gateway.common.clock import now
from gateway.common.errors import GatehouseError
from gateway.store.verdicts import Verdicts
from tests.gateway.world import on_both_databases
from tests.platforms.loopback import until
from tests.platforms.platform import AMY, BEN, Upload

RULES = """
[[gates.rules]]
name = "review"
when = 'text.contains("review")'
action = "hold"
[[gates.rules]]
name = "spam"
when = 'text.contains("airdrop")'
action = "drop"
[[gates.rules]]
name = "caps"
when = 'text.contains("LOUD")'
action = "drop"
shadow = true
"""


async def lines(world, *words):
    return [json.loads(line) for line in (await world.command(*words, "--json")).splitlines()]


async def test_log_filters_and_explain_shows_the_whole_way(world, telegram):
    async with world.running(RULES):
        await telegram.reply(await telegram.say(AMY, "mail jo@example.com \x1b[2J [bold]"))
        await telegram.say(BEN, "airdrop")
        await telegram.reply(await telegram.say(BEN, "LOUD"))
        await world.settled()

        async def ids(*words):
            return [each["id"] for each in await lines(world, "log", *words)]

        assert await ids() == await ids("--since", "5m", "--channel", "Telegram") == [1, 2, 3]
        assert await ids("--action", "DROP") == await ids("--gate", "rule:spam") == [2]
        assert await ids("--shadow") == await ids("-n", "1") == [3]
        assert await ids("--user", f"telegram:{telegram.user_id(AMY)}") == [1]
        table = await world.command("log")
        explained = await world.command("explain", 1)
        with pytest.raises(GatehouseError, match="no message 9"):
            await world.command("explain", 9)

    assert "rule:caps would drop" in table
    assert r"mail [EMAIL_ADDRESS_1] \x1b[2J [bold]" in table
    words = [
        "addressed",
        "access",
        "rule:spam",
        "hid EMAIL_ADDRESS",
        "The model read:\n<channel",
        "Answer (sent",
        "Heard",
    ]
    assert sorted(words, key=explained.index) == words
    assert not any(each in table + explained for each in ("jo@", "\x1b"))


async def test_log_follows(world, telegram):
    command = [sys.executable, "-m", "gateway", "log", "-f", "--json", "--config", world.config_file]
    async with world.running():
        following = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
        try:
            for word in ("one", "two"):
                await telegram.say(AMY, word)
                assert json.loads(await asyncio.wait_for(following.stdout.readline(), 120))["text"] == word
        finally:
            following.kill()
            await following.wait()


async def test_a_released_message_meets_the_remaining_gates_and_a_discarded_one_gets_a_notice(world, telegram, model):
    async with world.running(RULES):
        for text in ("review jo@example.com", "review airdrop", "review this"):
            said = await telegram.say(AMY, text)
        await telegram.reply(await telegram.say(AMY, "meanwhile"), "Heard: meanwhile")
        assert [each["text"] for each in await lines(world, "held")][:1] == ["review [EMAIL_ADDRESS_1]"]
        assert b"jo@example" not in world.on_disk()

        await world.command("held", "release", 1, 2)
        await world.command("held", "discard", 3)
        await telegram.reply(said, "Heard: review jo@example.com")
        await telegram.reply(said, "will not be answered")
        await until(
            lambda: [each.state for each in world.records()] == ["answered", "dropped", "discarded", "answered"]
        )
        assert "released by an admin" in await world.command("explain", 1)
        assert await world.command("held") == "No message is held.\n"
        with pytest.raises(GatehouseError, match="not held"):
            await world.command("held", "release", 1)

    assert not any(map(model.saw, ("airdrop", "review this", "jo@")))


async def test_a_hold_on_a_files_content_can_be_released_too(world, slack, model):
    async with world.running(RULES):
        said = await slack.say(AMY, "see the file", upload=Upload("a.txt", b"for review"))
        await slack.reply(said, "waiting for an admin")
        await world.command("held", "release", 1)
        assert (await model.asked("see the file")).prompt.count("for review") == 1


async def test_replay_lists_what_would_change_and_what_it_cannot_know(world, telegram, model):
    world.channels["telegram"]["allow"] = [telegram.user_id(AMY)]
    async with world.running(RULES):
        for text in ("hello", "airdrop", "mail jo@example.com", "Project Osprey", "LOUD", "/status", "review"):
            await telegram.say(AMY, text)
        await telegram.say(BEN, "a stranger")
        await world.taken_in(8)
        await world.command("held", "release", 7)
        await model.asked("review")
        await world.settled()
        assert await lines(world, "replay", world.config_file) == []

        world.channels["telegram"]["allow"] = ["*"]
        edited = RULES.replace("airdrop", "lottery").replace("shadow = true", "")
        edited += '[gates.redact]\nwords.PROJECT = ["osprey"]\ntreat.EMAIL_ADDRESS = "hold"\n'
        candidate = world.configure(edited, world.folder / "candidate.toml")
        records = world.records()
        changes = await lines(world, "replay", candidate)
        shown = await world.command("replay", candidate)
        assert world.records() == records

    assert [(each["id"], each["before"], each["after"], len(each["limits"])) for each in changes] == [
        (2, "drop by rule:spam", "through", 0),
        (3, "through", "hold by redaction", 1),
        (4, "through", "through, hides more PROJECT", 0),
        (5, "through", "drop by rule:caps", 0),
        (8, "drop by access", "past access", 1),
    ]
    assert "5 of 8 verdicts would change" in shown
    assert "rules saw placeholders" in shown


@on_both_databases
async def test_a_daemon_can_write_while_the_log_is_read_and_an_id_may_hold_a_colon(world, monkeypatch):
    def take_in():
        address = Address(channel="web", chat_id="admin")
        sender = Sender(id="schedule:daily")
        with store.transaction() as tx:
            message = Message(key="", id="", address=address, sender=sender, text="", sent_at=now())
            tx.verdicts.add(message, Decision(action="pass"), None)

    def find_meanwhile(*arguments, **keys):
        found = find(*arguments, **keys)
        take_in()
        return found

    world.configure()
    find = Verdicts.find
    with world.open_store() as store:
        take_in()
        assert len(await lines(world, "log", "--user", "web:schedule:daily")) == 1
        monkeypatch.setattr(Verdicts, "find", find_meanwhile)
        assert len(await lines(world, "log", "--channel", "web", "--user", "schedule:daily")) == 1
        assert len(await lines(world, "log")) == 2
