"""Checking, saving and going back, with one daemon."""

from contextlib import suppress
from pathlib import Path

import pytest

from gateway.admin.rules.book import EditedMeanwhileError
from gateway.common.errors import GatehouseError
from gateway.config.load import load_config
from gateway.runtime.config_watcher import ConfigWatcher
from gateway.runtime.live_config import LiveConfig, Snapshot
from gateway.runtime.rules.draft import DraftError
from gateway.runtime.rules.sections import RULES
from tests.gateway.admin.rules.keeping import AMY, keeping, rule

TOKEN = '[http]\ntoken = "a-token-that-is-long-enough"\n'


async def problems(book, text):
    with pytest.raises(DraftError) as refused:
        await book.save(text, await book.saved(), AMY)
    return str(refused.value)


async def test_mistakes_name_their_line_and_nothing_is_saved(file):
    file.write_text(TOKEN)
    async with keeping(file) as keeper:
        for text, words in [
            ("\n" + rule("a", "when = 'txt == 1'"), "line 5: when: undeclared reference"),
            (rule("a", "when = 'x"), "line 4: this is not valid TOML"),
            (
                rule("a", "reply = “No”\n"),
                "line 4: this is not valid TOML: Invalid value (at column 9). That line has cu",
            ),
            (rule("a", "wen = 'true'"), "line 4: wen: unknown key: did you mean when?"),
            (rule("a") + rule("a"), 'line 5: name: two rules are named "a"'),
            (rule("a", "examples = [{text = 'x', matches = false}]"), "line 4: examples[1]: the rule matches"),
            (rule("a", "agent = 'b'").replace("drop", "route"), "line 4: agent: there is no agent named b"),
            ("[gates.rules]\nname = 'a'", "line 1: begin each rule with [[gates.rules]]"),
            (rule("a", "[mcp.servers.x]\ncommand = 'true'"), "line 4: only rules"),
            (rule("a", "[gates.redact]\nallow = []"), "line 4: only rules"),
            ("mcp.servers.x.command = 'true'\n" + rule("a"), "line 1: only rules"),
            (rule("a", "# token = 1"), "line 4: this comment"),
            ("#" * 100_001, "The limit here is 100,000 characters"),
            (rule("a", "x = " + "[" * 2000), "line 4: this nests past"),
        ]:
            assert (await problems(keeper.book, text)).startswith(words)
        assert (file.read_text(), len(await keeper.book.history())) == (TOKEN, 1)


async def test_the_editor_reads_no_variable_but_keeps_a_rule_that_does(file, monkeypatch):
    monkeypatch.setenv("CODE_WORD", "swordfish")
    reading = rule("a", "reply = '${CODE_WORD}'\n")
    file.write_text(reading)
    async with keeping(file) as keeper:
        assert await keeper.book.saved() == reading
        typed = ["'${CODE_WORD}'", "'${UNSET}'", "'${CODE_WORD:-x}'", r'"\u0024{CODE_WORD}"']
        said = {await problems(keeper.book, rule("b", f"reply = {each}")) for each in typed}
        assert said == {await problems(keeper.book, reading.replace("drop", "hold"))}
        assert "only be written or changed in the file" in said.pop()

        await keeper.save(rule("b", "reply = '$${CODE_WORD}'\n") + reading)
        assert await keeper.in_force() == ["b", "a"]
        assert [each.reply for each in keeper.live.config.gates.rules] == ["${CODE_WORD}", "swordfish"]
        await keeper.save("")
        await keeper.book.restore(1, "", AMY)
        assert file.read_text() == reading


async def test_other_layers_apply_around_the_draft_and_are_never_written(file, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gatehouse").mkdir()
    (tmp_path / "gatehouse/gatehouse.toml").write_text(rule("of-user"))
    (local := tmp_path / "gatehouse.local.toml").write_text(rule("both"))
    async with keeping(None) as keeper:
        assert await keeper.book.saved() == ""
        draft = await keeper.book.check(typed := rule("own") + rule("both"))
        assert (draft.layers, draft.overridden) == ({"both": "local", "own": "project", "of-user": "user"}, ("both",))
        await keeper.save(typed)
        assert await keeper.in_force() == list(draft.layers)
    assert (file.read_text(), file.stat().st_mode & 0o777, local.read_text()) == (typed, 0o600, rule("both"))


async def test_an_edit_made_while_the_daemon_starts_is_in_force(file, store):
    file.write_text(rule("a"))
    config = load_config(file)
    file.write_text(rule("b"))
    live = LiveConfig(Snapshot.of(config))
    watcher = ConfigWatcher(live, store)
    await watcher.start()
    assert ([gate.rule.name for gate in live.pipeline.rules], watcher.texts[RULES]) == (["b"], rule("b"))


async def test_edits_by_hand_are_kept_and_undo_walks_back(file):
    file.write_text(rule("a"))
    async with keeping(file) as keeper:
        file.write_text(rule("by-hand"))
        with pytest.raises(EditedMeanwhileError):
            await keeper.book.save(rule("c"), rule("a"), AMY)
        file.write_text(TOKEN + "\n" + rule("by-hand"))
        await keeper.book.save(rule("project-nightjar"), rule("by-hand"), AMY)
        assert await keeper.in_force() == ["project-nightjar"]

        file.write_text(TOKEN + "\n" + rule("broken", "when = 'txt'\n"))
        assert await keeper.in_force() == ["project-nightjar"]
        assert "undeclared reference" in keeper.watcher.problem
        for name in ("project-nightjar", "by-hand", "a"):
            await keeper.book.undo(await keeper.book.saved(), AMY)
            assert file.read_text() == TOKEN + "\n" + rule(name)
        assert (await keeper.in_force(), keeper.watcher.problem) == (["a"], "")
        with pytest.raises(GatehouseError, match="nothing to undo"):
            await keeper.book.undo(rule("a"), AMY)

        history = (await keeper.book.history())[::-1]
        assert [(each.change, each.author == "amy", each.aside) for each in history[:4]] == [
            ("added a", False, False),
            ("added by-hand; removed a", False, False),
            ("added project-nightjar; removed by-hand", True, False),
            ("added broken; removed project-nightjar", False, True),
        ]
        assert not any(b"nightjar" in path.read_bytes() for path in Path(keeper.store.path).parent.iterdir())


async def test_the_history_is_bounded_and_a_failed_save_is_not_in_it(file, monkeypatch):
    monkeypatch.setattr("gateway.store.rule_versions.KEPT", 2)
    monkeypatch.setattr("gateway.store.rule_versions.RECOGNISED", 3)
    file.write_text(rule("a"))
    async with keeping(file) as keeper:
        for name in "bcd":
            await keeper.save(rule(name))
        file.chmod(0o444)
        with pytest.raises(GatehouseError, match="read-only"):
            await keeper.save(rule("e"))
        assert [each.number for each in await keeper.book.history()] == [4, 3]
        known = await keeper.store.run(lambda tx: [tx.rule_versions.number_of(rule(name)) for name in "ab"])
        assert known == [None, 2]


async def test_a_save_is_not_undone_by_a_transaction_that_fails_in_the_same_commit(file, monkeypatch):
    async def beside_a_failure(work, **how):
        with suppress(ZeroDivisionError):
            await run(lambda tx: (work(tx), 1 / 0), **how)
        return await run(work, **how)

    file.write_text(rule("a"))
    async with keeping(file) as keeper:
        run = keeper.store.run
        monkeypatch.setattr(keeper.store, "run", beside_a_failure)
        assert (await keeper.save(rule("b"))).author == "amy"
        assert await keeper.in_force() == ["b"]
