"""Editing the configuration while the daemon runs."""

from contextlib import asynccontextmanager

import anyio
import pytest

from gateway.config.load import load_config
from gateway.runtime import config_watcher
from gateway.runtime.config_watcher import ConfigWatcher
from gateway.runtime.live_config import LiveConfig, Snapshot
from gateway.runtime.rules.file import SectionFile
from tests.platforms.platform import AMY, BEN

RULE = "[[gates.rules]]\nname = 'no-airdrops'\nwhen = 'text.contains(\"airdrop\")'\naction = 'drop'\nreply = 'No.'\n"
ROLE = "[roles.admins]\nusers = ['web:amy']\n"


@pytest.fixture(autouse=True)
def _quick_polls(monkeypatch):
    monkeypatch.setattr(config_watcher, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(config_watcher, "UNFINISHED_SAVE_SECONDS", 0.1)


@asynccontextmanager
async def watching(file, store):
    live = LiveConfig(Snapshot.of(load_config(file)))
    watcher = ConfigWatcher(live, store)
    await watcher.start()
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(watcher.run)
        yield live, watcher
        tasks.cancel_scope.cancel()


async def test_an_edit_applies_without_a_restart(world, telegram):
    async with world.running():
        await telegram.reply(await telegram.say(AMY, "airdrop"), "Heard")
        world.channels["telegram"]["deny"] = [telegram.user_id(BEN)]
        world.configure(RULE + "[turns]\nconcurrent = 3")
        await world.logged("was applied; restart for the change to turns")
        await telegram.say(BEN, "hello")
        await telegram.reply(await telegram.say(AMY, "airdrop"), "No.")
        assert [record.decision.gate for record in world.records()] == ["", "access", "rule:no-airdrops"]


async def test_a_bad_edit_is_reported_with_its_line_and_the_last_good_rules_stay(world, telegram):
    admins = f"notify = 'telegram:{telegram.user_id(BEN)}'\n"
    above = int(bool(world.database))  # its line comes first
    async with world.running(admins + RULE):
        world.configure(admins + RULE.replace("text.", "txt."))
        await world.logged(f"line {above + 4}: gates.rules[1].when: undeclared reference")
        world.configure(admins + RULE + "examples = [{text = 'hello'}]")
        await world.logged(f"line {above + 7}: gates.rules[1].examples[1]: the rule does not match")
        world.config_file.unlink()
        await world.logged("cannot be read")
        await telegram.reply(await telegram.say(AMY, "airdrop"), "No.")
        await world.settled()

    assert (
        sum("last good rules stay" in post.text for post in telegram.posts if post.chat == telegram.user_id(BEN)) == 3
    )


@pytest.mark.parametrize("blank", [b"", b" \r\n", b"\xef\xbb\xbf"])
@pytest.mark.parametrize(
    ("name", "text"),
    [("gatehouse.toml", ROLE), ("gatehouse.local.toml", ROLE), (".env", "A=b"), (".mcp.json", '{"mcpServers": {}}')],
)
async def test_a_file_that_is_left_empty_is_reported_and_never_applied(tmp_path, store, monkeypatch, name, text, blank):
    monkeypatch.setenv("A", "b")
    file = tmp_path / "gatehouse.toml"
    file.touch()
    (tmp_path / name).write_text(text)
    async with watching(file, store) as (live, watcher):
        before = live.snapshot
        (tmp_path / name).write_bytes(blank)
        await watcher.caught_up()
        assert live.snapshot is before
        assert f"{name} is empty" in watcher.problem

        (tmp_path / name).write_text(text)
        await watcher.caught_up()
        assert watcher.problem == ""


@pytest.mark.parametrize("meanwhile", [None, "", ROLE, ROLE.replace("amy", "ben") + "[[gates.rules]]\n"])
async def test_a_save_that_is_under_way_changes_nothing_and_alerts_nobody(tmp_path, store, monkeypatch, meanwhile):
    monkeypatch.setattr(config_watcher, "UNFINISHED_SAVE_SECONDS", 60)
    file = tmp_path / "gatehouse.toml"
    local = tmp_path / "gatehouse.local.toml"
    file.touch()
    local.write_text(ROLE + RULE)
    async with watching(file, store) as (live, watcher):
        before = live.snapshot
        if meanwhile is None:
            local.unlink()
        else:
            local.write_text(meanwhile)
        with anyio.move_on_after(0.5):
            await watcher.caught_up()
        assert live.snapshot is before
        assert watcher.problem == ""

        local.write_text(ROLE + RULE.replace("no-airdrops", "no-giveaways"))
        await watcher.caught_up()
        assert [rule.name for rule in live.config.gates.rules] == ["no-giveaways"]


async def test_a_file_that_stays_shorter_or_gone_is_an_edit(tmp_path, store):
    file = tmp_path / "gatehouse.toml"
    local = tmp_path / "gatehouse.local.toml"
    file.write_text("timezone = 'UTC'\n" + RULE)
    local.write_text(ROLE)
    async with watching(file, store) as (live, watcher):
        file.write_text("timezone = 'UTC'\n")
        local.unlink()
        await watcher.caught_up()
        assert not live.config.gates.rules
        assert not live.config.roles


async def test_the_editor_can_remove_the_last_rule_of_a_file_that_holds_nothing_else(tmp_path, store):
    file = tmp_path / "gatehouse.toml"
    file.write_text(RULE)
    async with watching(file, store) as (live, watcher):
        SectionFile(file).write("")
        await watcher.caught_up()
        assert not any(watcher.texts.values())
        assert not live.config.gates.rules


async def test_a_file_that_is_emptied_while_the_daemon_starts_is_not_applied(tmp_path, store):
    file = tmp_path / "gatehouse.toml"
    file.write_text(ROLE)
    live = LiveConfig(Snapshot.of(load_config(file)))
    file.write_text("")
    await ConfigWatcher(live, store).start()
    assert "admins" in live.config.roles
