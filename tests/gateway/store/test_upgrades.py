import sqlite3
import stat
from contextlib import closing

import pytest

from gateway.admin.backup import back_up
from gateway.common.errors import ConfigError, GatehouseError
from gateway.config.load import load_config
from gateway.store import backups
from gateway.store.database import Store, StoreError
from gateway.store.migrations import REVISIONS
from gateway.store.schema import metadata
from tests.gateway.store.rows import contents, filled
from tests.gateway.world import on_both_databases


def query(file, sql):
    with closing(sqlite3.connect(file)) as db, db:
        return [row[0] for row in db.execute(sql)]


@on_both_databases
async def test_an_upgrade_backs_up_the_old_revision_and_keeps_every_row(world):
    keys = filled(world.data, world.database, "0003")
    before = contents(world.data, world.database)
    world.configure()
    await world.command("backup", world.folder)
    assert contents(world.data, world.database) == before

    with world.open_store() as store:
        assert store.keys == keys
    after = contents(world.data, world.database)
    [file] = (world.data / "backups").iterdir()

    assert (file.name, stat.S_IMODE(file.stat().st_mode)) == ("before-upgrade-0003.db", 0o600)
    assert query(file, "SELECT version_num FROM alembic_version") == ["0003"]
    # Remaking a table on SQLite would cascade to its children, and could lose its AUTOINCREMENT.
    assert [name for name, [row] in before.items() if name in after and len(after[name]) != 1] == []
    assert before["verdicts"][0].items() <= after["verdicts"][0].items()
    if not world.database:
        counting = query(store.path, "SELECT name FROM sqlite_master WHERE sql LIKE '%AUTOINCREMENT%'")
        assert {*counting} == {
            name for name, each in metadata.tables.items() if each.kwargs.get("sqlite_autoincrement")
        }
    await world.command("restore", file)
    assert contents(world.data, world.database)["history"] == after["history"]


def test_actions_from_before_they_had_a_kind_are_given_one(tmp_path):
    kinds = {
        ("console", "Signed in with the printed link"): "sign_in",
        ("console", "Signed out"): "sign_in",
        ("command line", "Signed in to the MCP server crm"): "other",
        ("console", "Changed the rules to version 2"): "configuration",
        ("command line", "Released a held message"): "release",
        ("console", "Discarded a held message"): "other",
    }
    filled(tmp_path, revision="0008")
    with closing(sqlite3.connect(tmp_path / "gatehouse.db")) as db, db:
        columns = "done_at, admin, channel, user_id, via, what"
        db.executemany(f"INSERT INTO actions ({columns}) VALUES ('2026-01-02 03:04:05', 'amy', '', '', ?, ?)", kinds)

    with Store(tmp_path) as store, store.transaction() as tx:
        assert {(each.via, each.what): each.kind for each in tx.actions.latest(9, admin="amy")} == kinds


def test_only_the_last_few_upgrades_keep_their_backups(tmp_path):
    filled(tmp_path, revision=REVISIONS[-2])
    (folder := tmp_path / "backups").mkdir()
    for name in ("before-upgrade-0001", "before-upgrade-0002", "before-upgrade-0003", "before-restore-1", "mine"):
        (folder / f"{name}.db").touch()

    for _ in range(2):
        with Store(tmp_path):
            pass

    upgrades = {f"before-upgrade-{each}" for each in ("0002", "0003", REVISIONS[-2])}
    assert {each.stem for each in folder.iterdir()} == {*upgrades, "before-restore-1", "mine"}


def test_without_a_backup_or_the_key_there_is_no_upgrade(tmp_path, monkeypatch):
    filled(tmp_path, revision="0001")
    (tmp_path / "backups").write_text("in the folder's way")
    with pytest.raises(StoreError, match="could not be backed up first"):
        Store(tmp_path)
    (tmp_path / "backups").unlink()
    monkeypatch.setenv("GATEHOUSE_KEY", "not the key of this database")
    with pytest.raises(ConfigError, match="not the vault's key"):
        Store(tmp_path)

    assert query(tmp_path / "gatehouse.db", "SELECT version_num FROM alembic_version") == ["0001"]
    assert not backups.backups_folder(tmp_path).exists()


@on_both_databases
async def test_a_newer_database_is_neither_backed_up_nor_changed(world):
    with world.open_store() as store, store.backend.begin() as db:
        db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    world.configure()

    for attempt in (world.open_store, lambda: back_up(load_config(world.config_file), None)):
        with pytest.raises(GatehouseError, match="newer Gatehouse"):
            attempt()
    assert not backups.backups_folder(world.data).exists()
