"""Several daemons on one database, each with its own copy of the file."""

import pytest
from pydantic import SecretStr

from tests.gateway.admin.rules.keeping import AMY, keeping, rule


@pytest.fixture
def daemon(tmp_path, postgres, monkeypatch):
    monkeypatch.setenv("GATEHOUSE_KEY", "one key for all the daemons")

    def start(name, text=None):
        (tmp_path / name).mkdir(exist_ok=True)
        if text is not None:
            start.file(name).write_text(text)
        return keeping(start.file(name), SecretStr(postgres))

    start.file = lambda name: tmp_path / name / "gatehouse.toml"
    return start


async def test_a_save_or_an_edit_reaches_every_daemon_and_its_file(daemon, caplog):
    own = "# B's own\ntimezone = 'Asia/Taipei'\n\n"
    async with daemon("a", rule("one")) as a, daemon("b", own + rule("one")) as b:
        await a.save(rule("two"))
        assert await a.in_force() == await b.in_force() == ["two"]
        assert daemon.file("b").read_text() == own + rule("two")

        daemon.file("b").write_text(own + rule("one"))
        assert await b.in_force() == await a.in_force() == ["one"]
        assert "is version 3 of every daemon's rules: added one; removed two" in caplog.text

        daemon.file("b").write_text(half_typed := own + rule("one") + "[gates")
        await b.in_force()
        await a.save(rule("three"))
        assert await b.in_force() == ["three"]
        assert daemon.file("b").read_text() == half_typed

        await a.in_force()
        daemon.file("a").write_text("[agents.writer]\n" + rule("four", "agent = 'writer'\n").replace("drop", "route"))
        assert (await a.in_force(), await b.in_force()) == (["four"], ["three"])
        assert "Version 5 of the rules does not fit" in b.watcher.problem
        daemon.file("b").write_text("[agents.writer]\n" + rule("one"))
        assert (await b.in_force(), b.watcher.problem) == (["four"], "")


async def test_an_edit_made_for_the_move_to_postgresql_is_kept(world, postgres):
    world.database = None
    async with keeping(world.configure(rule("old"))):
        world.database = postgres
    file = world.configure(rule("new"))
    await world.command("db", "copy")
    async with keeping(file, SecretStr(postgres)) as moved:
        assert (moved.names, await moved.book.saved()) == (["new"], rule("new"))
        moving, action, edit = await moved.store.run(lambda tx: tx.actions.latest(9))
        assert (action.what, action.via) == ("Copied the database to PostgreSQL", "command line")
        assert (edit.what, edit.via) == ("Changed the rules to version 2", "file")
        assert moving.what == "Changed database in gatehouse.toml"


async def test_a_stale_file_takes_nothing_back(daemon, caplog):
    async with daemon("a", rule("one")) as a:
        async with daemon("b", rule("one")):
            pass
        await a.save(rule("two"))
        # It was down; then it is deployed again from an old image; then a new one comes from that image.
        for name, text in [("b", None), ("b", rule("one")), ("c", rule("one"))]:
            async with daemon(name, text) as late:
                assert (late.names, daemon.file(name).read_text()) == (["two"], rule("two"))
        async with daemon("d", rule("its-own")) as d:
            assert d.names == await a.in_force() == ["two"]
        assert "to use them, run: gatehouse rules restore 3" in caplog.text
        assert [(each.number, each.aside) for each in await a.book.history()] == [(3, True), (2, False), (1, False)]

        async with daemon("b", rule("edited-while-stopped")) as b:
            assert b.names == await a.in_force() == ["edited-while-stopped"]
            daemon.file("b").chmod(0o444)
            await b.book.restore(3, await b.book.saved(), AMY)
            assert await b.in_force() == await a.in_force() == ["its-own"]
            daemon.file("b").chmod(0o644)
            daemon.file("b").write_text(rule("edited-while-stopped") + rule("on-a-stale-copy"))
            assert await b.in_force() == await a.in_force() == ["its-own"]
            assert "on-a-stale-copy" in (await a.book.version(6)).text


async def test_what_is_hidden_is_shared_too_and_a_file_without_it_takes_nothing_away(daemon):
    words = '[gates.redact.words]\nPROJECT = ["Nightjar"]\n'
    async with daemon("a", rule("one")) as a, daemon("b", f"{rule('one')}\n{words}") as b:
        await a.in_force()
        async with daemon("c", rule("one")) as c:
            assert all(each.live.pipeline.redaction.detector.find("nightjar") for each in (a, b, c))
        assert words in daemon.file("a").read_text()
