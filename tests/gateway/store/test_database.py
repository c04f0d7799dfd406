import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import NullPool, create_engine, inspect

from adapters.message import Address
from gateway.common.errors import GatehouseError
from gateway.store.database import Store, StoreError
from gateway.store.migrations import REVISIONS, migrate, revision_of, upgrade
from gateway.store.schema import metadata
from tests.gateway.world import on_both_databases


@on_both_databases
def test_a_new_database_has_the_tables_that_the_code_uses(store):
    with store.transaction() as tx:
        assert differences(tx.inbox.db) == []


def test_the_migrations_make_what_a_new_database_is_given_at_once():
    def structure(make):
        engine = create_engine("sqlite://", poolclass=NullPool)
        with engine.begin() as db:
            make(db, REVISIONS[-1])
            assert differences(db) == []
            found = {"revision": revision_of(db)}
            for kind, name, sql in db.exec_driver_sql("SELECT type, name, sql FROM sqlite_master WHERE sql NOT NULL"):
                if kind == "table" and not name.startswith("passage_words"):
                    # Alembic's comparison leaves these out.
                    key = inspect(db).get_pk_constraint(name)["constrained_columns"]
                    found[name] = (key, "AUTOINCREMENT" in sql, sql.count("CHECK"))
                else:
                    found[name] = sql.split()
            return found

    assert structure(migrate) == structure(upgrade)


def differences(db):
    ours = {"include_name": lambda name, *_: not (name or "").startswith(("procrastinate_", "passage_words"))}
    return compare_metadata(MigrationContext.configure(db, opts=ours), metadata)


@on_both_databases
def test_a_transaction_that_fails_leaves_nothing(store):
    def open_and_fail():
        with store.transaction() as tx:
            tx.conversations.open(Address(channel="slack", chat_id="C1"))
            tx.on_commit(lambda: effects.append("told"))
            raise KeyError

    effects = []
    with pytest.raises(KeyError):
        open_and_fail()
    with store.transaction() as tx:
        assert tx.conversations.recent("slack") == effects == []


@on_both_databases
def test_an_id_that_no_row_could_have_finds_nothing(store):
    with store.transaction() as tx:
        assert tx.verdicts.get(2**62) is None


def test_a_database_from_a_newer_version_is_refused_untouched(tmp_path):
    with Store(tmp_path) as store, closing(sqlite3.connect(store.path)) as db, db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")
    before = store.path.read_bytes()
    with pytest.raises(GatehouseError, match="newer Gatehouse"):
        Store(tmp_path)
    assert store.path.read_bytes() == before


def test_a_file_that_is_no_database_is_a_clear_error(tmp_path):
    (tmp_path / "gatehouse.db").write_text("not a database at all " * 20)
    with pytest.raises(StoreError, match="not a database"):
        Store(tmp_path)
